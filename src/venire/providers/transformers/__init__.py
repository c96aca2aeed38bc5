"""Vision-language models that transformers runs, on this machine or on a Ray cluster."""
