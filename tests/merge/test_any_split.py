"""Work that is split between two copies and merged is the work of one study.

VENIRE_SPLITS=100 tries a hundred sequences.
"""

import os
from dataclasses import dataclass
from random import Random

import pandas as pd
import pytest

from tests.support.fake_servers.chat import PRICE
from tests.support.files import files_of
from tests.support.judging import judge
from tests.support.studies.generated import GeneratedStudy
from venire._util.hashing import seed_from
from venire.publish.statistics import as_stated
from venire.tables.judgments import REQUEST_KEY
from venire.validation.agreement.of_study import study_agreement

pytestmark = pytest.mark.slow

SEQUENCES = int(os.environ.get("VENIRE_SPLITS", "6"))
CONCEPTS, PEOPLE, POOLS = 6, 4, ("us", "cn")


@dataclass(frozen=True)
class Step:
    """A build, an import or a judge run, on a spec with these concepts."""

    action: str
    concepts: frozenset[int]
    seed: int


class Coauthor(GeneratedStudy):
    def __init__(self, folder):
        super().__init__(folder, CONCEPTS)
        self.all_concepts = [
            one | {"prompt": {"en": f"Is {one['id']} good?"}} for one in self.concepts
        ]
        self.edit(pools={pool: {"language": "en"} for pool in POOLS})

    def build_concepts(self, numbers):
        self.concepts[:] = [self.all_concepts[number] for number in sorted(numbers)]
        return self.build()

    def take(self, step, fake_chat):
        self.build_concepts(step.concepts)
        if step.action == "import":
            self.annotate.import_ratings(ratings_of(step))
        elif step.action == "judge":
            # The fake server has one model, so each run asks it at a temperature of its own.
            options = {"name": f"judge{step.seed}", "temperature": step.seed / 100}
            judge(self, fake_chat, price=PRICE, budget_usd=100, **options)

    def outcome(self):
        study = self.assembled()
        judgments = self.table("judgments").fillna({"text": "", "order": ""})
        return {
            "ratings": self.counted_ratings(),
            "statuses": study.tables["ratings"]["status"].value_counts().to_dict(),
            "statistics": as_stated(study_agreement(study), study),
            "judgments": judgments.set_index(REQUEST_KEY)["value"].to_dict(),
            "spent": round(self.spent(), 9),
        }


def ratings_of(step):
    """Some people of one pool, on some of the items. Anyone may rate for both co-authors."""
    rng = Random(step.seed)
    pool, concepts = rng.choice(POOLS), sorted(step.concepts)
    rows = [
        (
            item,
            f"p{n}@{pool}.example.org",
            pool,
            1 + seed_from(pool, item) % 3 + seed_from(n, item) % 3,
        )
        for n in rng.sample(range(PEOPLE), rng.randint(2, PEOPLE))
        for concept in rng.sample(concepts, max(1, len(concepts) - 1))
        for item in (f"c{concept}-us", f"c{concept}-cn")
    ]
    return pd.DataFrame(rows, columns=["item", "rater", "pool", "value"]).assign(question="fit")


def random_work(rng):
    """The steps before the study is copied, and then each with the copy that takes it."""
    unbuilt, numbers = rng.sample(range(CONCEPTS), CONCEPTS), iter(rng.sample(range(1, 100), 20))

    def step(concepts):
        action = rng.choice(["build", "import", "import", "judge"]) if concepts else "build"
        if action == "build" and unbuilt:
            concepts |= {unbuilt.pop() for _ in range(min(2, len(unbuilt)))}
        return Step(action, frozenset(concepts), next(numbers))

    built = set()
    shared = [step(built) for _ in range(rng.randint(0, 3))]
    own = [set(built), set(built)]
    sides = [0, 1, *(rng.randrange(2) for _ in range(6))]
    return shared, [(side, step(own[side])) for side in sides]


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_merging_either_way_gives_what_one_study_would_have(tmp_path, gemini, fake_chat, seed):
    fake_chat.respond = lambda request: str(1 + seed_from(request.text) % 5)
    shared, apart = random_work(Random(seed))
    first = Coauthor(tmp_path / "first")
    for step in shared:
        first.take(step, fake_chat)
    copies = [first, first.copy(tmp_path / "second")]
    for side, step in apart:
        copies[side].take(step, fake_chat)
    billed = gemini.billed_usd + fake_chat.billed_usd

    alone, steps = Coauthor(tmp_path / "alone"), [*shared, *(step for _, step in apart)]
    for step in steps:
        alone.take(step, fake_chat)
    everything = frozenset().union(*(step.concepts for step in steps))
    alone.build_concepts(everything)
    expected = alone.outcome()
    assert expected["spent"] == pytest.approx(billed)

    for side, (ours, theirs) in enumerate([copies, copies[::-1]]):
        merged, untouched = ours.copy(tmp_path / f"merged{side}"), files_of(theirs.folder)
        assert merged.merge(theirs.folder).merged
        assert merged.build_concepts(everything).calls == 0
        assert merged.outcome() == expected
        assert not any(merged.merge(theirs.folder).added.values())
        assert merged.outcome() == expected
        assert merged.verify().passed
        assert files_of(theirs.folder) == untouched
