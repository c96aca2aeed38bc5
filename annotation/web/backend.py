"""The back end for the rating site. It works on the site's database, whether or not that runs."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median

import pandas as pd

from venire._util.errors import InputError
from venire._util.hashing import text_number
from venire.annotation.assignments.batches import ratings_per_item
from venire.annotation.assignments.queues import fill_queues
from venire.annotation.assignments.rater_slots import SlotOwners
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.tasks import Assignment, record_tasks
from venire.annotation.backend import (
    Delivery,
    OnlineBackend,
    RaterLink,
    RaterProgress,
    RoundAnswers,
)
from venire.annotation.web import sending
from venire.annotation.web.content import Form
from venire.annotation.web.database import (
    Database,
    database_path,
    open_database,
    rater_url,
    transaction,
)
from venire.annotation.web.raters import Rater
from venire.readers.ratings.rating_file import RatingFile
from venire.specs.loader import SpecFile
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import TASKS, Consent, RaterSlot
from venire.workspace.store import Workspace

_COLUMNS = ["item", "rater", "question", "answer", "text", "submitted", "seconds"]
_WITHDRAWN = "SELECT count(*) FROM queue WHERE state = 'withdrawn'"


def hosted_pools(workspace: Workspace) -> list[tuple[str, str]]:
    """Each round and pool that the site has."""
    if not database_path(workspace.root).exists():
        return []
    with open_database(workspace.root) as db:
        return [(name, pool) for name, pool in db.execute("SELECT round, name FROM pools")]


class RatingSite(OnlineBackend):
    """A pool with `members` gets a queue for each. Any other is a crowd."""

    def rounds(self, workspace: Workspace) -> list[str]:
        return sorted({name for name, _ in hosted_pools(workspace)})

    def assign(self, state: RoundState, workspace: Workspace) -> list[Assignment]:
        listed = [pool for pool in state.pools if state.spec.pools[pool].members]
        for pool in listed:
            _refuse_unexplained_change(state, workspace, pool)
        with workspace.transaction():
            opaque_id, known = OpaqueIds(workspace), workspace.records(TASKS)
            for pool in state.pools:
                sending.content_of(state, pool, opaque_id)  # so that nothing is recorded in vain
            assignments = fill_queues(replace(state, pools=listed), workspace)
            for pool in (pool for pool in state.pools if pool not in listed):
                tasks = sending.crowd_tasks(state, pool, opaque_id)
                record_tasks(workspace, (task for task in tasks if task.id not in known))
                each = ratings_per_item(state, pool)
                assignments.append(Assignment(RaterSlot(pool, 0), tasks, raters=each))
        return assignments

    def send(
        self, state: RoundState, workspace: Workspace, assignments: Sequence[Assignment]
    ) -> Delivery:
        links, notes, opaque_id = list[RaterLink](), list[str](), OpaqueIds(workspace)
        with open_database(workspace.root) as db, transaction(db):
            (before,) = db.execute(_WITHDRAWN).fetchone()
            for name in state.pools:
                content = sending.content_of(state, name, opaque_id)
                pool, token = sending.save_pool(db, state, name, content)
                own = [one for one in assignments if one.slot.pool == name]
                new = sending.save_tasks(
                    db, state, pool, [task for one in own for task in one.tasks]
                )
                notes += sending.pool_notes(state, name, content)
                if content.crowd:
                    waiting = sending.send_to_crowd(db, state, pool, own[0], content)
                    url = sending.crowd_link(db, token, content)
                    links.append(RaterLink(f"{name}-crowd", name, None, url, new, waiting))
                else:
                    links += sending.send_queues(db, state, pool, own)
                    notes += sending.screened_out_notes(db, pool)
            (after,) = db.execute(_WITHDRAWN).fetchone()
        return Delivery(tuple(links), max(after - before, 0), notes=tuple(dict.fromkeys(notes)))

    def fetch(
        self, file: SpecFile, workspace: Workspace, round_name: str | None, *, for_push: bool
    ) -> list[RoundAnswers]:
        if not (rounds := [name for name in self.rounds(workspace) if round_name in (None, name)]):
            return []
        with open_database(workspace.root) as db:
            db.execute("BEGIN")  # one moment's state, while raters go on
            return [_round_answers(db, name) for name in rounds]


def _refuse_unexplained_change(state: RoundState, workspace: Workspace, pool: str) -> None:
    """Here a link is a person, so only the owner knows whether a new id is the same one."""
    left, joined = SlotOwners.load(workspace).changes(state.spec, pool, state.excluded)
    if joined and (gone := sorted(left.values())):
        raise InputError(
            f"'{gone[0]}' is no longer a member, and '{joined[0]}' is new. Are they one person?",
            f"pools.{pool}.members",
            f"If so, give the pool `renamed: {{{gone[0]}: {joined[0]}}}`: they keep their link and "
            f"their answers. If not, write `renamed: {{{gone[0]}: null}}`.",
        )


def _round_answers(db: Database, round_name: str) -> RoundAnswers:
    forms = {key: Form.model_validate_json(form) for key, form in db.execute("SELECT * FROM forms")}
    query = """SELECT r.*, p.name AS pool_name, content FROM raters r JOIN pools p ON p.id = pool
        WHERE round = ? ORDER BY pool, slot, r.id"""
    rows, closed, progress, consents, background, now = [], [], [], {}, {}, time.time()
    for rater in db.execute(query, (round_name,)).fetchall():
        query = "SELECT q.*, form FROM queue q JOIN tasks ON id = task WHERE rater = ?"
        tasks = db.execute(query, (rater["id"],)).fetchall()
        person = (rater["pool_name"], rater["name"])
        for task in tasks:
            for name, answer in json.loads(task["answers"] or "{}").items():
                written = forms[task["form"]].questions[name].free_text
                given = (str(text_number(answer)), answer) if written else (answer, "")
                rows.append((task["task"], person[1], name, *given, task["saved"], task["seconds"]))
        closed += [one["task"] for one in tasks if rater["slot"] and one["state"] == "skipped"]
        consented = rater["consented"] and datetime.fromtimestamp(rater["consented"], UTC)
        if consented:
            consents[person] = Consent(rater["consent"], consented.isoformat(timespec="seconds"))
        background[person] = json.loads(rater["background"] or "{}")
        states, stage = Counter(task["state"] for task in tasks), Rater(db, rater, now).stage
        seconds = [task["seconds"] for task in tasks if task["seconds"] is not None]
        progress.append(
            RaterProgress(
                project=str(RaterSlot(person[0], rater["slot"]))
                if rater["slot"]
                else f"{person[0]}-crowd",
                pool=person[0],
                rater=person[1],
                rated=states["rated"],
                skipped=states["skipped"],
                waiting=0 if stage in ("closed", "expired") else states["open"],
                seconds=float(median(seconds)) if seconds else None,
                url=rater_url(db, rater["token"]),
                state=stage
                if stage not in ("consent", "background", "instructions")
                else "not started",
                skips={t["task"]: t["reason"].replace("_", " ") for t in tasks if t["reason"]},
                consented=consents[person].time if consented else None,
            )
        )
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[:5], "str"))
    table = table.assign(
        value=pd.to_numeric(table["answer"], errors="coerce").astype(float),
        submitted=pd.to_datetime((table["submitted"] * 1e6).astype("int64"), unit="us", utc=True),
        seconds=table["seconds"].astype(float),
    )
    ratings = RatingFile(table, locate=lambda row: f"the site's answer of {table['rater'][row]}")
    return RoundAnswers(
        round_name,
        ratings,
        closed,
        {},
        progress,
        (),
        "site",
        consents,
        background,
        authenticated=True,
    )
