"""Which account has which rater slot, in pools with and without `members`."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Self

from venire._util.errors import InputError
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import Person, normalize_rater_id
from venire.workspace.records.annotation import SLOT_OWNERS, RaterSlot
from venire.workspace.store import Workspace


def listed_members(spec: Spec) -> set[Person]:
    pools = spec.pools.items()
    return {(name, normalize_rater_id(who)) for name, pool in pools for who in pool.members}


class SlotOwners(dict[RaterSlot, str | None]):
    """The account that has each slot, or None while the slot is free."""

    @classmethod
    def load(cls, workspace: Workspace) -> Self:
        records = workspace.records(SLOT_OWNERS).items()
        return cls(sorted((RaterSlot(*json.loads(key)), owner) for key, owner in records))

    def save(self, workspace: Workspace) -> None:
        workspace.put_records(SLOT_OWNERS, {json.dumps(slot): who for slot, who in self.items()})

    def fill(self, spec: Spec, pool: str, excluded: Collection[Person]) -> list[RaterSlot]:
        """The slots that get tasks now. Any that the pool lacks are added."""

        def slots() -> list[RaterSlot]:
            return [slot for slot in self if slot.pool == pool]

        if members := list(map(normalize_rater_id, spec.pools[pool].members)):
            for member in members:
                if member not in map(self.get, slots()):
                    free = (slot for slot in slots() if self[slot] is None)
                    self[next(free, RaterSlot(pool, len(slots()) + 1))] = member
            return [s for s in slots() if self[s] in members and (pool, self[s]) not in excluded]

        size = spec.pools[pool].raters
        if size is None:
            fix = "Give it `raters: 5`, or list its `members`."
            raise InputError(f"The pool '{pool}' does not say how many people rate.", fix=fix)
        while len(usable := [s for s in slots() if (pool, self[s]) not in excluded]) < size:
            self[RaterSlot(pool, len(slots()) + 1)] = None
        return sorted(sorted(usable, key=lambda slot: self[slot] is None)[:size])

    def claim(self, spec: Spec, rated: Mapping[tuple[RaterSlot, str], int]) -> None:
        """Give each free slot to the account that has `rated` most of its tasks.

        An account has one slot. It keeps it, unless it has rated more of a free one: it then
        opened the wrong link at first.
        """
        listed = listed_members(spec)
        named = {member for _, member in listed}
        claims = [
            (slot, who)
            for (slot, who), _ in Counter(dict(sorted(rated.items()))).most_common()
            if slot.number and slot.pool in spec.pools  # a crowd's batch has no owner
            if (slot.pool, who) in listed or not (who in named or spec.pools[slot.pool].members)
        ]
        while True:
            held = {who: slot for slot, who in self.items() if who}
            for slot, who in claims:
                old = held.get(who)
                settled = old and rated.get((old, who), 0) >= rated[slot, who]
                if not self.get(slot) and not settled:
                    self.update({old or slot: None, slot: who})
                    break
            else:
                return
