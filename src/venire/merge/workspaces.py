"""Merges one workspace into another: all of it in memory first, and then in one transaction."""

from collections.abc import Mapping
from dataclasses import replace

from venire._util.progress import progress
from venire._util.text import join_words, pluralize
from venire.builders.pairs.renames import apply_renames, pending_renames
from venire.merge.answers import Side
from venire.merge.assignments import merge_assignments
from venire.merge.calls import first_key, merge_calls
from venire.merge.erased import accounts_here, merge_erased, still_stored
from venire.merge.images import call_keys, choose_images, image_uses, merge_attempts
from venire.merge.people import merge_people, stated_ids
from venire.merge.recovery import recover_answers
from venire.merge.state import Conflict, MergeResult, MergeState
from venire.merge.tables import merge_tables
from venire.specs.loader import SpecFile
from venire.workspace.call_ledger import CallLedger
from venire.workspace.dry_run import dry_run_of
from venire.workspace.file_refs import referenced_files, required_files
from venire.workspace.pseudonyms import people_by_pseudonym
from venire.workspace.records import annotation, building, calls, tables
from venire.workspace.records.kind import RecordKind
from venire.workspace.records.versions import VERSIONS
from venire.workspace.store import Workspace
from venire.workspace.unrecorded import PAY_AGAIN, unrecorded_files

# Of every other kind of record, a merge takes the keys that it lacks.
_NOT_COPIED = {
    # They describe one copy alone.
    tables.TABLES.name,
    tables.JOURNAL.name,
    tables.SPARE_FILES.name,
    building.BUILT_SPEC.kind.name,
    annotation.SERVER_URL.kind.name,
    # A step of the merge has rules for them.
    annotation.PSEUDONYMS.name,
    annotation.OTHER_PSEUDONYMS.name,
    annotation.WITHDRAWALS.name,
    annotation.ERASED.name,
    annotation.SLOT_OWNERS.name,
    annotation.PROJECTS.name,
    annotation.MATCHED_BY_ID.name,
    calls.CALLS.name,
}


def merge_workspaces(
    file: SpecFile,
    workspace: Workspace,
    their_file: SpecFile,
    their_workspace: Workspace,
    prefer: Side | None,
    raters: Mapping[str, str],
) -> MergeResult:
    """Nothing changes if there is a conflict, or if `workspace` is open only for reading."""
    with dry_run_of(their_workspace) as theirs, dry_run_of(workspace, theirs) as ours:
        for one in (ours, theirs):
            recover_answers(one)
            apply_renames(file.spec, pending_renames(file, one), one)
        result = _merge(MergeState(file, their_file, ours, theirs, prefer), raters)
        if result.conflicts or not workspace.writing:
            return result
        _copy_files(ours, workspace)
        workspace.copy_ledger(ours)
    return replace(result, merged=True)


def _merge(state: MergeState, raters: Mapping[str, str]) -> MergeResult:
    ours, theirs = state.ours, state.theirs
    before, ledger, uses = _contents(ours), CallLedger(ours, None), image_uses(ours)
    _check_unrecorded(state)
    state.add_missing(annotation.OPAQUE_ID_KEY.kind)
    state.add_missing(VERSIONS)
    ids = stated_ids(state, raters)
    erased = merge_erased(state, ids)
    left = {person for alias, person in people_by_pseudonym(theirs).items() if alias not in erased}
    ids = {person: ours_ for person, ours_ in ids.items() if person in left}
    ids |= merge_assignments(state, ids | accounts_here(state, erased))
    settled = {alias: who.pseudonym for alias, who in erased.items()}
    rows = merge_tables(state, merge_people(state, ids, settled))
    their_concepts = choose_images(state, uses)
    merge_calls(state, call_keys(theirs, their_concepts))
    merge_attempts(state, their_concepts, ledger.reply_files())
    for name in set(theirs.kind_names()) - _NOT_COPIED:
        state.add_missing(RecordKind(name, object))

    added = {name: len(now - before[name]) for name, now in _contents(ours).items()}
    spent = CallLedger(ours, None).spent_usd
    notes = (*state.notes, *_spec_differences(state), *still_stored(ours))
    return MergeResult(
        False, added | rows, spent - ledger.spent_usd, spent, tuple(state.conflicts), notes
    )


def _check_unrecorded(state: MergeState) -> None:
    if replies := unrecorded_files(state.theirs).replies:
        paid = pluralize(len(replies), "paid reply", "paid replies")
        what = (
            f"The other copy holds {paid} that its ledger does not know, so its spend is too low."
        )
        state.conflicts.append(Conflict(what, f"In that copy: {PAY_AGAIN}"))


def _contents(workspace: Workspace) -> dict[str, set[str]]:
    attempts = (one for found in workspace.records(building.ATTEMPTS).values() for one in found)
    images = {stored.image for stored in workspace.records(building.ITEM_IMAGES).values()}
    replies = CallLedger(workspace, None).reply_files()
    return {
        "images": images.union(*(attempt.pixels for attempt in attempts)),
        "replies": {first_key(key) + reply for key, reply in replies.items()},
        "tasks": set(workspace.records(annotation.TASKS)),
        "raters": set(people_by_pseudonym(workspace)),
        "withdrawals": set(workspace.records(annotation.WITHDRAWALS)),
    }


def _spec_differences(state: MergeState) -> list[str]:
    ours, theirs = (file.spec.model_dump() for file in (state.file, state.their_file))
    if not (keys := [f"`{key}`" for key in ours if ours[key] != theirs[key]]):
        return []
    note = (
        f"Their spec differs from yours in {join_words(keys)}, and a merge never edits a spec. "
        "Copy over what you want, with any file that it names, such as a review: their work on it "
        "is here, and nothing is paid for again."
    )
    if {"`pools`", "`exclude`"} & set(keys) and state.ours.records(annotation.ERASED):
        note += " Copy no erased rater's id."
    return [note]


def _copy_files(merged: Workspace, workspace: Workspace) -> None:
    """A required file that is damaged or missing in the other study stops the merge."""
    required = required_files(merged).keys() - required_files(workspace).keys()
    absent = (name for name in referenced_files(merged, ()) if not workspace.size(name))
    new = sorted(name for name in absent if name in required or merged.size(name))
    if new:
        workspace.journal.announce(new)
    with progress("Copying files", len(new)) as advance:
        for name in new:
            workspace.put(merged.get(name))
            advance()
