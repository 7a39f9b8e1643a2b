"""Defaults that --help shows, and so must be known without importing spaCy."""

NER_ENCODER = "distilbert/distilroberta-base"
MULTILINGUAL_NER_ENCODER = "distilbert/distilbert-base-multilingual-cased"
LARGER_NER_ENCODER = "FacebookAI/roberta-base"
LARGER_MULTILINGUAL_NER_ENCODER = "google-bert/bert-base-multilingual-cased"
TRAINING_MINUTES = 20.0
LARGER_ENCODER_MINUTES = 45.0  # twice the layers need over twice the time to read as much
# With this much text, a student finds as many names without NER_ENCODER's top two layers. With
# less it finds fewer, and other encoders have not been measured.
SHALLOW_STUDENT_WORDS = 100_000
SHALLOW_STUDENT_DROPPED_SHARE = 0.34
DOCUMENT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RANKER = "fused"
STOPPING_RULE = "biased-urn"
