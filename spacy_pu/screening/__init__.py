"""What surrounds a ranking: duplicates, the cut-off, and when to stop."""
