"""What the `annotate` commands print."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from venire._util.text import abbreviate_list, pluralize
from venire.cli.output import say, show_next, show_notes, show_set_aside, show_table

if TYPE_CHECKING:
    from venire.annotation.backend import RaterProgress
    from venire.annotation.erasure.erase import EraseResult
    from venire.annotation.importing.importer import ImportResult
    from venire.annotation.status import RoundStatus
    from venire.api.push_round import PushResult

_CSV_COLUMNS = (
    *("pool", "rater", "pseudonym", "state", "rated", "skipped", "waiting"),
    *("checks_passed", "checks_failed", "seconds", "consented"),
)


def show_pushed(result: "PushResult") -> None:
    if result.pulled:
        say(f"Pulled {pluralize(result.pulled, 'new rating')} first.")
    say(
        f"Added {pluralize(result.added, 'task')} to the round '{result.round}'"
        + (f", and withdrew {result.withdrawn:,} unanswered" if result.withdrawn else "")
        + (f". Images that load: {result.images:,} of {result.images:,}." if result.images else ".")
    )
    if result.links:
        show_table(
            ["project", "rater", "added", "waiting", "link"],
            [[k.project, k.rater or "-", k.added, k.waiting, k.url] for k in result.links],
        )
    if any(link.rater is None and link.project != f"{link.pool}-crowd" for link in result.links):
        say("Send each link to one person. A project belongs to the account that rates most of it.")
    show_held_back(result.held_back)
    show_notes(result.notes)


def show_status(result: "RoundStatus") -> None:
    rated = sum(rater.rated for rater in result.raters)
    waiting = sum(rater.waiting for rater in result.raters)
    say(
        f"Round '{result.round}': {pluralize(rated, 'task')} rated, {waiting:,} waiting.", bold=True
    )
    if result.raters:
        _show_raters(result.raters)
    for pool, own in result.pools.items():
        missing = f", and {pluralize(own.missing, 'rating')} to go" * bool(own.missing)
        items = pluralize(own.items, "item")
        say(f"{pool}: all ratings are in for {own.complete:,} of {items}{missing}.")
    alphas = [
        [question, pool, own.alpha, own.items - own.single_rated]
        for question, pools in result.agreement.items()
        for pool, own in pools.items()
        if own.items > own.single_rated
    ]
    say("Agreement so far:" if alphas else "No item has two ratings in a pool yet.", bold=True)
    if alphas:
        show_table(["question", "pool", "alpha [95% interval]", "items rated twice"], alphas)
    show_notes(note for rater in result.raters for note in _unfinished(rater))
    show_notes(
        f"Look at {flag.rater}: {flag.evidence}" for flag in result.flags if not flag.excluded
    )
    show_set_aside(result.set_aside)
    show_notes(result.notes)


def _show_raters(raters: Sequence["RaterProgress"]) -> None:
    rows = [
        {
            "project": one.project,
            "rater": one.rater,
            "pseudonym": one.pseudonym,
            "state": one.state,
            "rated": one.rated,
            "skipped": one.skipped,
            "waiting": one.waiting,
            "checks passed": f"{one.checks_passed} of {checks}" if checks else None,
            "seconds": None if one.seconds is None else f"{one.seconds:.1f}",
        }
        for one in raters
        for checks in [one.checks_passed + one.checks_failed]
    ]
    unused = [name for name in ("state", "checks passed") if not any(row[name] for row in rows)]
    header = [name for name in rows[0] if name not in unused]
    show_table(
        header, [["-" if row[name] is None else row[name] for name in header] for row in rows]
    )


def _unfinished(rater: "RaterProgress") -> Iterator[str]:
    who = rater.rater or rater.project
    if rater.drafts:
        yield f"{who} has {pluralize(rater.drafts, 'draft')}, answered but not submitted."
    if rater.skips:
        items = [f"{item} ({why})" if why else item for item, why in rater.skips.items()]
        yield f"{who} skipped {abbreviate_list(items, 10)}."


def write_raters(raters: Sequence["RaterProgress"], path: Path) -> None:
    import pandas as pd

    from venire.readers.table import write_csv

    write_csv(pd.DataFrame(map(vars, raters), columns=list(_CSV_COLUMNS), dtype=object), path)


def show_held_back(held_back: Mapping[str, int]) -> None:
    show_notes(f"Held back: {pluralize(n, 'item')} {reason}" for reason, n in held_back.items())


def show_imported(imported: "ImportResult", spec: Path) -> None:
    if imported.read:
        typer.echo(imported.read)
    added = pluralize(imported.added, imported.table.removesuffix("s"))
    known = f"; {imported.already_there:,} were there already" if imported.already_there else ""
    if imported.table == "background":
        say(f"Stored the background answers of {pluralize(imported.added, 'rater')}.")
    else:
        say(f"Added {added} to the round '{imported.round}'{known}.")
    remarks = {
        "Of an earlier version of their item, and so not counted": imported.stale,
        "Overwritten by another account, and so not counted": imported.overwritten,
        "Earlier answers that their raters have changed": imported.replaced,
        "Partial annotations, whose other answers count": imported.partial,
    }
    show_notes(f"{remark}: {number:,}" for remark, number in remarks.items() if number)
    show_set_aside(imported.set_aside)
    show_notes(imported.notes)
    one_other_round = imported.round not in ("main", "") and "," not in imported.round
    show_next("validate", spec, *(["--round", imported.round] if one_other_round else []))


def show_erased(result: "EraseResult") -> None:
    who = " and ".join(result.pseudonyms)
    found = [[f"{n:,}", what] for what, n in result.found.items()]
    if result.deleted:
        say(f"Erased {who}. Later pulls and imports leave them out.", bold=True)
    else:
        say(
            f"Nothing was deleted. This is what the study holds of {who}, beside their id.",
            bold=True,
        )
    if found:
        show_table(["number", "what"], found)
    show_notes(
        f"A release holds their answers, and never changes: {one}" for one in result.releases
    )
    show_notes(f"Ask for them to be deleted from {server}." for server in result.servers)
    show_notes(
        f"A file of yours names them, and venire leaves it: {one}" for one in result.own_files
    )
    show_notes(result.notes)
