"""Text, numbers and tables as LaTeX that pdflatex compiles."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from venire.validation.stats.estimates import Estimate

_SPELLED = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # which `\\` would take for its own
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": "{`}",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    **{
        sign: f"\\{name}{{}}"
        for sign, name in zip(
            "ßøØæÆœŒłŁı", ["ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L", "i"], strict=True
        )
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_DIGITS = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]
CODE_POINT = re.compile(r"U\+[0-9A-F]{4}")


def escape(text: object) -> str:
    """A character that pdflatex has no font for is given by its code point."""
    line = unicodedata.normalize("NFKC", " ".join(str(text).split()))
    return "".join(map(_character, re.sub("-(?=-)", "-\0", line)))


def _character(sign: str) -> str:
    letter, *marks = list(unicodedata.normalize("NFD", sign))
    if sign in _SPELLED or sign == "\0":
        return _SPELLED.get(sign, "{}")
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return sign if sign.isascii() and sign.isprintable() else f"{{[}}U+{ord(sign):04X}{{]}}"


def number(value: Estimate | float | None) -> str:
    """Two decimals, with a true minus sign: `0.79 [0.65, 0.88]`."""
    if value is None or (isinstance(value, Estimate) and value.value is None):
        return "--"
    return f"{value:,}" if isinstance(value, int) else f"{value:z.2f}".replace("-", "$-$")


def macro_name(*words: str) -> str:
    """LaTeX allows only letters: `alpha`, `q1` and `us` give `alphaQOneUs`."""
    plain = unicodedata.normalize("NFKD", " ".join(words))
    parts = re.findall("[A-Za-z]+|[0-9]", plain)
    first, *rest = (_DIGITS[int(part)] if part.isdigit() else part for part in parts)
    return first + "".join(part[0].upper() + part[1:] for part in rest)


Cell = str | Estimate | float | None


@dataclass(frozen=True)
class LatexTable:
    """A booktabs table. Its `caption` and `header` are LaTeX already, and its cells are not."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def latex(self) -> str:
        align = "".join("l" if isinstance(cell, str) else "r" for cell in self.rows[0])
        body = (
            _line(escape(c) if isinstance(c, str) else number(c) for c in row) for row in self.rows
        )
        lines = [
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{self.caption}}}",
            rf"\label{{tab:{self.name}}}\smallskip",
            rf"\sbox0{{\begin{{tabular}}{{{align}}}",
            r"\toprule",
            _line(self.header),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
