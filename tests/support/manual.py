"""The pages of the manual, and the code on them."""

import re

from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(path):
    return blocks_in(path.read_text("utf-8"))


def blocks_in(text):
    """The language and the code of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(path):
    """What follows `venire` on each line of code."""
    code = "\n".join(_code_lines(path.read_text("utf-8").replace("\\\n", " ")))
    return re.findall(r"^\s*(?:\$ )?venire ([a-z-]+ .*)$", code, re.MULTILINE)


def _code_lines(text):
    fenced = False
    for line in text.splitlines():
        fenced ^= line.startswith("```")
        if fenced or line.startswith("    "):
            yield line
