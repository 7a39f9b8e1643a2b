"""Bringing what earlier releases stored up to date. No other code knows an earlier format."""
