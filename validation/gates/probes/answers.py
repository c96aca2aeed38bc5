"""A response's final answer, and the gates on the answers of triplets."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire.validation.gates.gate_result import GateResult, none_allowed

_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_STATED = re.compile(r"final answer[*\s]*:[*\s]*(.*)", re.IGNORECASE)
_NUMBER = re.compile(r"-?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?")


def final_answer(response: str) -> str | None:
    r"""The last `\boxed{...}`, or else the last `Final answer:` line, normalised."""
    found = _BOXED.findall(response) or _STATED.findall(response)
    return normalised(found[-1]) or None if found else None


def normalised(answer: str) -> str:
    """So that `$1,200.0` equals `1200`, and `Red.` equals `red`."""
    text = " ".join(_BOXED.sub(r"\1", answer).replace("$", "").casefold().split())
    text = text.strip("*").rstrip(".").strip("* ")
    return f"{Decimal(text.replace(',', '')).normalize():f}" if _NUMBER.fullmatch(text) else text


def answer_gate(triplets: pd.DataFrame) -> GateResult:
    faults = {
        row["triplet_id"]: fault
        for row in triplets.to_dict("records")
        if (fault := next(_faults(row), None))
    }
    examples = [f"{triplet} {fault}" for triplet, fault in faults.items()]
    return none_allowed(
        "triplets/answers",
        faults,
        clean="In every triplet, both worse responses end in an answer, and it is wrong.",
        faulty=f"{pluralize(len(faults), 'triplet')} cannot be ranked: "
        f"{abbreviate_list(examples, 3)}.",
        fix="Exclude them in the spec.",
    )


def _faults(row: dict[Any, Any]) -> Iterator[str]:
    right = normalised(row["answer"])
    # A dataset's own response may word its answer freely. A scene's must give it exactly.
    given = final_answer(row["correct"])
    if pd.notna(row["kind"]) and given != right:
        yield "has a correct response with another answer"
    for response in ("misperceived", "misreasoned"):
        answer = final_answer(row[response])
        if answer is None:
            yield f"has no final answer in `{response}`"
        elif answer in (right, given):
            yield f"has the right answer in `{response}`"
    if row["misperceived"] == row["misreasoned"]:
        yield "has the same response twice"
    if pd.notna(row["fact_choices"]) and row["fact_answer"] not in json.loads(row["fact_choices"]):
        yield "lacks its fact's answer among the choices"
