"""The Gemini client, for requests of several turns. Imported only to send."""

from collections.abc import Sequence

from google.genai import types

from venire.providers.gemini.client import Client, Config, Content, _message, _unless_restricted

_ROLES = {"user": "user", "assistant": "model"}


class Conversations(Client):
    def converse(self, turns: Sequence[tuple[str, Content]], config: Config) -> bytes:
        """As `generate`, with a role for each turn."""
        contents = [
            types.Content(role=_ROLES[role], parts=_message(parts).parts) for role, parts in turns
        ]
        one_request = types.GenerateContentConfig(
            **config,
            should_return_http_response=True,
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        with self._translated():
            reply = self._sdk.models.generate_content(
                model=self._model, contents=contents, config=one_request
            ).sdk_http_response
        return _unless_restricted(((reply and reply.body) or "").encode())
