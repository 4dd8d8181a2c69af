"""Asking a model for a typed reply."""
