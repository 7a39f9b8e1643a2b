"""Local pages: a guarded server, what its two FastAPI apps share, and one style."""
