"""Defaults that --help shows, and so must be known without importing spaCy."""

NER_ENCODER = "distilbert/distilroberta-base"
MULTILINGUAL_NER_ENCODER = "distilbert/distilbert-base-multilingual-cased"
TRAINING_MINUTES = 20.0
DOCUMENT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
