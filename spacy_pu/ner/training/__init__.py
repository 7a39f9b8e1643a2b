"""The steps of training: the teacher labels partial Docs, and pu_ner learns from them."""
