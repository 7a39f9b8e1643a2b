"""The steps of project.yml."""
