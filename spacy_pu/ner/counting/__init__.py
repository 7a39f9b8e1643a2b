"""Turning the output of label and tag into counts."""
