"""Brings the site's database in line with a round's assignments."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil
from random import Random
from typing import cast

from venire._util.errors import InputError
from venire._util.hashing import fingerprint, seed_from
from venire._util.text import abbreviate_list
from venire._util.votes import orders_of
from venire.annotation.assignments.batches import BATCH_SIZE, ratings_per_item
from venire.annotation.assignments.ordering import Trial, expected_answer
from venire.annotation.assignments.rater_slots import listed_members
from venire.annotation.assignments.renames import corrected_ids
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.task_text import answer_caption
from venire.annotation.assignments.tasks import Assignment
from venire.annotation.backend import RaterLink
from venire.annotation.site_text import all_words_in
from venire.annotation.web.content import Form, PoolContent, TaskContent
from venire.annotation.web.database import Database, Row, crowd_url, rater_url
from venire.annotation.web.leases import refill_batches, set_queue
from venire.annotation.web.raters import MAX_TRIES, add_rater
from venire.annotation.web.submissions import ID_PARAMETERS
from venire.specs.crowd import Crowd
from venire.study.item_parts import is_comparison
from venire.workspace.erased import salted
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import RaterSlot, RatingTask

_CHECKS_ON_OFFER = 10  # times as many as one rater gets, so that raters cannot pass them on


def crowd_tasks(state: RoundState, pool: str, opaque_id: OpaqueIds) -> list[RatingTask]:
    """Each item in each of its orders, and some attention checks. Many raters share each task."""
    seed, trials = seed_from(state.spec.seed, state.round, pool), list(map(Trial, state.items))
    drawn = sorted(state.items, key=lambda item: seed_from(seed, item))
    for item in drawn[: _CHECKS_ON_OFFER * state.spec.annotation.attention_checks]:
        trials.append(
            Trial(item, "attention", expected_answer(state, Random(seed_from(seed, item))))
        )
    tasks = []
    for trial in trials:
        orders = orders_of(is_comparison(state.items[trial.item_id]))
        about = (
            state.round,
            pool,
            state.forms[pool],
            vars(trial),
            state.shown(pool, trial.item_id),
        )
        for order in orders if trial.role == "normal" else orders[:1]:
            tasks.append(trial.task(state, opaque_id(*about, order), RaterSlot(pool, 0), 0, order))
    return tasks


def content_of(state: RoundState, pool: str, opaque_id: OpaqueIds) -> PoolContent:
    """Raises an InputError if anything lacks words in the pool's language."""
    settings, language = state.spec.annotation, state.language(pool)
    words = all_words_in(settings, language)
    background = {name: one for name, one in settings.background.items() if one.text}
    texts = {f"background.{name}.text": one.text for name, one in background.items()}
    texts |= {f"comprehension.{n}.text": one.text for n, one in enumerate(settings.comprehension)}
    texts |= {"instructions": settings.instructions} if settings.instructions else {}
    # The built-in consent never stands in for the author's own.
    texts |= {"consent": settings.consent} if settings.consent or "consent" not in words else {}
    for key in (key for key in texts if language not in texts[key]):
        what = f"The pool '{pool}' reads '{language}', and this has no text in it."
        raise InputError(what, f"annotation.{key}", f"Add `{language}: ...`.")
    salt, barred = opaque_id("barred"), listed_members(state.spec) | state.excluded
    return PoolContent(
        pools=tuple(state.spec.pools),
        salt=salt,
        barred=frozenset(salted(salt, who) for _, who in barred),
        language=language,
        words=words | ({"consent": settings.consent[language]} if settings.consent else {}),
        instructions=settings.instructions.get(language, ""),
        background=background,
        comprehension=settings.comprehension,
        attention_checks=settings.attention_checks,
        crowd=None if state.spec.pools[pool].members else _crowd(state, pool, opaque_id),
    )


def _crowd(state: RoundState, name: str, opaque_id: OpaqueIds) -> Crowd:
    pool, ratings = state.spec.pools[name], len(state.items) * ratings_per_item(state, name)
    crowd, share = pool.crowd or Crowd(), ceil(ratings / pool.raters) if pool.raters else BATCH_SIZE
    code = crowd.completion_code or opaque_id("code", state.round, name)[-8:].upper()
    return crowd.model_copy(
        update={"batch_size": crowd.batch_size or share, "completion_code": code}
    )


def pool_notes(state: RoundState, pool: str, content: PoolContent) -> Iterator[str]:
    language, settings = content.language, state.spec.annotation
    if crowd := content.crowd:
        yield (
            f"'{pool}' is a crowd. Put each person's id at the end of its link. Each gets up to "
            f"{crowd.batch_size:,} items, and then the code {crowd.completion_code}."
        )
    if not settings.consent:
        yield "Raters see a general consent text. Put your own under `annotation.consent`."
    asked = {
        **content.background,
        **{f"check {n}": q for n, q in enumerate(content.comprehension, 1)},
    }
    bare = [name for name, one in asked.items() if one.choices and language not in one.labels]
    bare += [
        name
        for name, one in state.spec.questions.items()
        if any(answer_caption(one, language, value) == one.names[value] for value in one.names)
    ]
    if bare and language != "en":
        yield f"The choices of {abbreviate_list(bare)} lack `labels` in '{language}'."


def save_pool(db: Database, state: RoundState, pool: str, content: PoolContent) -> tuple[int, str]:
    """Returns its id, and the token of its link."""
    query = """INSERT INTO pools (round, name, token, content) VALUES (?, ?, ?, ?)
        ON CONFLICT (round, name) DO UPDATE SET content = excluded.content RETURNING id, token"""
    found = db.execute(query, (state.round, pool, secrets.token_hex(16), content.model_dump_json()))
    number, token = found.fetchone()
    return number, token


def save_tasks(db: Database, state: RoundState, pool: int, tasks: Sequence[RatingTask]) -> int:
    """Returns how many are new. What a task shows never changes."""
    form = Form(questions=state.spec.questions).model_dump_json()
    db.execute("INSERT OR IGNORE INTO forms VALUES (?, ?)", (form_id := fingerprint(form), form))
    known = {task for (task,) in db.execute("SELECT id FROM tasks WHERE pool = ?", (pool,))}
    rows = [
        (
            *(task.id, pool, task.role, _item_key(task)),
            *(state.group(task.item_id), state.variant(task.item_id), task.order, form_id),
            TaskContent(parts=tuple(state.parts(task)), texts=state.texts(task)).model_dump_json(),
        )
        for task in tasks
        if task.id not in known
    ]
    db.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)", rows)
    db.execute("UPDATE tasks SET wanted = NULL WHERE pool = ?", (pool,))
    return len(rows)


def _item_key(task: RatingTask) -> str:
    return fingerprint(task.item_id, task.shown, task.form)[:16]


def send_queues(
    db: Database, state: RoundState, pool: int, queues: Sequence[Assignment]
) -> Iterator[RaterLink]:
    db.execute("UPDATE raters SET closed = 1 WHERE pool = ?", (pool,))
    for queue in queues:
        slot, name = queue.slot, str(queue.owner)
        rater = _member(db, state, pool, slot, name)
        db.execute("UPDATE raters SET closed = 0, name = ? WHERE id = ?", (name, rater["id"]))
        had = {
            task for (task,) in db.execute("SELECT task FROM queue WHERE rater = ?", (rater["id"],))
        }
        set_queue(db, rater["id"], {task.position: task.id for task in queue.tasks})
        added, url = sum(task.id not in had for task in queue.tasks), rater_url(db, rater["token"])
        yield RaterLink(str(slot), slot.pool, name, url, added, len(queue.tasks))


def _member(db: Database, state: RoundState, pool: int, slot: RaterSlot, name: str) -> Row:
    """A link is one person's for good. It takes a new id only where the spec says `renamed`."""
    corrected = corrected_ids(state.spec)
    query, about = "SELECT * FROM raters WHERE pool = ? AND slot = ?", (pool, slot.number)
    for rater in db.execute(query, about).fetchall():
        if name in (rater["name"], corrected.get((slot.pool, rater["name"]))):
            return cast(Row, rater)
    add_rater(db, pool, name, slot.number)
    return _member(db, state, pool, slot, name)


def screened_out_notes(db: Database, pool: int) -> Iterator[str]:
    query = "SELECT name FROM raters WHERE pool = ? AND NOT (closed OR instructed) AND tries >= ?"
    if names := [name for (name,) in db.execute(query, (pool, MAX_TRIES))]:
        yield (
            f"{abbreviate_list(names)} failed the comprehension check. To give their items to "
            "others, list them under `exclude.raters` and push again."
        )


def send_to_crowd(
    db: Database, state: RoundState, pool: int, offer: Assignment, content: PoolContent
) -> int:
    """Set how many ratings of each item the site is to collect. Returns how many are missing."""
    name = offer.slot.pool
    raters = db.execute("SELECT id, name, slot FROM raters WHERE pool = ?", (pool,)).fetchall()
    closed = [(bool(slot) or (name, who) in state.excluded, number) for number, who, slot in raters]
    db.executemany("UPDATE raters SET closed = ? WHERE id = ?", closed)
    here = defaultdict(set)
    query = """SELECT item, name FROM queue JOIN tasks t ON t.id = task
        JOIN raters r ON r.id = rater WHERE t.pool = ?
        AND role = 'normal' AND state = 'rated' AND NOT closed"""
    for item, who in db.execute(query, (pool,)):
        here[item].add(who)
    wanted, missing = [], {}
    for task in offer.tasks:
        done, own = state.done.get((name, task.item_id), set()), here[_item_key(task)]
        wanted.append((offer.raters - len(done - own), task.id))
        missing[task.item_id] = max(offer.raters - len(done | own), 0)
    db.executemany("UPDATE tasks SET wanted = ? WHERE id = ?", wanted)
    refill_batches(db, pool, content, time.time())
    return sum(missing.values())


def crowd_link(db: Database, token: str, content: PoolContent) -> str:
    assert content.crowd
    return f"{crowd_url(db, token)}?{content.crowd.id_parameter or ID_PARAMETERS[-1]}="
