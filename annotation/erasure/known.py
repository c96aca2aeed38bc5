"""Everyone whom a study's spec or ledger names, also those who have not rated."""

import json
from collections.abc import Iterable

from venire.annotation.assignments.rater_slots import SlotOwners, accounts_by_slot, listed_members
from venire.annotation.assignments.renames import corrected_ids
from venire.specs.spec import Spec
from venire.workspace.dry_run import dry_run_of
from venire.workspace.erased import ErasedIds
from venire.workspace.pseudonyms import Person, keyed_pseudonyms, pseudonyms
from venire.workspace.records.annotation import BACKGROUND, CONSENTS, CORRECTED_IDS
from venire.workspace.store import Workspace


def known_pseudonyms(
    spec: Spec, workspace: Workspace, others: Iterable[Person] = ()
) -> dict[Person, str]:
    """Whoever has not rated gets the one that they would have, or had when they were erased."""
    stored, corrected, erased = pseudonyms(workspace), corrected_ids(spec), ErasedIds(workspace)
    for key, new in workspace.records(CORRECTED_IDS).items():
        corrected.setdefault(tuple(json.loads(key)), new)
    people: set[Person] = {*listed_members(spec), *corrected, *others}
    people |= {(slot.pool, who) for slot, who in SlotOwners.load(workspace).items() if who}
    people |= {(slot.pool, who) for slot, who in accounts_by_slot(workspace)}
    people |= set(people_in([*workspace.records(CONSENTS), *workspace.records(BACKGROUND)]))
    people |= {(one.pool, alias) for alias, one in erased.records.items()}
    with dry_run_of(workspace) as scratch:
        aliases = keyed_pseudonyms(scratch, people)
    aliases |= {one: alias for one in people if (alias := erased.pseudonym(*one))} | stored
    # Both spellings of a corrected id are one rater.
    for (pool, old), new in corrected.items():
        rated_as = (pool, old) if (pool, old) in stored else (pool, new)
        aliases[pool, old] = aliases[pool, new] = aliases.get(rated_as, aliases[pool, old])
    return aliases


def people_in(keys: Iterable[str]) -> list[Person]:
    """Of records whose keys start with a pool and an id."""
    return [(pool, who) for pool, who, *_ in map(json.loads, keys)]
