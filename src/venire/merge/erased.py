"""Keeps a rater who was erased in either copy out of a merge, and counts them as one person."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from venire._util.hashing import KEYED_PSEUDONYM
from venire._util.text import pluralize
from venire.annotation.assignments.rater_slots import SlotOwners
from venire.annotation.erasure.imports import without_raters
from venire.annotation.erasure.known import known_pseudonyms
from venire.annotation.erasure.raw_files import without_rater
from venire.annotation.erasure.stored import (
    WithdrawnRater,
    mark_erased,
    raters_in_imports,
    replace_ids,
)
from venire.annotation.erasure.traces import RaterTraces
from venire.merge.state import Conflict, MergeState
from venire.specs.spec import Spec
from venire.workspace.erased import ErasedIds, erased_but_known, salted
from venire.workspace.pseudonyms import (
    Person,
    keyed_pseudonyms,
    people_by_pseudonym,
    save_pseudonyms,
)
from venire.workspace.records.annotation import (
    AMBIGUOUS_IDS,
    ERASED,
    IMPORTS,
    OTHER_PSEUDONYMS,
    RAW_EXPORTS,
    ErasedRater,
    ImportRecord,
)
from venire.workspace.store import Workspace

Raters = Mapping[str, WithdrawnRater]  # by pseudonym


def merge_erased(state: MergeState, ids: Mapping[Person, str]) -> dict[str, WithdrawnRater]:
    """Erase them from the dry run of the other copy. Returns who each is here, by their pseudonym.

    Args:
        ids: The user's word on who is who.
    """
    ours, theirs = ErasedIds(state.ours), ErasedIds(state.theirs)
    if not (ours.records or theirs.records):
        return {}
    here = _raters(state.file.spec, state.ours)
    there = _raters(state.their_file.spec, state.theirs, raters_in_imports(state.theirs))
    rated = set(state.theirs.table("ratings")["rater"])
    listed, matches = people_by_pseudonym(state.theirs), {}
    for alias, who in there.items():
        names = [(who.pool, name) for name in (*sorted(who.ids), alias)]
        stated = next(filter(None, map(ids.get, names)), None)
        is_stored = bool(who.ids) or alias in rated
        match = _erased_here(state, ours, who, stated) if is_stored or stated else None
        erased_there = any(theirs(*name) for name in names)
        erased_email = not stated and any(ours(*name) for name in names if "@" in name[1])
        if not (match or erased_there or erased_email):
            continue
        if match and alias in rated and not (stated or erased_there) and _is_short(who.ids):
            what = f"Their rater '{min(who.ids)}' ({alias}) has the id of {match}, whom you erased."
            state.conflicts.append(Conflict(what, _ask_who(alias, match)))
        if is_stored or alias not in theirs.records:
            _leave_out(state, who, match, alias in listed)
        record = state.theirs.records(ERASED)[alias]
        match = match or _match(state, here, alias, record, stated)
        matches[alias] = here.get(match) or WithdrawnRater(who.pool, match, frozenset())
        # Who they are was settled by the user's word, or when this erasure first came.
        is_settled = stated or record.salt in {one.salt for one in ours.records.values()}
        _record(state, matches[alias], who, record, here if is_settled else {})
        if alias in listed and match not in people_by_pseudonym(state.ours):
            save_pseudonyms(state.ours, {(who.pool, match): match})
    return matches


def accounts_here(state: MergeState, erased: Raters) -> dict[Person, str]:
    """Their pseudonym owns their slot where they were erased, and their id where they were not."""
    owners = set(SlotOwners.load(state.ours).values())
    return {
        (who.pool, alias): min(who.ids & owners or who.ids or {who.pseudonym})
        for alias, who in erased.items()
    }


def still_stored(merged: Workspace) -> list[str]:
    """A note on each rater whom only another copy has erased."""
    rated = merged.records(ERASED).keys() & set(merged.table("ratings")["rater"])
    return [
        f"{alias} was erased in another copy, but is still stored here. Their answers do not "
        f"count; to delete them, run `venire annotate erase` on {alias}."
        for alias in sorted({*erased_but_known(merged), *rated})
    ]


def _raters(spec: Spec, workspace: Workspace, others: Iterable[Person] = ()) -> Raters:
    ids = defaultdict(set)
    for (pool, who), alias in sorted(known_pseudonyms(spec, workspace, others).items()):
        ids[pool, alias].add(who)
    return {
        alias: WithdrawnRater(pool, alias, frozenset(own - {alias}))
        for (pool, alias), own in ids.items()
    }


def _erased_here(
    state: MergeState, erased: ErasedIds, who: WithdrawnRater, stated: str | None
) -> str | None:
    """Our pseudonym for a rater of theirs, if we have erased them."""
    names = [stated] if stated else sorted(who.ids)
    # A counter proves nothing about a rater who has an id.
    if not stated and (KEYED_PSEUDONYM.fullmatch(who.pseudonym) or not who.ids):
        names.append(state.ours.record(OTHER_PSEUDONYMS, who.pseudonym) or who.pseudonym)
    match = next(filter(None, (erased.pseudonym(who.pool, name) for name in names)), None)
    # An id that has stood for two people waits for the user's word, which `merge_people` asks for.
    return match if stated or not (match and _ambiguous(state, who.ids)) else None


def _ambiguous(state: MergeState, ids: Iterable[str]) -> bool:
    copies = (state.ours, state.theirs)
    return any(one.record(AMBIGUOUS_IDS, who) for who in ids for one in copies)


def _is_short(ids: Collection[str]) -> bool:
    """Such an id may be two people's, and a withdrawal cannot be undone by a later merge."""
    return bool(ids) and not any("@" in who for who in ids)


def _ask_who(theirs: str, ours: str) -> str:
    return f"Pass --rater {theirs}={ours} if they are one person, or --rater {theirs}=NEW_ID."


def _leave_out(state: MergeState, who: WithdrawnRater, match: str | None, took_part: bool) -> None:
    """Unlike `annotate erase`, this touches no file: the other copy is only read."""
    ratings = state.theirs.table("ratings")
    own = ratings[ratings["rater"].eq(who.pseudonym)]
    _leave_out_of_files(state, who.traces(own))
    state.theirs.save_table("ratings", ratings.drop(own.index).reset_index(drop=True))
    mark_erased(state.theirs, who, len(own), took_part and not match)
    replace_ids(state.theirs, who)
    if match:
        mark_erased(state.ours, WithdrawnRater(who.pool, match, frozenset()), 0, took_part)
    state.notes.append(
        f"{match or who.pseudonym} was erased, so the merge leaves out what the other copy still "
        f"holds of them, including {pluralize(len(own), 'rating')}. Erase them there too."
    )


def _leave_out_of_files(state: MergeState, traces: RaterTraces) -> None:
    """Of the imported files and pulled exports that the merge would copy."""
    theirs = state.theirs
    for key, record in theirs.records(IMPORTS).items():
        if not state.ours.record(IMPORTS, key):
            files = {name: theirs.get(one) for name, one in record.files.items()}
            kept = without_raters(files, record, [traces])
            hashes = {name: theirs.put(data) for name, data in kept.items()}
            theirs.put_records(IMPORTS, {key: replace(record, files=hashes)})
    for old, export in theirs.records(RAW_EXPORTS).items():
        if not state.ours.record(RAW_EXPORTS, old):
            data = without_rater(theirs.get(old), "", traces, ImportRecord({}))
            theirs.delete_records(RAW_EXPORTS, [old])
            theirs.put_records(RAW_EXPORTS, {} if data is None else {theirs.put(data): export})


def _match(
    state: MergeState, here: Raters, alias: str, record: ErasedRater, stated: str | None
) -> str:
    """Our pseudonym for a rater whom the other copy has erased."""
    pool, erased = record.pool, state.ours.records(ERASED)
    raters = [who for who in here.values() if who.pool == pool]
    if stated:
        named = (who.pseudonym for who in raters if stated in (who.pseudonym, *who.ids))
        return next(named, None) or _new_pseudonym(state, pool, stated)
    for ours, one in erased.items():
        if one.salt == record.salt:  # the same erasure, which an earlier merge or the copy brought
            return ours
    for who in raters:
        if same := [one for one in who.ids if salted(record.salt, one) in record.digests]:
            has_rated = state.ours.table("ratings")["rater"].eq(who.pseudonym).any()
            is_doubtful = _ambiguous(state, same) or (has_rated and _is_short(same))
            if is_doubtful and alias in people_by_pseudonym(state.theirs):
                what = f"Their erased rater {alias} had the id of your '{min(same)}'."
                state.conflicts.append(Conflict(what, _ask_who(alias, who.pseudonym)))
            return who.pseudonym
    if earlier := state.ours.record(OTHER_PSEUDONYMS, alias):
        return earlier
    if alias not in here or alias in erased or KEYED_PSEUDONYM.fullmatch(alias):
        return alias
    if not (record.digests and here[alias].ids):
        what = f"Both copies have a rater {alias}, whom they erased, and one has no id for them."
        state.conflicts.append(Conflict(what, _ask_who(alias, alias)))
    return _new_pseudonym(state, pool, record.salt)


def _new_pseudonym(state: MergeState, pool: str, name: str) -> str:
    return keyed_pseudonyms(state.ours, [(pool, name)])[pool, name]


def _record(
    state: MergeState,
    here: WithdrawnRater,
    there: WithdrawnRater,
    theirs: ErasedRater,
    spared: Raters,
) -> None:
    """Keep their erasure under our pseudonym. It must not know the id of another of `spared`."""
    known = state.ours.record(ERASED, here.pseudonym) or theirs
    digests = {*known.digests, *(salted(known.salt, one) for one in here.ids | there.ids)}
    digests.update(theirs.digests if theirs.salt == known.salt else ())
    others = (who for who in spared.values() if who.pool == here.pool and who != here)
    digests -= {salted(known.salt, one) for who in others for one in who.ids}
    record = replace(known, digests=sorted(digests), ratings=max(known.ratings, theirs.ratings))
    state.ours.put_records(ERASED, {here.pseudonym: record})
