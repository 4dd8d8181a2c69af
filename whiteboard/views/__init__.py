"""Sessions and results as people read them. No HTTP."""
