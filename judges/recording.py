"""Writes a judge's replies to the judgments table, and counts their outcomes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire.inference.chat_client import ChatClient
from venire.judges.judge_result import Tally
from venire.judges.requests import AttemptState, Row
from venire.providers.chat import Reply
from venire.study.eval_target import EvalTarget
from venire.study.judgment_status import content_hashes, current_judgments
from venire.tables import make_table
from venire.tables.judgments import JUDGMENT_KEY, TASKS


def record_judgments(
    target: EvalTarget,
    answered: Sequence[AttemptState],
    chat: ChatClient,
    judge: str,
    origin: str | None,
    setup: str,
) -> list[str]:
    """Replace this judge's rows for the same requests, and keep all others. Returns notes."""
    if not answered:
        return []
    study = target.study
    stored = make_table("judgments", target.workspace.table("judgments"))
    new = make_table("judgments", _rows(target, answered, chat, {"judge": judge, "setup": setup}))
    rows = pd.concat([stored, new], ignore_index=True).drop_duplicates(JUDGMENT_KEY, keep="last")
    origins = stored.loc[stored["judge"].eq(judge), "origin"].dropna()
    own = rows["judge"].eq(judge)
    if origin := origin or next(iter(origins), None):
        rows.loc[own, "origin"] = origin
    target.workspace.save_table("judgments", rows.sort_values(JUDGMENT_KEY, ignore_index=True))

    current = current_judgments(study.spec, study.tables, rows[own])
    if other := int(current["setup"].ne(setup).sum()):
        return [
            f"'{judge}' also has {pluralize(other, 'judgment')} made with another model, wording "
            "or setting, and an audit takes them together. Keep them apart with --name."
        ]
    revisions = sorted(current["revision"].dropna().unique())
    mixed = f"The replies come from several versions of the model: {abbreviate_list(revisions)}."
    return [mixed] if len(revisions) > 1 else []


def count_outcomes(answered: Sequence[AttemptState]) -> tuple[Tally, ...]:
    groups: dict[tuple[str, str], list[AttemptState]] = defaultdict(list)
    for one in answered:
        groups[str(one.request.rows[0]["task"]), str(one.request.rows[0]["condition"])].append(one)
    tallies = []
    for (task, condition), group in groups.items():
        outcomes = Counter(one.outcome for one in group)
        usable, retried = outcomes.pop("ok", 0), sum(one.attempts > 1 for one in group)
        tallies.append(Tally(task, condition, len(group), usable, retried, dict(outcomes)))
    return tuple(tallies)


def _temperature(asked: float | None, reply: Reply) -> str | None:
    if asked is None or reply.without_temperature:
        return "none"
    return f"{asked:g}" if asked else None


def _rows(
    target: EvalTarget, answered: Sequence[AttemptState], chat: ChatClient, about: Row
) -> Iterator[Row]:
    hashes = content_hashes(target.study.spec, target.study.tables)
    for one in answered:
        assert one.reply
        prompt, rows = one.request.prompt, one.request.rows
        shared = {
            **about,
            "view": "image",
            "shown": hashes[TASKS[str(rows[0]["task"])], str(rows[0]["item_id"])],
            "sample": prompt.sample,
            "outcome": one.outcome,
            # A reply cut in the middle of a character cannot be written as UTF-8.
            "reply": (one.reply.text or one.reply.detail).encode(errors="replace").decode(),
            "attempts": one.attempts,
            "decoding": "constrained" if prompt.choices else "free",
            "probability": one.reply.probability,
            "revision": one.reply.revision,
            "request": chat.key(prompt),
            "temperature": _temperature(chat.model.temperature, one.reply),
        }
        values = one.values or (None,) * len(rows)
        for row, value in zip(rows, values, strict=True):
            yield {**shared, **row, "value": value}
