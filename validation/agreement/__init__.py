"""Inter-rater reliability within pools, and differences between them."""
