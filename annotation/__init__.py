"""People's ratings, in and out."""
