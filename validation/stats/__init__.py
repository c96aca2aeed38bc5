"""Statistics on arrays of ratings, each with a confidence interval or the reason for none."""
