"""Bytes of a text file, in whatever encoding it was saved, as UTF-8."""

import codecs
import re

from venire._util.errors import InputError

SAVE_AS = "Save it again as CSV UTF-8, or as an Excel workbook."

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_REACH = 1 << 22
_WESTERN = ["cp1252", "cp1250", "mac_roman"]
_OTHERS = ["gb18030", "cp950", "cp932", "cp949", "cp1251", "cp1253", "cp1255", "cp1256"]


def to_utf8(data: bytes, name: str) -> tuple[bytes, tuple[str, ...]]:
    """The text with no byte-order mark, and a note if its encoding had to be guessed."""
    notes: tuple[str, ...] = ()
    encoding = _evident_encoding(data)
    if encoding != "utf-8" or not data.isascii():
        try:
            data = data.decode(encoding).encode()
        except UnicodeDecodeError as error:
            guess = _guess(data, error.start) if encoding == "utf-8" else None
            if guess is None:
                line = error.object.count(b"\n", 0, error.start) + 1
                raise InputError(
                    "The file is damaged, mixes encodings or is not a table.",
                    f"{name}, line {line}",
                    SAVE_AS,
                ) from None
            data = data.decode(guess).encode()
            notes = (f"{name} is not UTF-8 and was read as {guess}. Check that names look right.",)
    data = data.rstrip(b"\0")
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise InputError(
            "The file holds binary data, not a table.", f"{name}, line {line}", SAVE_AS
        )
    return data, notes


def _evident_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:4096:2].count(0), data[1:4096:2].count(0)
    if abs(even - odd) > min(len(data), 4096) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _guess(data: bytes, fault: int) -> str | None:
    """The likeliest legacy encoding, judged on the cells around `fault` that are not ASCII."""
    from charset_normalizer import from_bytes

    near = data[max(0, fault - _REACH) : fault + _REACH]
    cells = dict.fromkeys(re.split(rb'[,;\t\r\n"]', near))
    telling = [cell for cell in cells if not cell.isascii()][:2000]
    if 2 * sum(_decodes(cell, "utf-8") for cell in telling) >= len(telling):
        return None  # damaged UTF-8: any other encoding would garble the sound part
    sample = b" ".join(telling)
    runs = re.findall(rb"[\x80-\xff]+", sample)
    paired = all(len(run) % 2 == 0 for run in runs)
    short = sum(map(len, runs)) < 1.5 * len(runs)
    among_letters = not paired and len(re.findall(rb"[A-Za-z]", sample)) >= sum(map(len, runs))
    accents = (short or among_letters) and not re.search(rb"[\x80-\xff]{3}|\x83.\x83", sample)
    possible = [name for name in (_WESTERN if accents else _OTHERS) if _decodes(data, name)]
    # A few words are too little for statistics, so the commonest encodings get the benefit.
    if accents and "cp1252" in possible and not re.search(rb"[\x80-\x90\xa1-\xbf][a-z]", sample):
        return "cp1252"
    if paired and "gb18030" in possible and _decodes(sample, "gb2312"):
        hangul = not re.search(rb"[\xc9-\xfe]", b"".join(runs)[::2]) and len(sample) > 20
        return "cp949" if hangul and "cp949" in possible else "gb18030"
    matches = from_bytes(sample, cp_isolation=possible) if possible else None
    best = matches.best() if matches else None
    return best.encoding if best else next(iter(possible), None)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True
