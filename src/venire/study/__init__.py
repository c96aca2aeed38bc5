"""A study: its content, the versions of its items, and which ratings count."""
