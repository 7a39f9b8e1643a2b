"""The teacher: linear PU classifiers on frozen vectors, which label the text for the student.

`labelling.run_teacher` takes a table of `tokens` and their `features`. It hides the terms that
`trust` suspects, estimates the `priors`, fits the `linear` classifiers and chooses `spans`.
`plan` sizes the run, `config` holds its hyperparameters, and `record` is what it reports.
"""
