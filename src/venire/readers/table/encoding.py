"""Decoding of text files: UTF-8, or else the encoding that the user names or chardet guesses."""

import io
import re
from itertools import islice

from venire._util.errors import InputError

SAVE_AS = "Save it again as CSV UTF-8, or as an Excel workbook."
USE_ENCODING = "--encoding picks another."

# What spreadsheets save. With rarer encodings among the candidates, more of these are misread.
_CANDIDATES = (
    *("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "koi8-r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "cp950", "cp932", "euc-jp", "cp949"),
)
# A few words are little to go by, so what Excel saves in the West and in China counts double.
_PRIOR = {"cp1252": 2, "gb18030": 2}
_SAMPLE_LINES = 2000


def to_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text as UTF-8 with no byte-order mark, and a note if its encoding was guessed.

    Valid UTF-8 is always read as such, so that one `encoding` can serve a mix of files.
    """
    notes: tuple[str, ...] = ()
    # UTF-16 with no mark can be valid UTF-8 too, but for its zero bytes.
    if not _is_utf8(data) or b"\0" in data.rstrip(b"\0"):
        used = encoding or _guess(data)
        try:
            data = data.decode(used).encode()
        except UnicodeError as error:
            what = f"is not {encoding}," if encoding else "is damaged, mixes encodings"
            raise InputError(
                f"The file {what} or is not a table.",
                _line(data, getattr(error, "start", 0), name),
                f"{SAVE_AS} For ratings or judgments, --encoding can name its encoding.",
            ) from None
        if not encoding and used not in ("utf-16", "utf-32"):  # these have a byte-order mark
            guessed = f"{name} is not UTF-8 and was read as {used}, which is a guess."
            notes = (f"{guessed} Check that names look right. {USE_ENCODING}",)
    elif encoding and not data.isascii() and "utf" not in encoding.lower():
        notes = (f"{name} is valid UTF-8, so it was not read as {encoding}.",)
    data = data.removeprefix("\ufeff".encode()).rstrip(b"\0")
    if (position := data.find(b"\0")) >= 0:
        where = _line(data, position, name)
        raise InputError("The file holds binary data, not a table.", where, SAVE_AS)
    return data, notes


def _guess(data: bytes) -> str:
    import chardet

    if b"\0" not in data:
        # chardet judges by a text's beginning, where a table may have nothing but ids and numbers.
        lines = islice((line for line in io.BytesIO(data) if not line.isascii()), _SAMPLE_LINES)
        cells = dict.fromkeys(re.split(rb'[,;\t\r\n"]', b"".join(lines)))
        sample = [cell for cell in cells if not cell.isascii()]
        if 2 * sum(map(_is_utf8, sample)) >= len(sample):
            return "utf-8"  # but damaged: any other encoding would garble the sound part
        data = b"\n".join(sample) + b"\n"
    found = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=_CANDIDATES, compat_names=False
    )
    best = max(found, key=lambda one: one["confidence"] * _PRIOR.get(one["encoding"] or "", 1))
    return best["encoding"] or "utf-8"


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _line(data: bytes, position: int, name: str) -> str:
    line = data.count(b"\n", 0, position) + 1
    return f"{name}, line {line}"
