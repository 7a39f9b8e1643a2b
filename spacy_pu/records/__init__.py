"""Readers and writers of bibliographic records and rankings, for both jobs."""
