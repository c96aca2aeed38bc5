"""Redacts API keys from messages and stored replies, since servers and libraries quote them."""

import json
import os
import re
from urllib.parse import quote

HIDDEN = "<key>"
NO_PASSWORD = "A server's address holds no password and no query. In a path, write @ as %40."

_KEY_VARIABLES = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
    "VENIRE_SERVER_KEY",
    "HF_TOKEN",
    "LABEL_STUDIO_API_KEY",
)
# A local server takes a word for a key, like EMPTY, and an answer may hold that word.
_MIN_KEY_LENGTH = 12
# What no variable holds: a JSON web token, the token of `hf auth login`, an address's password.
_SECRET_PATTERN = re.compile(
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*|hf_(?:oauth_)?[A-Za-z0-9]{30,}|(?<=://)[^\s/@]+(?=@)"
)


def redact_text(text: str, *extra_keys: str) -> str:
    """A message that is safe to show. `extra_keys` are redacted too, whatever their length."""
    for spelling in _spellings(*filter(None, extra_keys)):
        text = text.replace(spelling, HIDDEN)
    return _SECRET_PATTERN.sub(HIDDEN, text)


def redact_reply(raw: bytes) -> bytes:
    """A reply that is safe to store. It is unchanged unless it quotes a key."""
    for spelling in _spellings():
        raw = raw.replace(spelling.encode(errors="replace"), HIDDEN.encode())
    return raw


def is_well_formed_key(key: str) -> bool:
    """Whether a key can go in an HTTP header. Libraries quote any other in their error."""
    return key.isascii() and key.isprintable()


def holds_secret(address: str) -> bool:
    """Whether a URL may hold a password or a token. Not parsed: a password can be anything."""
    return any(mark in address for mark in "@?#")


def _spellings(*extra_keys: str) -> list[str]:
    """Each key as it is, in an address, and in JSON that is quoted once or twice."""
    values = (os.environ.get(name, "").strip() for name in _KEY_VARIABLES)
    keys = {*extra_keys, *(key for key in values if len(key) >= _MIN_KEY_LENGTH)}
    found = set(keys)
    for key in keys:
        in_json = json.dumps(key)[1:-1].replace("/", "\\/")
        found |= {in_json, in_json.replace("\\/", "/"), in_json.replace("\\", "\\\\")}
        found |= {quote(key, safe, errors="replace") for safe in ("", "/")}
    return sorted(found, key=len, reverse=True)
