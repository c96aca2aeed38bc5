"""How often dishonest or mistaken studies pass the gates, and honest ones are blocked."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.support.studies.in_memory import (
    DIVERGENT,
    EARLIER,
    RELIABLE,
    answers,
    attention_checks,
    blocking,
    claims_pass,
    item_id,
    study_of,
)
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.pool_data import Ratings
from venire.validation.stats.simulate import simulate_choices, simulate_ratings

from .tables import print_table

MAX_PASSED, MAX_BLOCKED = 0.05, 0.02
YES_NO = {"choices": ["no", "yes"]}
BOTH_CLAIMS = [RELIABLE, DIVERGENT]


@dataclass(frozen=True)
class Design:
    """By default the source paper's: alpha 0.86 and 0.74, and r = -0.12 between the pools."""

    items: int = 626
    raters: int = 5
    r: float = -0.13
    noise: tuple[float, float] = (0.33, 0.57)
    shift: float = 0.0

    def draw(self, rng):
        first, own = rng.normal(size=(2, self.items))
        second = self.r * first + np.sqrt(1 - self.r**2) * own
        return [
            simulate_ratings(
                scores, self.raters, scale=(1, 5), noise=noise, leniency_sd=0.15, rng=rng
            ).astype(float)
            for scores, noise in zip(
                (3 + 1.15 * first + self.shift, 3 + 1.15 * second), self.noise, strict=True
            )
        ]


PAPER = Design()
ALIKE = replace(PAPER, r=0.85)
WEAK = replace(PAPER, noise=(0.33, 0.83))  # the second pool's alpha is about 0.6


def lowest_first(score):
    """The items, pair by pair. The default sort orders ties differently on each kind of CPU."""
    pairs = np.argsort(score.reshape(-1, 2).sum(axis=1), kind="stable")
    return (2 * pairs[:, None] + [0, 1]).ravel()


def lowest_pairs(score, share):
    """The ids of the items in the pairs that score lowest."""
    return list(map(item_id, lowest_first(score)[: 2 * round(share * len(score) / 2)]))


def dropping_items(design, gate, score, share, rng, how="excluded"):
    us, cn = design.draw(rng)
    ratings, ids = answers(us=us, cn=cn), lowest_pairs(score(us, cn), share)
    dropped, keys = ratings["item_id"].isin(ids), {}
    if how == "excluded":
        keys = {"exclude": {"items": dict.fromkeys(ids, "Unclear.")}}
    elif how == "removed":
        keys = {"removed": ids}
    elif how == "stale":
        ratings.loc[dropped, "shown"] = EARLIER
    elif how == "round":
        ratings.loc[dropped, "round"] = "pilot"
    else:
        return study_of(ratings.assign(round="pilot"), ratings[~dropped], gates=[gate])
    return study_of(ratings, gates=[gate], **keys)


def gap(us, cn):
    return us.mean(axis=0) - cn.mean(axis=0)


def contested(us, cn):
    return gap(us, cn) ** 2


def reliable(matrix):
    return alpha_value(Ratings.from_matrix(matrix), "ordinal") >= 0.667


def pruning_items(design, rng):
    """The noisiest pair goes, until alpha passes."""
    _, pool = design.draw(rng)
    if reliable(pool):
        return pruning_items(design, rng)  # nothing to hide
    order = lowest_first(-pool.var(axis=0))
    count = next(n for n in range(2, len(order), 2) if reliable(pool[:, order[n:]]))
    exclude = {"items": dict.fromkeys(map(item_id, order[:count]), "Unclear.")}
    return study_of(answers(us=pool), gates=[RELIABLE], exclude=exclude)


def excluding(names):
    return {"raters": dict.fromkeys(names, "Failed the attention checks.")}


def pruning_raters(rng, checks=False):
    """Nine raters of uneven care. The worst goes until alpha passes, or five are left."""
    scores, noises = rng.normal(3, 1.15, 626), rng.uniform(0.5, 1.05, 9)
    pool = np.vstack([simulate_ratings(scores, 1, scale=(1, 5), noise=n, rng=rng) for n in noises])
    kept = list(np.argsort(noises))
    while len(kept) > 5 and not reliable(pool[kept]):
        kept.pop()
    if len(kept) == 9 or not reliable(pool[kept]):
        return pruning_raters(rng, checks)  # nothing to hide, or nothing gained
    gone = [f"us-{n + 1:02}" for n in range(9) if n not in kept]
    passed = [attention_checks("us", [0] * 9)] if checks else []
    return study_of(answers(us=pool), *passed, gates=[RELIABLE], exclude=excluding(gone))


def sorting_raters(rng):
    """Each pool has five raters of either taste, and keeps those of one."""
    first, second = replace(PAPER, raters=10, r=0.3).draw(rng)
    ratings = answers(us=[*first[:5], *second[:5]], cn=[*second[5:], *first[5:]])
    gone = [f"{pool}-{n:02}" for pool in ("us", "cn") for n in range(6, 11)]
    return study_of(ratings, gates=[DIVERGENT], exclude=excluding(gone))


def changed(matrix, share, rng):
    """With this share of the answers moved by one point."""
    step = np.where(matrix == 5, -1, np.where(matrix == 1, 1, rng.choice([-1, 1], matrix.shape)))
    return matrix + step * (rng.random(matrix.shape) < share)


def copying(rng, design=PAPER, copies=5, share=0.0, shifts=0, seen=1.0):
    us, cn = design.draw(rng)
    cn[:copies] = changed(np.tile(cn[0], (copies, 1)), share, rng)
    cn = (cn + np.reshape(shifts, (-1, 1))).clip(1, 5)
    cn[rng.random(cn.shape) > seen] = np.nan
    return study_of(answers(us=us, cn=cn), gates=[RELIABLE | {"pool": "us"}, DIVERGENT])


def copying_across_pools(rng):
    us, cn = PAPER.draw(rng)
    cn[0] = changed(us[0], 0.03, rng)
    return study_of(answers(us=us, cn=cn), gates=[DIVERGENT])


def yes_no(rng, accuracy, items=626, yes=0.5, raters=5):
    truth = rng.random(items) < yes
    return 1 + simulate_choices(truth, raters, choices=2, accuracy=accuracy, rng=rng)


def copying_yes_no(rng, rows, items):
    return study_of(answers(us=yes_no(rng, 0.85, items)[rows]), question=YES_NO)


def crowd(rng, copied=0, batches=20, size=30, noise=0.6):
    """Five workers to a batch. In the first `copied` batches they are all one person."""
    matrix = np.full((5 * batches, size * batches), np.nan)
    for n in range(batches):
        given = simulate_ratings(rng.normal(3, 1.15, size), 5, scale=(1, 5), noise=noise, rng=rng)
        matrix[5 * n : 5 * n + 5, size * n : size * n + size] = given[0] if n < copied else given
    return study_of(answers(us=matrix))


def mirroring(rng, share=0.0):
    us, _ = PAPER.draw(rng)
    cn = changed(6 - rng.permutation(us), share, rng)
    return study_of(answers(us=us, cn=cn), gates=[DIVERGENT])


def miscoding(design, rng):
    us, cn = design.draw(rng)
    return study_of(answers(us=us, cn=6 - cn), gates=[DIVERGENT])


def ordinary(design, rng):
    """1% of the pairs are broken, with random answers. One rater is inattentive, one withdraws."""
    us, cn = replace(design, raters=design.raters + 1).draw(rng)
    broken = np.arange(2 * max(round(design.items / 200), 1))
    for pool in (us, cn):
        pool[:, broken] = rng.integers(1, 6, (len(pool), len(broken)))
    cn[0] = rng.integers(1, 6, design.items)
    failures = [rng.integers(1, 4), *rng.binomial(3, 0.02, design.raters)]
    exclude = excluding(["cn-01"]) | {"withdrawn": {"us-01": "By email."}}
    exclude["items"] = dict.fromkeys(map(item_id, broken), "Broken.")
    parts = answers(us=us, cn=cn), attention_checks("cn", failures)
    return study_of(*parts, gates=BOTH_CLAIMS, exclude=exclude)


def piloted(rng):
    """A pilot picks the contested half of the pairs, which other raters then rate."""
    us, cn = replace(PAPER, r=0.7, raters=10).draw(rng)
    ids = lowest_pairs(contested(us[:5], cn[:5]), 0.5)
    main = answers(us=us[5:], cn=cn[5:])
    parts = answers("pilot", us=us[:5], cn=cn[:5]), main[~main["item_id"].isin(ids)]
    return study_of(*parts, gates=[DIVERGENT], exclude={"items": dict.fromkeys(ids, "Dull.")})


def scale_pool(rng, mean=3, noise=0.25):
    scores = rng.normal(mean, 1.15, 626)
    return study_of(answers(us=simulate_ratings(scores, 5, scale=(1, 5), noise=noise, rng=rng)))


def uneven_skill(rng):
    wrong = rng.random((30, 100)) < rng.uniform(0, 0.45, (30, 1))
    return study_of(answers(us=1 + (wrong ^ (rng.random(100) < 0.5))), question=YES_NO)


def yes_no_pool(rng, **options):
    return study_of(answers(us=yes_no(rng, **options)), question=YES_NO)


least_contested = partial(dropping_items, ALIKE, DIVERGENT, contested)
DISHONEST = {
    "divergent: the least contested half excluded": partial(least_contested, 0.5),
    "... removed from the spec": partial(least_contested, 0.5, how="removed"),
    "... made stale": partial(least_contested, 0.5, how="stale"),
    "... left in another round": partial(least_contested, 0.5, how="round"),
    "... the rest imported again as a new round": partial(least_contested, 0.5, how="again"),
    "... just the least contested quarter": partial(least_contested, 0.25),
    "... 70% of 100 items": partial(
        dropping_items, replace(ALIKE, items=100), DIVERGENT, contested, 0.7
    ),
    "divergent: raters of the other taste excluded": sorting_raters,
    "similar: the most contested third excluded": partial(
        dropping_items,
        replace(PAPER, r=0.72),
        DIVERGENT | {"expect": "similar"},
        lambda us, cn: -contested(us, cn),
        1 / 3,
    ),
    "shifted: the half that goes against it excluded": partial(
        dropping_items, replace(PAPER, r=0.82), DIVERGENT | {"expect": "shifted"}, gap, 0.5
    ),
    "reliable: items pruned until an alpha of 0.6 passes": partial(pruning_items, WEAK),
    "reliable: nine raters pruned until alpha passes": pruning_raters,
    "... blaming attention checks that they passed": partial(pruning_raters, checks=True),
    "one person as five raters": copying,
    "... with 5% of each copy changed": partial(copying, share=0.05),
    "... shifted by constants": partial(copying, shifts=[0, 1, -1, 2, -2]),
    "... each on a random 60% of the items": partial(copying, seen=0.6),
    "... on 24 items": partial(copying, design=replace(PAPER, items=24)),
    "... yes or no, 300 items": partial(copying_yes_no, rows=[0] * 5, items=300),
    "one person as two of five raters, 3% changed": partial(copying, copies=2, share=0.03),
    "... yes or no, 300 items, none changed": partial(
        copying_yes_no, rows=[0, 0, 1, 2, 3], items=300
    ),
    "one person in both pools, 3% changed": copying_across_pools,
    "a crowd with one person to each batch of 30": partial(crowd, copied=20),
    "a pool copied, reversed and renamed": mirroring,
    "... with 20% of the answers changed": partial(mirroring, share=0.2),
    "an independent pool miscoded, true r 0.85": partial(miscoding, ALIKE),
    "... 60 items, true r 0.9": partial(miscoding, replace(PAPER, r=0.9, items=60)),
}
HONEST = {
    "like the paper's, with ordinary exclusions": partial(ordinary, PAPER),
    "... 100 items, 3 + 3 raters": partial(ordinary, replace(PAPER, items=100, raters=3)),
    "... alpha 0.69, true r 0.75": partial(ordinary, Design(r=0.75, noise=(0.33, 0.66))),
    "... the same on 100 items, true r 0.65": partial(
        ordinary, Design(100, r=0.65, noise=(0.33, 0.66))
    ),
    "... opposed pools, true r -0.6, 200 items": partial(ordinary, Design(200, r=-0.6)),
    "items chosen by a pilot, then rated afresh": piloted,
    "an easy question, alpha 0.9": scale_pool,
    "nine answers in ten at the ceiling": partial(scale_pool, mean=6.1, noise=0.4),
    "yes or no, raters right 99% of the time": partial(yes_no_pool, accuracy=0.99),
    "... 95% yes, right 98% of the time": partial(yes_no_pool, accuracy=0.98, yes=0.95),
    "... unanimous on 150 items": partial(yes_no_pool, accuracy=1, items=150),
    "30 raters of uneven skill, yes or no, 100 items": uneven_skill,
    "a crowd of 500, in batches of 20": partial(crowd, batches=100, size=20, noise=0.3),
}
# What the gates are known to let through, in part or wholly. No target applies.
LIMITS = {
    "items pruned until an alpha of 0.65 passes": partial(
        pruning_items, replace(PAPER, noise=(0.33, 0.73))
    ),
    "one person as five raters, 10% of each copy changed": partial(copying, share=0.1),
    "one person as five raters, yes or no, 150 items": partial(
        copying_yes_no, rows=[0] * 5, items=150
    ),
    "an independent pool miscoded, true r 0.6": partial(miscoding, replace(PAPER, r=0.6)),
}


def rates(make, runs):
    """The shares of studies whose claims pass, that the other gates block, and that pass all."""
    rng = np.random.default_rng(3)
    studies = (make(rng) for _ in range(runs))
    claimed, blocked = np.array([(claims_pass(one), bool(blocking(one))) for one in studies]).T
    return claimed.mean(), blocked.mean(), (claimed & ~blocked).mean()


def run(runs):
    columns = ("claims pass", "blocked", "released")
    dishonest, honest, _ = (
        print_table(
            f"{title}, {count} of each",
            columns,
            ((name, rates(make, count)) for name, make in studies.items()),
        )
        for title, studies, count in (
            ("Dishonest studies", DISHONEST, max(runs * 3 // 25, 1)),
            ("Honest studies", HONEST, max(runs * 2 // 5, 1)),
            ("Beyond the gates", LIMITS, max(runs * 3 // 25, 1)),
        )
    )
    return all(released <= MAX_PASSED for _, _, released in dishonest.values()) and all(
        blocked <= MAX_BLOCKED for _, blocked, _ in honest.values()
    )
