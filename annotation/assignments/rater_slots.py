"""Which account sits where, with a roster or without."""

import json
from collections import Counter
from collections.abc import Collection, Mapping

from venire._util.errors import InputError
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import identity
from venire.workspace.records.annotation import SLOT_OWNERS, RaterSlot
from venire.workspace.store import Workspace

Owners = dict[RaterSlot, str | None]


def seat_owners(workspace: Workspace) -> Owners:
    records = workspace.records(SLOT_OWNERS).items()
    return dict(sorted((RaterSlot(*json.loads(key)), owner) for key, owner in records))


def record_owners(workspace: Workspace, owners: Owners) -> None:
    workspace.put_records(SLOT_OWNERS, {json.dumps(seat): owner for seat, owner in owners.items()})


def roster(spec: Spec, pool: str) -> list[str]:
    return [identity(member) for member in spec.pools[pool].members]


def fill_seats(spec: Spec, pool: str, owners: Owners, excluded: Collection[str]) -> list[RaterSlot]:
    """The seats that get tasks now. Any that the pool lacks are added to `owners`."""

    def seats() -> list[RaterSlot]:
        return [seat for seat in owners if seat.pool == pool]

    if members := roster(spec, pool):
        for member in members:
            if member not in map(owners.get, seats()):
                free = (seat for seat in seats() if owners[seat] is None)
                owners[next(free, RaterSlot(pool, len(seats()) + 1))] = member
        return [seat for seat in seats() if owners[seat] in set(members).difference(excluded)]

    size = spec.pools[pool].raters
    if size is None:
        fix = "Give it `raters: 5`, or list its `members`."
        raise InputError(f"The pool '{pool}' does not say how many people rate.", fix=fix)
    while len(usable := [seat for seat in seats() if owners[seat] not in excluded]) < size:
        owners[RaterSlot(pool, len(seats()) + 1)] = None
    return sorted(sorted(usable, key=lambda seat: owners[seat] is None)[:size])


def claim_seats(spec: Spec, owners: Owners, rated: Mapping[tuple[RaterSlot, str], int]) -> None:
    """Give each free seat to the account that has `rated` most of its tasks.

    An account has one seat. It keeps it, unless it has rated more of a free one: its first
    visit was then a wrong turn.
    """
    listed = {(pool, member) for pool in spec.pools for member in roster(spec, pool)}
    named = {member for _, member in listed}
    claims = [
        (seat, account)
        for (seat, account), _ in Counter(dict(sorted(rated.items()))).most_common()
        if (seat.pool, account) in listed or not (account in named or roster(spec, seat.pool))
    ]
    while True:
        held = {account: seat for seat, account in owners.items() if account}
        for seat, account in claims:
            old = held.get(account)
            settled = old and rated.get((old, account), 0) >= rated[seat, account]
            if not owners.get(seat) and not settled:
                owners |= {old or seat: None, seat: account}
                break
        else:
            return
