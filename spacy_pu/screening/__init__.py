"""Screening for systematic reviews: records, duplicates, ranking and when to stop."""
