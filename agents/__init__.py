"""What one analyst does with one card."""
