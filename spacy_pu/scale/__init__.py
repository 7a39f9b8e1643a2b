"""Doing a job in shards: in this process, in several, or on a Ray cluster."""
