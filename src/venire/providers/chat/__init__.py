"""Questions about images, put to Gemini, an OpenAI-compatible server or a local model."""

from venire.providers.chat.asking import Answers, Chat, ChatCost
from venire.providers.chat.messages import ChatRequest, Picture, Reply, Turn, user

__all__ = ["Answers", "Chat", "ChatCost", "ChatRequest", "Picture", "Reply", "Turn", "user"]
