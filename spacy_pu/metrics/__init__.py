"""Scores against gold labels. Nothing that trains may import these."""
