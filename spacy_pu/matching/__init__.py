"""Finding the terms of a list in a string."""
