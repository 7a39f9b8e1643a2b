"""Linking names to the concepts of a terminology, learned from that terminology alone."""
