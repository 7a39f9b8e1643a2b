"""Class priors: the share of all tokens that truly belong to each label."""
