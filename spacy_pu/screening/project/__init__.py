"""A systematic review in one SQLite file. `review.Review` is the way in."""
