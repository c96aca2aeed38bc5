"""Which account has which rater slot, in pools with and without `members`."""

import json
from collections import Counter
from collections.abc import Collection, Mapping

from venire._util.errors import InputError
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import Person, normalize_rater_id
from venire.workspace.records.annotation import SLOT_OWNERS, RaterSlot
from venire.workspace.store import Workspace

Owners = dict[RaterSlot, str | None]


def slot_owners(workspace: Workspace) -> Owners:
    records = workspace.records(SLOT_OWNERS).items()
    return dict(sorted((RaterSlot(*json.loads(key)), owner) for key, owner in records))


def record_owners(workspace: Workspace, owners: Owners) -> None:
    workspace.put_records(SLOT_OWNERS, {json.dumps(slot): owner for slot, owner in owners.items()})


def listed_members(spec: Spec) -> set[Person]:
    return {
        (name, normalize_rater_id(who)) for name, pool in spec.pools.items() for who in pool.members
    }


def fill_slots(spec: Spec, pool: str, owners: Owners, excluded: Collection[str]) -> list[RaterSlot]:
    """The slots that get tasks now. Any that the pool lacks are added to `owners`."""

    def slots() -> list[RaterSlot]:
        return [slot for slot in owners if slot.pool == pool]

    if members := list(map(normalize_rater_id, spec.pools[pool].members)):
        for member in members:
            if member not in map(owners.get, slots()):
                free = (slot for slot in slots() if owners[slot] is None)
                owners[next(free, RaterSlot(pool, len(slots()) + 1))] = member
        return [slot for slot in slots() if owners[slot] in set(members).difference(excluded)]

    size = spec.pools[pool].raters
    if size is None:
        fix = "Give it `raters: 5`, or list its `members`."
        raise InputError(f"The pool '{pool}' does not say how many people rate.", fix=fix)
    while len(usable := [slot for slot in slots() if owners[slot] not in excluded]) < size:
        owners[RaterSlot(pool, len(slots()) + 1)] = None
    return sorted(sorted(usable, key=lambda slot: owners[slot] is None)[:size])


def claim_slots(spec: Spec, owners: Owners, rated: Mapping[tuple[RaterSlot, str], int]) -> None:
    """Give each free slot to the account that has `rated` most of its tasks.

    An account has one slot. It keeps it, unless it has rated more of a free one: it then opened
    the wrong link at first.
    """
    listed = listed_members(spec)
    named = {member for _, member in listed}
    claims = [
        (slot, account)
        for (slot, account), _ in Counter(dict(sorted(rated.items()))).most_common()
        if (slot.pool, account) in listed or not (account in named or spec.pools[slot.pool].members)
    ]
    while True:
        held = {account: slot for slot, account in owners.items() if account}
        for slot, account in claims:
            old = held.get(account)
            settled = old and rated.get((old, account), 0) >= rated[slot, account]
            if not owners.get(slot) and not settled:
                owners |= {old or slot: None, slot: account}
                break
        else:
            return
