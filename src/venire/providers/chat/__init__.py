"""Chat models: Gemini, OpenAI-compatible servers, and local vision-language models."""

from venire.providers.chat.messages import ChatRequest, ImageRef, Reply, Turn, user

__all__ = ["ChatRequest", "ImageRef", "Reply", "Turn", "user"]
