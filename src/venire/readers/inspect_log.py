"""The scores in a log of Inspect, as records of judgments."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire.readers.table.records import Records

ROWS = "venire"  # in the metadata of a task from venire: the judgments that a sample stands for

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}  # correct, partial, incorrect, no answer
_HEAVY = {"messages", "events", "store", "attachments"}


def is_eval_file(data: bytes) -> bool:
    return data.startswith(b"PK") and b"_journal/start.json" in data


def read_eval_file(data: bytes, name: str) -> Records:
    require_extra("inspect", "inspect_ai")
    from inspect_ai.log import read_eval_log

    try:
        log = read_eval_log(io.BytesIO(data), format="eval", exclude_fields=_HEAVY)
    except Exception as error:  # from its archive, its compression or its schema
        raise InputError(f"This log is damaged ({error}).", name, "Copy it again.") from None
    return as_scores(Records(name, [], [], document=log.model_dump(mode="json")))


def as_scores(content: Records) -> Records:
    """A record for each score, if this is such a log. Each scorer is a question."""
    log = content.document
    if not (isinstance(log, dict) and isinstance(log.get("eval"), dict) and "status" in log):
        return content
    try:
        rows = [row for sample in log["samples"] for row in _scores(sample, log["eval"]["model"])]
    except (AttributeError, KeyError, TypeError):
        fix = "Run the task again, without --no-log-samples."
        raise InputError("This log of Inspect has no scored samples.", content.name, fix) from None
    notes = [] if log["status"] == "success" else [f"the run's status is {log['status']}."]
    if any((sample.get("metadata") or {}).get(ROWS) for sample in log["samples"]):
        task = f"{log['eval'].get('task')} {log['eval'].get('task_version')}"
        notes.append(f"it is a run on {task}, and is matched to the items by their ids alone.")
    scorers = list(dict.fromkeys(row["question"] for row in rows if row["question"]))
    for scorer in scorers:
        own = [row for row in rows if row["question"] == scorer]
        if all(str(row["value"]) in _GRADES for row in own):
            notes.append(f"read the grades of {scorer} as C 1, P 0.5, and I or N 0.")
            for row in own:
                row["value"] = _GRADES[row["value"]]
    unscored = [row | {"question": one} for row in rows if not row["question"] for one in scorers]
    rows = [row for row in rows if row["question"]] + unscored
    told = tuple(f"{content.name}: {note}" for note in notes)
    return replace(content, objects=rows, numbers=range(1, len(rows) + 1), unit="score", notes=told)


def _scores(sample: dict[str, Any], model: str) -> Iterator[dict[str, Any]]:
    row = {"item": sample["id"], "judge": model, "sample": sample.get("epoch", 1)}
    if asked := (sample.get("metadata") or {}).get(ROWS):
        scored = [
            (score.get("metadata") or {}).get(ROWS)
            for score in (sample.get("scores") or {}).values()
        ]
        failed = [one | {"value": None, "outcome": "failed"} for one in asked]
        for one in next(filter(None, scored), failed):
            own = {key: value for key, value in one.items() if key not in ("item_id", "parser")}
            yield row | own | {"item": one["item_id"]}
        return
    if not sample.get("scores"):
        yield row | {"question": "", "value": None, "outcome": "failed"}
    for scorer, score in (sample.get("scores") or {}).items():
        values = score["value"] if isinstance(score["value"], dict) else {scorer: score["value"]}
        yield from (row | {"question": name, "value": value} for name, value in values.items())
