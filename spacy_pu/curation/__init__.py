"""Looking after the term list: what is wrong with it, and what it lacks."""
