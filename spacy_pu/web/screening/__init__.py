"""The pages of `spacy-pu screen`. They call a Review and show what it returns."""
