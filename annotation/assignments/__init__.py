"""Who is asked about what, in which order: decided once, recorded, and kept off the server."""
