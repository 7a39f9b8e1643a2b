"""A terminology: reading it, matching it against text, and auditing it."""
