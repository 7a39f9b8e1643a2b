"""Named entity recognition from a terminology: one module for each command."""
