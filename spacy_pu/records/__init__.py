"""Readers and writers of bibliographic records and rankings."""
