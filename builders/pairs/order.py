"""The order in which concepts are drawn, and which variant of each is drawn first."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from venire._util.hashing import seed_from
from venire.specs.pairs import Concept, Pairs
from venire.workspace.records.building import FIRST_VARIANTS
from venire.workspace.store import Workspace


def interleave_categories(concepts: Sequence[Concept]) -> list[Concept]:
    """One of each category in turn, so that the first few are a stratified sample."""
    turns = zip_longest(*_by_category(concepts))
    return [concept for concept in chain.from_iterable(turns) if concept]


def recorded_firsts(pairs: Pairs, workspace: Workspace) -> dict[str, str]:
    """By concept, the variant that is drawn from text, and then edited into the others."""
    recorded = workspace.records(FIRST_VARIANTS)
    return {c.id: recorded[c.id] for c in pairs.concepts if recorded.get(c.id) in pairs.variants}


def assign_firsts(
    pairs: Pairs, concepts: Sequence[Concept], workspace: Workspace
) -> dict[str, str]:
    """Record each concept's first variant, counterbalanced in each category and overall."""
    firsts = recorded_firsts(pairs, workspace)
    overall = Counter(firsts.values())
    within = Counter((c.category, firsts[c.id]) for c in pairs.concepts if c.id in firsts)
    new = {}
    for category in _by_category([concept for concept in concepts if concept.id not in firsts]):
        # Shuffled, since an author may well list concepts in a pattern.
        for concept in sorted(category, key=lambda concept: seed_from(concept.id)):
            *_, first = min(
                (within[concept.category, v], overall[v], seed_from(concept.id, v), v)
                for v in pairs.variants
            )
            new[concept.id] = first
            overall[first] += 1
            within[concept.category, first] += 1
    workspace.put_records(FIRST_VARIANTS, new)
    return firsts | new


def _by_category(concepts: Sequence[Concept]) -> list[list[Concept]]:
    groups: dict[str | None, list[Concept]] = {}
    for concept in concepts:
        groups.setdefault(concept.category, []).append(concept)
    return list(groups.values())
