"""Statistics on ratings, in NumPy alone."""
