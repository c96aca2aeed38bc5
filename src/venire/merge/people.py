"""Matches the raters of two copies of a study by who they are, and never by a counter."""

from collections.abc import Mapping

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import KEYED_PSEUDONYM
from venire._util.text import abbreviate_list
from venire.annotation.importing.authorization import is_bare
from venire.merge.identity import repeated_people, same_people
from venire.merge.state import Conflict, MergeState
from venire.study.assemble import withdrawals
from venire.study.base_release import base_release_of
from venire.tables.items import RATING_KEY
from venire.workspace.pseudonyms import (
    Person,
    keyed_pseudonyms,
    normalize_rater_id,
    people_by_pseudonym,
    pseudonyms,
    save_pseudonyms,
)
from venire.workspace.records.annotation import AMBIGUOUS_IDS, OTHER_PSEUDONYMS, WITHDRAWALS
from venire.workspace.records.tables import BASES
from venire.workspace.store import Workspace


def stated_ids(state: MergeState, raters: Mapping[str, str]) -> dict[str, str]:
    """The user's word on who is who, by id. They may name anyone by pseudonym too."""
    ours, theirs = (
        {name: who for alias, (_, who) in people_by_pseudonym(one).items() for name in (alias, who)}
        for one in (state.ours, state.theirs)
    )
    ids = {}
    for names in raters.items():
        their_name, our_name = map(normalize_rater_id, names)
        if their_name not in theirs:
            what = f"The other study has no rater '{their_name}'."
            raise InputError(what, "--rater", did_you_mean(their_name, sorted(theirs)))
        ids[theirs[their_name]] = ours.get(our_name, our_name)
    return ids


def merge_people(state: MergeState, ids: Mapping[str, str]) -> dict[str, str]:
    """Record their raters here. Returns the pseudonym that each has here, by their own."""
    ours, theirs = people_by_pseudonym(state.ours), people_by_pseudonym(state.theirs)
    known, nameless = pseudonyms(state.ours), _nameless(state.theirs)
    matches = _matches_without_id(state, ids)
    others = state.ours.records(OTHER_PSEUDONYMS)
    aliases: dict[str, str] = {}
    for alias, (pool, who) in theirs.items():
        person = (pool, ids.get(who, who))
        if alias in matches and (alias in nameless or person not in known):
            aliases[alias] = matches[alias]
        elif person in known:
            aliases[alias] = known[person]
        elif alias in ours or alias in others:
            aliases[alias] = keyed_pseudonyms(state.ours, [person])[person]
        else:
            aliases[alias] = alias  # which a release of theirs may have shown already
        if alias not in nameless or aliases[alias] not in ours:
            save_pseudonyms(state.ours, {person: aliases[alias]})
    _check_ambiguous_ids(state, ids, theirs)
    _check_repeats(state, ids, aliases, ours, theirs)

    earlier = {old: aliases[new] for old, new in state.theirs.records(OTHER_PSEUDONYMS).items()}
    taken = people_by_pseudonym(state.ours)
    # A counter means somebody else in every other copy.
    keyed = (one for one in (earlier | aliases).items() if KEYED_PSEUDONYM.fullmatch(one[0]))
    state.ours.put_records(OTHER_PSEUDONYMS, {a: b for a, b in keyed if a not in taken} | others)
    _merge_withdrawals(state, aliases)
    return aliases


def _nameless(workspace: Workspace) -> set[str]:
    """The pseudonyms that came from a base release, with no id behind them."""
    people = people_by_pseudonym(workspace) if workspace.records(BASES) else {}
    return {alias for alias, (_, who) in people.items() if who == alias}


def _matches_without_id(state: MergeState, ids: Mapping[str, str]) -> dict[str, str]:
    """Our pseudonym for each of their raters whom one of the copies knows by no id."""
    ours, theirs = people_by_pseudonym(state.ours), people_by_pseudonym(state.theirs)
    nameless = _nameless(state.ours) | _nameless(state.theirs)
    unstated = {alias for alias, (_, who) in theirs.items() if who not in ids}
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
    state: MergeState, ids: Mapping[str, str], theirs: Mapping[str, Person]
) -> None:
    """An id that once stood for two people needs the user's word in every later merge."""
    state.join_lists(AMBIGUOUS_IDS)
    ambiguous = state.ours.records(AMBIGUOUS_IDS)
    for who in sorted(({who for _, who in theirs.values()} & ambiguous.keys()) - ids.keys()):
        state.conflicts.append(
            Conflict(
                f"In an earlier merge, one copy's rater '{who}' was "
                f"'{abbreviate_list(ambiguous[who])}' in the other.",
                f"Say who they are here: --rater {who}={ambiguous[who][0]} or --rater {who}={who}.",
            )
        )
    for old, new in ids.items():
        for one, other in [(old, new), (new, old)] if old != new and not is_bare(old) else []:
            ambiguous[one] = sorted({*ambiguous.get(one, []), other})
    state.ours.put_records(AMBIGUOUS_IDS, ambiguous)


def _check_repeats(
    state: MergeState,
    ids: Mapping[str, str],
    aliases: Mapping[str, str],
    ours: Mapping[str, Person],
    theirs: Mapping[str, Person],
) -> None:
    """One person under two ids would count twice, and two people under one id as one."""
    our_rows, their_rows = state.ours.table("ratings"), state.theirs.table("ratings")
    unstated = {alias for alias, (_, who) in theirs.items() if who not in ids}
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
    their_rows = their_rows.assign(rater=their_rows["rater"].map(aliases))
    in_both = set(our_rows.merge(their_rows, on=RATING_KEY)["rater"])
    apart = (set(our_rows["rater"]) & set(their_rows["rater"])) - in_both
    by_id_alone = [theirs[alias][1] for alias in sorted(unstated) if aliases[alias] in apart]
    if doubtful := [who for who in by_id_alone if "@" not in who]:
        state.notes.append(
            "Taken for the same people in both copies, by their ids alone: "
            f"{abbreviate_list(doubtful)}. If an id stands for two people, pass --rater ID=NEW_ID."
        )


def _merge_withdrawals(state: MergeState, aliases: Mapping[str, str]) -> None:
    """A withdrawal holds whichever spec lists it. Other exclusions are each author's choice."""
    in_base = base_release_of(state.their_file.spec, state.theirs).exclude.get("withdrawn", {})
    theirs = in_base | withdrawals(state.their_file, state.theirs)
    known = state.ours.records(WITHDRAWALS)
    new = {aliases.get(a, a): note for a, note in theirs.items() if aliases.get(a, a) not in known}
    if new:
        state.ours.put_records(WITHDRAWALS, new)
        state.notes.append(
            f"Withdrew in the other copy, and so here: {abbreviate_list(sorted(new))}."
        )
