"""Local pages: a guarded server, a way to declare pages and actions, and one shared style."""
