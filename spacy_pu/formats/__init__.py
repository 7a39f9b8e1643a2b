"""Readers and writers: one file a format, over one shared layer for text and tables."""
