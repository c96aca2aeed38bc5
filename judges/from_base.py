"""Reuses a base release's judgments, whose replies the call cache of this workspace lacks."""

from collections.abc import Sequence
from typing import Any, get_args

from venire._util.errors import InputError
from venire._util.frames import row_dicts
from venire.inference.chat_client import ChatClient
from venire.judges.requests import AttemptState
from venire.providers.chat import Reply
from venire.study.eval_target import EvalTarget
from venire.study.judgment_status import current_judgments
from venire.tables import make_table
from venire.tables.judgments import REQUEST_KEY
from venire.workspace.records.tables import BASES

_ASKED = [name for name in REQUEST_KEY if name != "judge"]
_OUTCOMES = get_args(Reply.__annotations__["outcome"])


def resume_from_base(
    target: EvalTarget, states: Sequence[AttemptState], chat: ChatClient, setup: str
) -> None:
    """Give each request that the base's judges answered in the same set-up its stored reply."""
    if target.released or not (bases := target.workspace.records(BASES).values()):
        return
    study = target.study
    stored = current_judgments(study.spec, study.tables, target.workspace.table("judgments"))
    stored = make_table("judgments", stored)
    stored = stored[stored["setup"].eq(setup) & stored["outcome"].isin(_OUTCOMES)]
    rows = row_dicts(stored)
    by_request = {row["request"]: row for row in rows if row["request"]}
    # venire 0.1.0 stored no hash of the request. Its few-shot examples may have been others, a
    # persona quotes its pool's description, and it asked a follow-up without the item's prompt.
    described = {name: pool.description for name, pool in study.spec.pools.items()}
    by_row = {
        (row["sample"], *map(row.get, _ASKED)): row
        for row in rows
        if not (
            row["request"] or row["examples"] or row["question"] in study.spec.follow_up_questions
        )
        if not row["persona"]
        or all(
            base.described.get(row["persona"], "") == described.get(row["persona"])
            for base in bases
        )
    }
    for state in states:
        prompt, asked = state.request.prompt, {"view": "image", **state.request.rows[0]}
        row = by_request.get(chat.key(prompt)) or by_row.get(
            (prompt.sample, *map(asked.get, _ASKED))
        )
        if row and row["outcome"] != "rejected" and not chat.has_reply(prompt):
            _resume(state, row)


def check_baseline_setup(target: EvalTarget, judge: str, chat: ChatClient, setup: str) -> None:
    """A base's baseline may be carried on, but not replaced by another model or wording."""
    if target.released or not target.workspace.records(BASES):
        return
    stored = make_table("judgments", target.judgments())
    others = stored[stored["judge"].eq(judge) & stored["setup"].ne(setup)]
    if not all(chat.ledger.answered(key) for key in others["request"].fillna("")):
        raise InputError(
            f"The base release has a baseline called '{judge}', which was run with another "
            "model, server, wording or setting.",
            fix="Give this run a name of its own with --name.",
        )


def _resume(state: AttemptState, row: dict[Any, Any]) -> None:
    text = row["reply"] or ""
    outcome: Any = "ok" if row["outcome"] == "unreadable" else row["outcome"]
    state.receive(Reply(text, outcome, revision=row["revision"], probability=row["probability"]))
    state.attempts = int(row["attempts"] or 1)
