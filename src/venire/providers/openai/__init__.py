"""OpenAI's models, and those of any OpenAI-compatible server, through the openai SDK."""
