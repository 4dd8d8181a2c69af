"""When work starts."""
