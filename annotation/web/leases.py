"""A crowd's batches. A lease ends by the clock alone, so a rater who leaves need tell nobody."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from random import Random

from venire.annotation.assignments.ordering import check_places, spread_groups
from venire.annotation.web.content import PoolContent
from venire.annotation.web.database import Database, Row

MIN_SKIPS = 3  # or the item's quota, if that is more. Then it is given to nobody else.

_HELD = "NOT r.closed AND (q.state = 'rated' OR q.state = 'open' AND r.expires > :now)"
_JOINED = "tasks t LEFT JOIN queue q ON q.task = t.id LEFT JOIN raters r ON r.id = q.rater"
_SHORT_ITEMS = f"""
SELECT item, item_group, variant,
       wanted - count(DISTINCT iif({_HELD}, q.rater, NULL)) AS missing,
       total(q.rater = :rater AND q.state = 'open') AS own
FROM {_JOINED} WHERE t.pool = :pool AND role = 'normal' AND wanted > 0
GROUP BY item
HAVING missing > 0 AND total(q.state = 'skipped' AND NOT r.closed) < max(wanted, {MIN_SKIPS})
   AND NOT total(q.rater = :rater AND q.state IN ('rated', 'skipped'))
"""
_ORDERS = f"""
SELECT t.id, sides, total({_HELD}) AS held FROM {_JOINED}
WHERE t.pool = :pool AND role = 'normal' AND item = :item GROUP BY t.id
"""


def has_room(db: Database, pool: int, now: float) -> bool:
    found = db.execute(f"{_SHORT_ITEMS} LIMIT 1", {"pool": pool, "rater": 0, "now": now})
    return found.fetchone() is not None


def extend_lease(db: Database, rater: int, content: PoolContent, now: float) -> None:
    if content.crowd:
        expires = now + 60 * content.crowd.lease_minutes
        db.execute("UPDATE raters SET expires = ? WHERE id = ?", (expires, rater))


def lease_batch(db: Database, pool: int, rater: int, content: PoolContent, now: float) -> bool:
    """Fill the batch of a rater who has no lease: a new one, or one who has come back late.

    Returns whether any item was free.
    """
    assert content.crowd
    assert content.crowd.batch_size
    rng, about = Random(), {"pool": pool, "rater": rater, "now": now}
    query = """SELECT * FROM queue JOIN tasks ON id = task
        WHERE rater = ? AND state IN ('rated', 'skipped')"""
    done = db.execute(query, (rater,)).fetchall()
    roles = Counter(task["role"] for task in done)
    size = content.crowd.batch_size - roles["normal"]
    items = _balanced(db.execute(_SHORT_ITEMS, about).fetchall(), done, size, rng)
    # With all items answered, only attention checks can be left, and those take no place.
    if not items and size > 0:
        return False
    groups, sides = defaultdict[str, list[str]](list), Counter(task["sides"] for task in done)
    for item in items:
        orders = db.execute(_ORDERS, about | {"item": item["item"]}).fetchall()
        task = min(orders, key=lambda one: (one["held"], sides[one["sides"]], rng.random()))
        sides[task["sides"]] += 1
        groups[item["item_group"]].append(task["id"])
    order = spread_groups(list(groups.values()), rng)

    query = (
        "SELECT id, item_group FROM tasks WHERE pool = ? AND role = 'attention' AND wanted NOT NULL"
    )
    used = {task["id"] for task in done}
    checks = [one for one in db.execute(query, (pool,)) if one["id"] not in used]
    checks.sort(key=lambda one: (one["item_group"] in groups, rng.random()))
    count = max(content.attention_checks - roles["attention"], 0)
    for check, place in check_places(checks[:count], len(order), rng):
        order.insert(place, check["id"])

    start = max((task["position"] for task in done), default=0) + 1
    set_queue(db, rater, dict(enumerate(order, start)))
    extend_lease(db, rater, content, now)
    return True


def refill_batches(db: Database, pool: int, content: PoolContent, now: float) -> None:
    """Replace the leased tasks that are no longer wanted, or their raters would seem finished."""
    query = """SELECT DISTINCT r.id, expires FROM queue JOIN tasks t ON t.id = task
        JOIN raters r ON r.id = rater
        WHERE t.pool = ? AND state = 'open' AND wanted IS NULL AND expires > ? AND NOT closed"""
    for rater, expires in db.execute(query, (pool, now)).fetchall():
        db.execute("UPDATE raters SET expires = ? WHERE id = ?", (now, rater))
        query = "SELECT 1 FROM queue WHERE rater = ? AND state = 'rated'"
        if not lease_batch(db, pool, rater, content, now):
            if not db.execute(query, (rater,)).fetchone():
                continue  # they will be told that nothing is left
            set_queue(db, rater, {})
        db.execute("UPDATE raters SET expires = ? WHERE id = ?", (expires, rater))


def set_queue(db: Database, rater: int, tasks: dict[int, str]) -> None:
    """Make these, by position, a rater's open tasks. What they have answered stays."""
    db.execute("UPDATE queue SET state = 'withdrawn' WHERE rater = ? AND state = 'open'", (rater,))
    db.executemany(
        """INSERT INTO queue (rater, position, task, state) VALUES (?, ?, ?, 'open') ON CONFLICT
        DO UPDATE SET state = 'open', position = excluded.position WHERE state = 'withdrawn'""",
        [(rater, *entry) for entry in tasks.items()],
    )


def _balanced(short: Sequence[Row], done: Sequence[Row], size: int, rng: Random) -> list[Row]:
    """The items that lack most, even over the variants, and one of a group where possible."""
    by_variant = defaultdict(list)
    for item in sorted(short, key=lambda one: (-one["own"], -one["missing"], rng.random())):
        by_variant[item["variant"]].append(item)
    groups = {task["item_group"] for task in done if task["role"] == "normal"}
    spare = defaultdict(list)
    chosen: list[Row] = []
    waiting = {variant: iter(own) for variant, own in by_variant.items()}
    while waiting and len(chosen) < size:
        for variant in list(waiting):
            for item in waiting[variant]:
                if item["item_group"] not in groups:
                    groups.add(item["item_group"])
                    chosen.append(item)
                    break
                spare[variant].append(item)
            else:
                del waiting[variant]
    rest = filter(None, chain.from_iterable(zip_longest(*spare.values())))
    return [*chosen, *rest][: max(size, 0)]
