"""Keeps keys out of messages and stored replies, since servers and libraries quote them."""

import json
import os
import re
from urllib.parse import quote

HIDDEN = "<key>"
NO_PASSWORD = "A server's address holds no password and no query. In a path, write @ as %40."

_VARIABLES = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
    "VENIRE_SERVER_KEY",
    "HF_TOKEN",
    "LABEL_STUDIO_API_KEY",
)
# A local server takes a word for a key, like EMPTY, and an answer may hold that word.
_SHORTEST = 12
# What no variable holds: a JSON web token, the token of `hf auth login`, an address's password.
_BY_FORM = re.compile(
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*|hf_(?:oauth_)?[A-Za-z0-9]{30,}|(?<=://)[^\s/@]+(?=@)"
)


def redact_text(text: str, *own: str) -> str:
    """A message that is safe to show. `own` are further keys, of any length."""
    for spelling in _spellings(*filter(None, own)):
        text = text.replace(spelling, HIDDEN)
    return _BY_FORM.sub(HIDDEN, text)


def redact_reply(raw: bytes) -> bytes:
    """A reply that is safe to store. It is unchanged unless it quotes a key."""
    for spelling in _spellings():
        raw = raw.replace(spelling.encode(errors="replace"), HIDDEN.encode())
    return raw


def is_well_formed(key: str) -> bool:
    """An HTTP library refuses any other, in an error that quotes it."""
    return key.isascii() and key.isprintable()


def holds_secret(address: str) -> bool:
    """Judged without parsing, since a password may hold any character."""
    return any(mark in address for mark in "@?#")


def _spellings(*own: str) -> list[str]:
    """Each key as it is, in an address, and in JSON that is quoted once or twice."""
    values = (os.environ.get(name, "").strip() for name in _VARIABLES)
    keys = {*own, *(key for key in values if len(key) >= _SHORTEST)}
    found = set(keys)
    for key in keys:
        in_json = json.dumps(key)[1:-1].replace("/", "\\/")
        found |= {in_json, in_json.replace("\\/", "/"), in_json.replace("\\", "\\\\")}
        found |= {quote(key, safe, errors="replace") for safe in ("", "/")}
    return sorted(found, key=len, reverse=True)
