"""Market data, cut off at a date."""
