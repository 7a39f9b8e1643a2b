"""Opening a review project of format 1."""

from spacy_pu.io.database import Database, new_key


def migrate_project(project: Database) -> None:
    """Name each ranker that the log gives by its version, and state the stopping rule."""
    [(trigger,)] = project.rows("SELECT sql FROM sqlite_master WHERE name = 'log_no_update'")
    project.rows("DROP TRIGGER log_no_update")
    project.rows(
        """UPDATE log SET action = 'ranked', note = 'spacy_pu.fused_ranker.v' || max(note, '1')
        WHERE action = 'ranker'"""
    )
    project.rows(trigger)
    if not project.rows("SELECT 1 FROM log WHERE action = 'stopping_rule'"):
        # It was begun when there was only one rule.
        project.rows(
            """INSERT INTO log SELECT NULL, reviewer, 'stopping_rule', NULL, 'hypergeometric', '',
            '', 0, time, ? FROM log WHERE action = 'add' ORDER BY id LIMIT 1""",
            new_key(),
        )
