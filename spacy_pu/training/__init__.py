"""The teacher-then-student recipe."""
