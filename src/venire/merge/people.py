"""Matches the raters of two copies of a study by who they are, and never by a counter."""

from collections.abc import Mapping

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import KEYED_PSEUDONYM, fingerprint
from venire._util.text import abbreviate_list, pluralize
from venire.annotation.importing.authorization import is_numbered_account
from venire.merge.identity import repeated_people, same_people
from venire.merge.state import Conflict, MergeState
from venire.study.assemble import withdrawals
from venire.study.base_release import base_release_of
from venire.tables.items import RATING_KEY
from venire.workspace.erased import ERASED_NOTE, ErasedIds
from venire.workspace.pseudonyms import (
    Person,
    keyed_pseudonyms,
    normalize_rater_id,
    people_by_pseudonym,
    pseudonyms,
    save_pseudonyms,
)
from venire.workspace.records.annotation import (
    AMBIGUOUS_IDS,
    ERASED,
    MATCHED_BY_ID,
    OTHER_PSEUDONYMS,
    WITHDRAWALS,
)
from venire.workspace.records.tables import BASES
from venire.workspace.store import Workspace


def stated_ids(state: MergeState, raters: Mapping[str, str]) -> dict[Person, str]:
    """The user's word on the id that a rater of theirs has here. A pseudonym may name either."""
    ours = {alias: who for alias, (_, who) in people_by_pseudonym(state.ours).items()}
    theirs, ids = people_by_pseudonym(state.theirs), dict[Person, str]()
    for names in raters.items():
        their_name, our_name = map(normalize_rater_id, names)
        named = {alias: one for alias, one in theirs.items() if their_name in (alias, one[1])}
        if not named:
            known = sorted({*theirs, *(who for _, who in theirs.values())})
            what = f"The other study has no rater '{their_name}'."
            raise InputError(what, "--rater", did_you_mean(their_name, known))
        if len(named) > 1 and "@" not in their_name:
            what = f"Several pools of the other study have a rater '{their_name}'."
            raise InputError(what, "--rater", f"Use the pseudonym: {' or '.join(sorted(named))}.")
        ids |= dict.fromkeys(named.values(), ours.get(our_name, our_name))
    return ids


def merge_people(
    state: MergeState, ids: Mapping[Person, str], settled: Mapping[str, str]
) -> dict[str, str]:
    """Record their raters here. Returns the pseudonym that each has here, by their own.

    Args:
        settled: The same for the erased raters, who have no id to be matched by.
    """
    ours, erased = people_by_pseudonym(state.ours), ErasedIds(state.ours)
    theirs = {a: one for a, one in people_by_pseudonym(state.theirs).items() if a not in settled}
    known, nameless = pseudonyms(state.ours), _nameless(state.theirs)
    matches = _matches_without_id(state, ids, theirs)
    others = state.ours.records(OTHER_PSEUDONYMS)
    aliases = dict(settled)
    _undo_matches_by_id(state, ids)
    # Whoever keeps their id goes first, so that others can be joined to them.
    for alias, (pool, who) in sorted(theirs.items(), key=lambda one: one[1] in ids):
        person = (pool, ids.get((pool, who), who))
        if alias in matches and (alias in nameless or person not in known):
            aliases[alias] = matches[alias]
        elif person in known:
            aliases[alias] = known[person]
        elif alias in ours or alias in others or alias in erased.records:
            aliases[alias] = keyed_pseudonyms(state.ours, [person])[person]
        else:
            aliases[alias] = alias  # which a release of theirs may have shown already
        if alias not in nameless or aliases[alias] not in ours:
            # Files with the id that was given up must still find this rater, if it is free.
            is_free = (pool, who) not in known and not erased(pool, who)
            people = {(pool, who): aliases[alias]} if is_free else {}
            save_pseudonyms(state.ours, people | {person: aliases[alias]})
            known |= people | {person: aliases[alias]}
    _check_joined(state, aliases, theirs)
    _note_new_pseudonyms(state, aliases)
    _check_ambiguous_ids(state, ids, theirs)
    _check_repeats(state, ids, aliases, ours, theirs)
    _record_matches_by_id(state, ids, aliases, theirs)

    earlier = {old: aliases[new] for old, new in state.theirs.records(OTHER_PSEUDONYMS).items()}
    taken = people_by_pseudonym(state.ours)
    # A counter means somebody else in every other copy.
    keyed = (one for one in (earlier | aliases).items() if KEYED_PSEUDONYM.fullmatch(one[0]))
    state.ours.put_records(OTHER_PSEUDONYMS, {a: b for a, b in keyed if a not in taken} | others)
    _merge_withdrawals(state, aliases)
    return aliases


def _answer_keys(ratings: pd.DataFrame) -> list[str]:
    return [fingerprint(row)[:16] for row in ratings[RATING_KEY].to_numpy().tolist()]


def _undo_matches_by_id(state: MergeState, ids: Mapping[Person, str]) -> None:
    """Take out the answers that an earlier merge gave to our rater of the same id."""
    matched = state.ours.records(MATCHED_BY_ID)
    undone = [(pool, who) for (pool, who), new in ids.items() if who != new and who in matched]
    if not undone:
        return
    rows = state.ours.table("ratings")
    keys, moved = pd.Series(_answer_keys(rows), rows.index), pd.Series(False, rows.index)
    for pool, who in undone:
        moved |= keys.isin(matched[who]) & rows["pool"].eq(pool)
    state.ours.save_table("ratings", rows[~moved].reset_index(drop=True))
    # The same id may still be matched in another pool.
    left = {who: sorted(set(matched[who]) - set(keys[moved])) for _, who in undone}
    state.ours.delete_records(MATCHED_BY_ID, list(left))
    state.ours.put_records(MATCHED_BY_ID, {who: own for who, own in left.items() if own})
    if moved.any():
        count = pluralize(int(moved.sum()), "rating")
        state.notes.append(f"{count} from an earlier merge now belong to the rater that you named.")


def _check_joined(
    state: MergeState, aliases: Mapping[str, str], theirs: Mapping[str, Person]
) -> None:
    rows = state.theirs.table("ratings")
    rows = rows[rows["status"].eq("ok") & rows["role"].eq("normal") & ~rows["simulated"]]
    twice = rows.assign(rater=rows["rater"].map(aliases)).duplicated(RATING_KEY, keep=False)
    if names := sorted(theirs[alias][1] for alias in set(rows.loc[twice, "rater"]) & theirs.keys()):
        what = f"Their raters {abbreviate_list(names)} share items, and would count twice."
        state.conflicts.append(Conflict(what, "Keep them apart, and exclude one in the spec."))


def _note_new_pseudonyms(state: MergeState, aliases: Mapping[str, str]) -> None:
    """A counter in their spec or reports names somebody else here."""
    changed = (one for one in aliases.items() if one[0] != one[1])
    if told := [f"{old} is {new}" for old, new in changed if not KEYED_PSEUDONYM.fullmatch(old)]:
        state.notes.append(
            f"Their raters have other pseudonyms here: {', '.join(told)}. Use these if you copy "
            "their `exclude`."
        )


def _nameless(workspace: Workspace) -> set[str]:
    """The pseudonyms that came from a base release, with no id behind them."""
    people = people_by_pseudonym(workspace) if workspace.records(BASES) else {}
    return {alias for alias, (_, who) in people.items() if who == alias}


def _matches_without_id(
    state: MergeState, ids: Mapping[Person, str], theirs: Mapping[str, Person]
) -> dict[str, str]:
    """Our pseudonym for each of their raters whom one of the copies knows by no id."""
    ours = people_by_pseudonym(state.ours)
    nameless = _nameless(state.ours) | _nameless(state.theirs)
    unstated = {alias for alias, person in theirs.items() if person not in ids}
    shared = unstated & ours.keys() & nameless
    counters = {alias for alias in shared if not KEYED_PSEUDONYM.fullmatch(alias)}
    tables = state.ours.table("ratings"), state.theirs.table("ratings")
    unproven = counters - same_people(*tables, counters, False) if counters else set()
    state.conflicts.extend(
        Conflict(
            f"Both copies have a rater {alias}. One took them from a release and has no id for "
            "them, and their answers do not show them to be one person.",
            f"Pass --rater {alias}={alias} if they are, or --rater {alias}=NEW_ID if not.",
        )
        for alias in sorted(unproven)
    )
    matches = {alias: alias for alias in shared} | state.ours.records(OTHER_PSEUDONYMS)
    matches |= {
        new: old for old, new in state.theirs.records(OTHER_PSEUDONYMS).items() if old in ours
    }
    return {alias: ours_ for alias, ours_ in matches.items() if alias in unstated}


def _check_ambiguous_ids(
    state: MergeState, ids: Mapping[Person, str], theirs: Mapping[str, Person]
) -> None:
    """An id that once stood for two people needs the user's word in every later merge."""
    state.join_lists(AMBIGUOUS_IDS)
    ambiguous = state.ours.records(AMBIGUOUS_IDS)
    for who in sorted({who for _, who in theirs.values() - ids.keys()} & ambiguous.keys()):
        state.conflicts.append(
            Conflict(
                f"In an earlier merge, one copy's rater '{who}' was "
                f"'{abbreviate_list(ambiguous[who])}' in the other.",
                f"Say who they are here: --rater {who}={ambiguous[who][0]} or --rater {who}={who}.",
            )
        )
    for (_, old), new in ids.items():
        if old != new and not is_numbered_account(old):
            for one, other in ((old, new), (new, old)):
                ambiguous[one] = sorted({*ambiguous.get(one, []), other})
    state.ours.put_records(AMBIGUOUS_IDS, ambiguous)


def _check_repeats(
    state: MergeState,
    ids: Mapping[Person, str],
    aliases: Mapping[str, str],
    ours: Mapping[str, Person],
    theirs: Mapping[str, Person],
) -> None:
    """One person under two ids would count twice."""
    our_rows, their_rows = state.ours.table("ratings"), state.theirs.table("ratings")
    unstated = {alias for alias, person in theirs.items() if person not in ids}
    new = their_rows["rater"].isin([alias for alias in unstated if aliases[alias] not in ours])
    only_ours = our_rows["rater"].isin(list(ours.keys() - aliases.values()))
    for our_alias, their_alias in repeated_people(our_rows[only_ours], their_rows[new], our_rows):
        here, there = ours[our_alias][1], theirs[their_alias][1]
        state.conflicts.append(
            Conflict(
                f"Their rater '{there}' gave the very answers of your '{here}'.",
                f"Pass --rater {there}={here} if they are one person, or --rater {there}={there}.",
            )
        )


def _record_matches_by_id(
    state: MergeState,
    ids: Mapping[Person, str],
    aliases: Mapping[str, str],
    theirs: Mapping[str, Person],
) -> None:
    """Two people under one id would count as one, so keep what a later merge needs to undo it."""
    our_rows, their_rows = state.ours.table("ratings"), state.theirs.table("ratings")
    unstated = {alias for alias, person in theirs.items() if person not in ids}
    their_rows = their_rows.assign(rater=their_rows["rater"].map(aliases))
    in_both = set(our_rows.merge(their_rows, on=RATING_KEY)["rater"])
    apart = (set(our_rows["rater"]) & set(their_rows["rater"])) - in_both
    by_id_alone = [theirs[alias][1] for alias in sorted(unstated) if aliases[alias] in apart]
    matched = state.ours.records(MATCHED_BY_ID)
    for alias in (a for a in unstated if aliases[a] in apart or theirs[a][1] in matched):
        if "@" not in (who := theirs[alias][1]):
            there, here = (
                rows[rows["rater"].eq(aliases[alias])] for rows in (their_rows, our_rows)
            )
            new_keys = set(_answer_keys(there)) - set(_answer_keys(here))
            matched[who] = sorted({*matched.get(who, []), *new_keys})
    state.ours.put_records(MATCHED_BY_ID, matched)
    if doubtful := [who for who in by_id_alone if "@" not in who]:
        state.notes.append(
            "Taken for the same people in both copies, by their ids alone: "
            f"{abbreviate_list(doubtful)}. If an id stands for two people, merge again with "
            "--rater ID=NEW_ID."
        )


def _merge_withdrawals(state: MergeState, aliases: Mapping[str, str]) -> None:
    """A withdrawal holds whichever spec lists it. Other exclusions are each author's choice."""
    in_base = base_release_of(state.their_file.spec, state.theirs).exclude.get("withdrawn", {})
    theirs = in_base | withdrawals(state.their_file, state.theirs)
    known = state.ours.records(WITHDRAWALS)
    notes = {aliases.get(alias, alias): note for alias, note in theirs.items()}
    # Their reason may name the rater.
    erased = notes.keys() & state.ours.records(ERASED).keys()
    notes |= {alias: known.get(alias, ERASED_NOTE) for alias in erased}
    state.ours.put_records(WITHDRAWALS, notes)
    if new := notes.keys() - known.keys():
        state.notes.append(
            f"Withdrew in the other copy, and so here: {abbreviate_list(sorted(new))}."
        )
