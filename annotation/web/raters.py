"""One rater's way through the site, and all that they can change."""

import json
import secrets
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Literal

from venire.annotation.web.content import Form, PoolContent, TaskContent
from venire.annotation.web.database import Database, Row
from venire.annotation.web.leases import extend_lease, lease_batch
from venire.workspace.erased import salted

MAX_TRIES = 2
Stage = Literal[
    "closed",
    "consent",
    "background",
    "instructions",
    "screened out",
    "rating",
    "expired",
    "finished",
]

_WITHDRAW_TWIN = """
UPDATE queue SET state = 'withdrawn' WHERE rater = :rater AND state = 'open' AND EXISTS (
    SELECT 1 FROM tasks a JOIN tasks b USING (item, role) WHERE a.id = task AND b.id = :task
)"""

pool_content = lru_cache(256)(PoolContent.model_validate_json)
_form = lru_cache(256)(Form.model_validate_json)


@dataclass(frozen=True)
class Task:
    """A task in a rater's queue. `answers` are theirs so far, as files hold them."""

    id: str
    position: int
    state: str
    answers: dict[str, str]
    form: Form
    content: TaskContent


@dataclass(frozen=True)
class QueuePosition:
    """Where a task stands among a rater's tasks, not counting withdrawn ones."""

    before: int
    total: int
    previous: str | None  # the id of the task before it


@dataclass(frozen=True)
class Rater:
    """A rater as the database had them at the time `now`. Change them in a transaction."""

    db: Database
    row: Row
    now: float

    @classmethod
    def find(cls, db: Database, token: str, now: float) -> "Rater | None":
        query = "SELECT r.*, content FROM raters r JOIN pools p ON p.id = pool WHERE r.token = ?"
        row = db.execute(query, (token,)).fetchone()
        return row and cls(db, row, now)

    @property
    def content(self) -> PoolContent:
        return pool_content(self.row["content"])

    @property
    def lease_has_ended(self) -> bool:
        return self.row["expires"] is not None and self.row["expires"] <= self.now

    @property
    def stage(self) -> Stage:
        row = self.row
        if row["closed"]:
            return "closed"
        if not row["instructed"] and row["tries"] >= MAX_TRIES:
            return "screened out"
        if self.lease_has_ended and self.open_tasks(1):
            return "expired"
        if row["consent"] is None:
            return "consent"
        if not row["instructed"]:
            asked = self.content.background and row["background"] is None
            return "background" if asked else "instructions"
        return "rating" if self.open_tasks(1) else "finished"

    def open_tasks(self, most: int) -> list[str]:
        query = (
            "SELECT task FROM queue WHERE rater = ? AND state = 'open' ORDER BY position LIMIT ?"
        )
        return [task for (task,) in self.db.execute(query, (self.row["id"], most))]

    def task(self, task_id: str) -> Task | None:
        """None unless it was given to this rater."""
        query = """SELECT q.*, t.content, f.content AS form FROM queue q JOIN tasks t ON t.id = task
            JOIN forms f ON f.id = t.form WHERE rater = ? AND task = ?"""
        if not (row := self.db.execute(query, (self.row["id"], task_id)).fetchone()):
            return None
        answers = json.loads(row["answers"] or "{}")
        content = TaskContent.model_validate_json(row["content"])
        return Task(task_id, row["position"], row["state"], answers, _form(row["form"]), content)

    def place(self, position: float = inf) -> QueuePosition:
        """By default, the place after their last task."""
        own = "FROM queue WHERE rater = ?1 AND state != 'withdrawn'"
        about = self.row["id"], position
        before, total = self.db.execute(
            f"SELECT total(position < ?2), count(*) {own}", about
        ).fetchone()
        query = f"SELECT task {own} AND position < ?2 ORDER BY position DESC LIMIT 1"
        last = self.db.execute(query, about).fetchone()
        return QueuePosition(int(before), total, last and last["task"])

    def renew_lease(self) -> bool:
        return lease_batch(self.db, self.row["pool"], self.row["id"], self.content, self.now)

    def give_consent(self) -> None:
        self._update(consent=self.content.words["consent"], consented=self.now)

    def give_background(self, answers: dict[str, str]) -> None:
        self._update(background=json.dumps(answers))

    def take_check(self, passed: bool) -> None:
        self._update(instructed=passed, tries=self.row["tries"] + (not passed))
        if not passed and self.row["tries"] + 1 >= MAX_TRIES and self.content.crowd:
            self.db.execute("DELETE FROM queue WHERE rater = ?", (self.row["id"],))

    def answer(self, task: Task, answers: dict[str, str], seconds: float | None) -> None:
        """Even one that was withdrawn while it was on the screen: the rater has done the work."""
        if answers == task.answers:
            return
        own = "rater = :rater AND task = :task"
        about = {"rater": self.row["id"], "task": task.id, "now": self.now, "seconds": seconds}
        earlier = f"SELECT rater, task, answers, saved FROM queue WHERE {own} AND answers NOT NULL"
        self.db.execute(f"INSERT INTO corrected {earlier}", about)
        # The latest answer counts, so `saved` must rise even if the clock is set back.
        self.db.execute(
            f"""UPDATE queue SET state = 'rated', answers = :answers, reason = NULL,
            saved = max(:now, ifnull(saved, 0) + 0.001), seconds = ifnull(seconds, :seconds)
            WHERE {own}""",
            about | {"answers": json.dumps(answers)},
        )
        # A lease that was renewed may hold the same item in its other order.
        if task.state == "withdrawn":
            self.db.execute(_WITHDRAW_TWIN, about)
        self._update()

    def skip(self, task: Task, reason: str) -> None:
        """An answer that was given stays."""
        query = """UPDATE queue SET state = 'skipped', reason = ?
            WHERE rater = ? AND task = ? AND state IN ('open', 'skipped')"""
        self.db.execute(query, (reason, self.row["id"], task.id))
        self._update()

    def _update(self, **columns: object) -> None:
        for column, value in columns.items():
            self.db.execute(f"UPDATE raters SET {column} = ? WHERE id = ?", (value, self.row["id"]))
        if not self.lease_has_ended:  # or its items may be someone else's by now
            extend_lease(self.db, self.row["id"], self.content, self.now)


def add_rater(db: Database, pool: int, name: str, slot: int = 0) -> str:
    """Returns their token."""
    token = secrets.token_hex(16)
    query = "INSERT INTO raters (pool, name, slot, token) VALUES (?, ?, ?, ?)"
    db.execute(query, (pool, name, slot, token))
    return token


def may_join(db: Database, pool: Row, name: str) -> bool:
    """One person must not be in two pools, and one who was erased does not come back."""
    content = pool_content(pool["content"])
    query = """SELECT 1 FROM raters r JOIN pools p ON p.id = pool
        WHERE r.name = ? AND (p.name != ? OR slot OR closed)"""
    erased = (salted(salt, name) == digest for salt, digest in db.execute("SELECT * FROM erased"))
    barred = salted(content.salt, name) in content.barred or any(erased)
    return not (barred or db.execute(query, (name, pool["name"])).fetchone())
