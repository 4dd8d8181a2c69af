"""Everything too large for a row, and enough to rebuild the rows."""
