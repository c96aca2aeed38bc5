"""Model judges: their tasks, prompts, reply parsers and training rewards."""
