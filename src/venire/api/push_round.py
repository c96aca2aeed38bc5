"""Chooses the back ends of a round, and pushes to them."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread

from venire._util.display import displayed
from venire._util.errors import InputError, StoppedError, did_you_mean
from venire.annotation.assignments.round_state import pools_to_rate, round_notes, round_state
from venire.annotation.backend import OnlineBackend, RaterLink
from venire.annotation.importing.importer import (
    import_answers,
)
from venire.annotation.label_studio.server_backend import LabelStudioServer
from venire.annotation.web.backend import RatingSite, hosted_pools
from venire.specs.loader import SpecFile, load_spec
from venire.workspace.records.annotation import PROJECTS, PUSHED_ROUND
from venire.workspace.store import Workspace, open_workspace


@displayed
@dataclass(frozen=True)
class PushResult:
    """What a push did."""

    round: str
    links: tuple[RaterLink, ...]
    added: int  # tasks
    withdrawn: int  # unrated tasks that are no longer wanted
    pulled: int  # new ratings, which are imported first
    images: int  # checked to load
    held_back: dict[str, int]  # items, by reason
    notes: tuple[str, ...]


@displayed
@dataclass(frozen=True)
class HostedSite:
    """A running rating site. `pushed` has the links. `thread` is None if it ran already."""

    url: str
    port: int
    pushed: PushResult
    thread: Thread | None = field(repr=False)

    def wait(self) -> None:
        """Block for as long as this call runs the site, then raise a StoppedError."""
        if self.thread is None:
            return
        while self.thread.is_alive():
            time.sleep(0.5)
        raise StoppedError("The rating site has stopped.", fix="No answer is lost: host again.")

    def as_dict(self) -> dict[str, object]:
        return {"url": self.url, "port": self.port, **vars(self.pushed)}


def push_round(
    spec: Path,
    targets: Sequence[tuple[OnlineBackend, str | Sequence[str]]],
    round: str,
    sample: int | None,
) -> PushResult:
    file, pulled, deliveries = load_spec(spec), 0, []
    with open_workspace(file.workspace) as workspace:
        for backend, pools in targets:
            # What is missing depends on what was answered.
            fetched = backend.fetch(file, workspace, round, for_push=True)
            pulled += import_answers(file, workspace, fetched).added
            state = round_state(file, workspace, round, pools, sample)
            assignments = backend.assign(state, workspace)
            workspace.put_single(PUSHED_ROUND, round)
            deliveries.append(backend.send(state, workspace, assignments))
    links = tuple(link for sent in deliveries for link in sent.links)
    return PushResult(
        round,
        links,
        sum(link.added for link in links),
        sum(sent.withdrawn for sent in deliveries),
        pulled,
        sum(sent.images for sent in deliveries),
        state.held_back,
        (*round_notes(file.spec, round), *(note for sent in deliveries for note in sent.notes)),
    )


def backends_with(
    own: OnlineBackend | None,
    file: SpecFile,
    workspace: Workspace,
    round_name: str | None,
    url: str | None,
    in_files: Collection[str] = (),
) -> list[OnlineBackend]:
    """Those that have this round, or with None any. Only a round `in_files` needs none.

    The site comes first, so that its answers are pulled even if Label Studio is down.
    """
    backends = [own] if own else [RatingSite(), LabelStudioServer(url)]
    rounds = [backend.rounds(workspace) for backend in backends]
    if not (known := sorted(set(in_files).union(*rounds))):
        fix = f"Run `venire annotate host`, or: venire annotate push {file.path}"
        raise InputError("Nothing has been pushed yet.", fix=fix)
    if round_name not in (None, *known):
        what = f"Nothing has been pushed in the round '{round_name}'."
        raise InputError(what, fix=did_you_mean(str(round_name), known))
    return [
        one
        for one, held in zip(backends, rounds, strict=True)
        if held and round_name in (None, *held)
    ]


def pools_on_site(workspace: Workspace, round_name: str) -> list[str]:
    return [pool for name, pool in hosted_pools(workspace) if name == round_name]


def pools_to_host(
    file: SpecFile, workspace: Workspace, round_name: str
) -> tuple[list[str], list[str]]:
    """Those that are hosted unless the user names others, and notes on the rest."""
    projects = workspace.records(PROJECTS).values()
    elsewhere = {project.pool for project in projects if project.round == round_name}
    free = [pool for pool in pools_to_rate(file.spec, workspace, ()) if pool not in elsewhere]
    hosted = [pool for pool in pools_on_site(workspace, round_name) if pool in file.spec.pools]
    if not (pools := hosted or free):
        what = "Every pool is in Label Studio in this round, or has published norms."
        raise InputError(what, fix="To host one all the same, name it with --pool.")
    note = "The pool '{0}' is not on the site. To add it, host with --pool {0}."
    return pools, [note.format(pool) for pool in free if pool not in pools]
