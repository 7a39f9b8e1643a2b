"""One function for each command. These are the package's Python interface."""
