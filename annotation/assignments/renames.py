"""Members whose id the spec corrects. They keep their slot, their pseudonym and their answers."""

import json

from venire._util.errors import InputError
from venire.annotation.assignments.rater_slots import SlotOwners
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import Person, normalize_rater_id, pseudonyms, save_pseudonyms
from venire.workspace.records.annotation import (
    ANSWERED_TASKS,
    BACKGROUND,
    CONSENTS,
    CORRECTED_IDS,
    PSEUDONYMS,
    TASKS,
)
from venire.workspace.store import Workspace


def corrected_ids(spec: Spec) -> dict[Person, str]:
    return {
        (name, normalize_rater_id(old)): normalize_rater_id(new)
        for name, pool in spec.pools.items()
        for old, new in pool.renamed.items()
        if new
    }


def apply_corrected_ids(spec: Spec, workspace: Workspace) -> None:
    """Doing it twice changes nothing."""
    for (pool, old), new in corrected_ids(spec).items():
        known, owners = pseudonyms(workspace), SlotOwners.load(workspace)
        slots = {who: slot for slot, who in owners.items() if slot.pool == pool}
        if (pool, old) not in known and old not in slots:
            continue
        if len({known[pool, who] for who in (old, new) if (pool, who) in known}) > 1:
            raise InputError(
                f"Both '{old}' and '{new}' have ratings, so one cannot be renamed to the other.",
                f"pools.{pool}.renamed",
                "Drop that entry. If they are one person, exclude one of the two.",
            )
        with workspace.transaction():
            if old in slots:
                owners |= {slots.get(new, slots[old]): None, slots[old]: new}
                owners.save(workspace)
            if alias := known.get((pool, old)):
                save_pseudonyms(workspace, {(pool, new): alias})
            keys = [json.dumps((pool, who)) for who in (old, new)]
            if answers := workspace.record(BACKGROUND, keys[0]):
                workspace.put_records(BACKGROUND, {keys[1]: answers})
            for key, consent in workspace.records(CONSENTS).items():
                if (about := json.loads(key))[:2] == [pool, old]:
                    workspace.put_records(CONSENTS, {json.dumps([pool, new, about[2]]): consent})
                    workspace.delete_records(CONSENTS, [key])
            workspace.put_records(CORRECTED_IDS, {keys[0]: new})
            workspace.delete_records(BACKGROUND, keys[:1])
            workspace.delete_records(PSEUDONYMS, keys[:1])
            rename_account(workspace, (pool, old), new)


def rename_account(workspace: Workspace, person: Person, new: str) -> None:
    """In the record of who answered each task."""
    (pool, old), tasks = person, workspace.records(TASKS)
    renamed = {
        task: sorted({*accounts, new} - {old})
        for task, accounts in workspace.records(ANSWERED_TASKS).items()
        if old in accounts and (tasks[task].pool == pool or "@" in old)
    }
    workspace.put_records(ANSWERED_TASKS, renamed)
