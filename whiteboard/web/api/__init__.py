"""The JSON API. Each route reads its input and calls one operation."""
