"""Google's Gemini models, through google-genai."""

from venire.providers.gemini.images import GeminiImages

__all__ = ["GeminiImages"]
