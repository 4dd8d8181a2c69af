"""Notifications: written to an outbox with what they report, and sent from there."""
