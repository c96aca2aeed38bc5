"""Model calls: cached, rate-limited and held to a budget."""
