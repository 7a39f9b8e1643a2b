"""One reader for each format of terminology."""
