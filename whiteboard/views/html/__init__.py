"""Reports as HTML: a part of a page, or one file that needs nothing else."""
