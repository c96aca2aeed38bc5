"""The contract of a chat provider: all that a plug-in imports. See docs/judges.md.

The names in `__all__` are public API. The modules that define them are not.
"""

from venire._util.errors import InputError, StoppedError
from venire.providers.chat.messages import ChatRequest, ImageRef, Reply, Turn, user
from venire.providers.chat.provider import ChatContext, ChatProvider
from venire.providers.errors import BusyError, LostError, RejectedError
from venire.specs.chat import ChatModel

__all__ = [
    "BusyError",
    "ChatContext",
    "ChatModel",
    "ChatProvider",
    "ChatRequest",
    "ImageRef",
    "InputError",
    "LostError",
    "RejectedError",
    "Reply",
    "StoppedError",
    "Turn",
    "user",
]
