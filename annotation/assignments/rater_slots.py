"""Which account has which rater slot, in pools with and without `members`."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from typing import Self

from venire._util.errors import InputError
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import Person, normalize_rater_id
from venire.workspace.records.annotation import ANSWERED_TASKS, SLOT_OWNERS, TASKS, RaterSlot
from venire.workspace.store import Workspace


def listed_members(spec: Spec) -> set[Person]:
    pools = spec.pools.items()
    return {(name, normalize_rater_id(who)) for name, pool in pools for who in pool.members}


def accounts_by_slot(workspace: Workspace) -> Counter[tuple[RaterSlot, str]]:
    """How many tasks each account has ever rated in each slot."""
    tasks, answered = workspace.records(TASKS), workspace.records(ANSWERED_TASKS)
    return Counter((tasks[key].slot, who) for key in answered for who in answered[key])


class SlotOwners(dict[RaterSlot, str | None]):
    """The account that has each slot, or None while the slot is free."""

    @classmethod
    def load(cls, workspace: Workspace) -> Self:
        records = workspace.records(SLOT_OWNERS).items()
        return cls(sorted((RaterSlot(*json.loads(key)), owner) for key, owner in records))

    def save(self, workspace: Workspace) -> None:
        workspace.put_records(SLOT_OWNERS, {json.dumps(slot): who for slot, who in self.items()})

    def changes(
        self, spec: Spec, pool: str, excluded: Collection[Person]
    ) -> tuple[dict[RaterSlot, str], list[str]]:
        """The owners who are no longer members, and the members who have no slot yet."""
        members = list(map(normalize_rater_id, spec.pools[pool].members))
        accounted = [*members, *map(normalize_rater_id, spec.pools[pool].renamed)]
        own = {s: who for s, who in self.items() if s.pool == pool and who and members}
        left = {
            s: who for s, who in own.items() if who not in accounted and (pool, who) not in excluded
        }
        return left, [w for w in members if w not in own.values() and (pool, w) not in excluded]

    def hand_over(
        self,
        spec: Spec,
        pool: str,
        rated: Mapping[tuple[RaterSlot, str], int],
        excluded: Collection[Person],
    ) -> None:
        """A new member takes the slot, and so the link, of one who left before rating anything.

        That is what correcting an email looks like.
        """
        left, joined = self.changes(spec, pool, excluded)
        active = {who for _, who in rated}

        def fit(pair: tuple[RaterSlot, str]) -> tuple[int, float]:
            return rated.get(pair, 0), SequenceMatcher(None, left[pair[0]], pair[1]).ratio()

        pairs = [(slot, who) for slot in left if left[slot] not in active for who in joined]
        for slot, who in sorted(pairs, key=fit, reverse=True):
            if self[slot] == left[slot] and who in joined:
                self[slot] = who
                joined.remove(who)

    def fill(self, spec: Spec, pool: str, excluded: Collection[Person]) -> list[RaterSlot]:
        """The slots that get tasks now. Any that the pool lacks are added."""

        def slots() -> list[RaterSlot]:
            return [slot for slot in self if slot.pool == pool]

        if members := list(map(normalize_rater_id, spec.pools[pool].members)):
            for member in members:
                if member not in map(self.get, slots()) and (pool, member) not in excluded:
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
