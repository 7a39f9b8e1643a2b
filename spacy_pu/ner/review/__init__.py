"""Reviewing a trained pipeline: decisions, what to ask next, the check, and retraining."""
