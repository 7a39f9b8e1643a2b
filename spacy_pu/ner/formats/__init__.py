"""Readers and writers of corpora and annotations."""
