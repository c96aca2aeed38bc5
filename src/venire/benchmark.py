"""The Python API. Each command of the command line is one call here.

Stages are imported where they are used, so that each command loads only what it needs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Unpack

from venire.core.errors import CheckError, InputError, some
from venire.core.storage_errors import storage_errors

if TYPE_CHECKING:
    from venire.annotation.annotating import Annotating
    from venire.annotation.describing import Described
    from venire.annotation.options import Columns, Data
    from venire.builders.build import Built
    from venire.builders.plan import Plan
    from venire.builders.prune import Pruned
    from venire.cards.auditing import Audit, AuditOptions
    from venire.cards.validating import Validation
    from venire.core.checkup import Checkup
    from venire.core.workspace import Workspace
    from venire.judges.run import Judged, JudgeOptions
    from venire.judges.training import TrainingOptions, TrainingSet
    from venire.publish.diff import Difference
    from venire.publish.pull import Pulled
    from venire.publish.push import Published
    from venire.publish.verify import Verification
    from venire.specs.loader import SpecFile
    from venire.validation.images import Match
    from venire.validation.stats.power import Power

Location = str | PathLike[str]


@dataclass(frozen=True)
class Released:
    """A release folder, and the gate results that it records."""

    path: Path
    validation: Validation


class BlockedError(CheckError):
    """A gate neither passes nor is waived, so nothing was released."""

    def __init__(self, validation: Validation) -> None:
        blocking = [gate.gate for gate in validation.gates if gate.blocks]
        super().__init__(
            f"Nothing was released. Blocked by: {some(blocking)}.",
            where=str(validation.report),
            fix="Mend what the gates found, or write a waiver with its reason in the spec.",
        )
        self.validation = validation


class Benchmark:
    """A spec with the workspace beside it. Every call reads the spec afresh.

    Args:
        spec: The YAML file, or its folder.
    """

    def __init__(self, spec: Location) -> None:
        self.spec = Path(spec)

    def __repr__(self) -> str:
        return f"Benchmark({str(self.spec)!r})"

    def plan(self) -> Plan:
        """Check the spec, and say what a build would make, cost and leave stale."""
        from venire.builders.plan import plan_build

        with self._open(planning=True) as (file, workspace):
            return plan_build(file, workspace)

    def build(self, *, limit: int | None = None, ray: str | None = None) -> Built:
        """Make the images that are missing, for at most `limit` new pairs.

        Args:
            ray: The address of a Ray cluster, or `local`, whose GPUs run the local models.

        Raises:
            StoppedError: A service or the budget stopped it. All that was made is kept.
        """
        from venire.annotation.declared import import_declared
        from venire.builders.build import build_all
        from venire.builders.prune import restore_previews
        from venire.cards.review import write_review
        from venire.providers.cluster import ray_cluster

        if limit is not None and limit < 1:
            raise InputError(f"The limit cannot be {limit}.", fix="Make it 1 or more.")
        with ray_cluster(ray) as cluster, self._open() as (file, workspace):
            built, stopped = build_all(file, workspace, limit, cluster)
            restore_previews(file, workspace)
            page = write_review(file, workspace)
            if stopped:
                raise stopped
            unfinished = any(outcome.outcome == "not_built" for outcome in built.missing)
            imports = [] if unfinished else import_declared(file, workspace)
        return replace(built, review=page, notes=(*built.notes, *imports))

    @property
    def annotate(self) -> Annotating:
        """Ratings out and in: `annotate.import_ratings(...)`, `annotate.simulate()` and so on."""
        from venire.annotation.annotating import Annotating

        return Annotating(self.spec)

    def validate(self) -> Validation:
        """Run the gates and write the report. A failed gate is a result here, not an error."""
        from venire.cards.validating import validate_study

        with self._open() as (file, workspace):
            return validate_study(file, workspace)[1]

    def release(self) -> Released:
        """Run the gates, then write the release folder.

        Raises:
            BlockedError: A gate neither passes nor is waived.
        """
        from venire.cards.validating import validate_study
        from venire.publish.release import write_release

        with self._open() as (file, workspace):
            study, validation = validate_study(file, workspace)
            if not validation.passed:
                raise BlockedError(validation)
            return Released(write_release(file, workspace, study, validation.gates), validation)

    def verify(self) -> Checkup:
        """Check the ledger and every stored file. A damaged file is a result here, not an error.

        Raises:
            CheckError: The ledger itself is damaged.
        """
        from venire.core.checkup import check_workspace

        # The spec is not read: a mistake in it, or the lack of one, must not hide damage.
        return check_workspace(
            (self.spec.parent if self.spec.is_file() else self.spec) / "workspace"
        )

    def prune(self, *, delete: bool = False) -> Pruned:
        """Say how much space old attempts take. With `delete`, remove them for good."""
        from venire.builders.prune import prune_workspace
        from venire.core.workspace import open_workspace
        from venire.specs.loader import load_spec

        file = load_spec(self.spec)
        with open_workspace(file.workspace, write=delete) as workspace:
            return prune_workspace(file, workspace, delete)

    @contextmanager
    def _open(self, planning: bool = False) -> Iterator[tuple[SpecFile, Workspace]]:
        from venire.core.workspace import open_workspace
        from venire.specs.loader import load_spec

        file = load_spec(self.spec)
        # A plan writes nothing, unless it must first download what the spec starts from.
        with open_workspace(file.workspace, write=not planning or file.spec.downloads) as workspace:
            if file.spec.base:
                from venire.publish.base import adopt_base

                adopt_base(file, workspace)
            yield file, workspace


@storage_errors()
def init(template: str, folder: Location) -> Benchmark:
    """Start a study in `folder` from one of the templates."""
    from venire.specs.starters import copy_template

    return Benchmark(copy_template(template, Path(folder)))


def demo(folder: Location) -> list[Released]:
    """Release a rehearsal with simulated raters, and grounding probes: no key, GPU or network."""
    rehearsal, probes = (
        init(name, Path(folder) / name) for name in ("rehearsal", "grounding-probes")
    )
    rehearsal.build()
    rehearsal.annotate.simulate()
    probes.build()
    return [rehearsal.release(), probes.release()]


@storage_errors()
def verify(release: Location) -> Verification:
    """Check a release's hashes, and recompute its gates and figures from its own rows."""
    from venire.publish.verify import verify_release

    return verify_release(Path(release))


@storage_errors()
def diff(first: Location, second: Location) -> Difference:
    """What changed between two releases, each a folder or `org/name@version` on the Hub."""
    from venire.publish.diff import diff_releases
    from venire.publish.remote import locate

    return diff_releases(locate(_name(first)), locate(_name(second)))


@storage_errors()
def publish_release(
    release: Location,
    repo: str,
    *,
    public: bool = False,
    gated: str | None = None,
    dry_run: bool = False,
) -> Published:
    """Verify a release, then put it on the Hub as one commit, tagged with its version.

    Args:
        repo: Like `org/name`. It is created if need be.
        public: Without it the repository is private, and a public one is refused.
        gated: `auto` or `manual`, to make readers ask for access.
        dry_run: Only verify it and list its files. No request is made.
    """
    from venire.publish.push import push_release

    return push_release(Path(release), repo, public, gated, dry_run)


@storage_errors()
def pull(repo: str, folder: Location) -> Pulled:
    """Copy the release `org/name` or `org/name@version` from the Hub, checking every hash."""
    from venire.publish.pull import pull_release

    return pull_release(repo, Path(folder))


@storage_errors()
def load(
    release: Location,
    config: str | None = None,
    *,
    split: str | None = None,
    streaming: bool = False,
) -> Any:
    """One table of a release as `datasets` objects: a dict of splits, or the one that is named.

    Args:
        release: A folder, or `org/name` or `org/name@version` on the Hub.
        config: The table. Default: the first of items, probes and triplets that it has.
        streaming: Read rows as they are needed. From the Hub, hashes then go unchecked.
    """
    from venire.publish.load import load_release

    return load_release(_name(release), config, split, streaming)


@storage_errors()
def judge(
    target: Location, model: str, *, out: Location | None = None, **options: Unpack[JudgeOptions]
) -> Judged:
    """Have a model judge the items, probes and triplets of a spec or a release.

    Args:
        target: A spec, its folder, or a release, which is never changed.
        model: Like `gemini/<name>`, `openai/<name>` or `transformers/<Hub id>`.
        out: Where the results on a release go. Default: a folder beside it.
        options: Named like the flags of `venire judge`.
    """
    from venire.judges.run import run_judge
    from venire.publish.subject import open_subject

    with open_subject(Path(target), _path(out), images=True) as subject:
        return run_judge(subject, model, options)


@storage_errors()
def audit(
    target: Location | None = None, *, out: Location | None = None, **options: Unpack[AuditOptions]
) -> Audit:
    """Audit judges against each pool, and on probes and triplets.

    Args:
        target: A spec, its folder, or a release. Without one, give `ratings` and `judgments`.
        out: As for `judge`. Without a target, the folder for the report and its tables.
        options: Named like the flags of `venire audit`.
    """
    from venire.cards.auditing import audit_files, audit_subject

    if target is None:
        return audit_files(_path(out), options)
    from venire.publish.subject import open_subject

    with open_subject(Path(target), _path(out), images=False) as subject:
        return audit_subject(subject, options)


@storage_errors()
def export_training(
    target: Location, folder: Location, **options: Unpack[TrainingOptions]
) -> TrainingSet:
    """Write the triplets of a spec or a release as a GRPO training set."""
    from venire.judges.training import write_training_set
    from venire.publish.subject import open_subject

    # A release's images are unpacked only for as long as this takes.
    with (
        TemporaryDirectory() as scratch,
        open_subject(Path(target), Path(scratch), images=True) as subject,
    ):
        return write_training_set(subject, Path(folder), options)


@storage_errors()
def agree(
    data: Data | Sequence[Data],
    *,
    level: str | None = None,
    scale: tuple[float, float] | None = None,
    report: Location | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> Described:
    """Agreement within and between pools, from rating files or DataFrames.

    Args:
        data: One or several. Write `"us=ratings.csv"` to put a whole file in a pool.
        level: `nominal`, `ordinal`, `interval` or `ratio`. By default numbers are ordinal.
        scale: The lowest and highest answer on offer. By default, those that were given.
        report: Where to write the HTML report.
        seed: For resampling.
        columns: Which column holds what, like `item="excerpt", value=["joy", "fear"]`.
    """
    from venire.annotation.describing import describe_files
    from venire.annotation.options import layout_from, sources_from

    sources = sources_from(data)
    found = describe_files(sources, layout_from(columns), level, scale, seed)
    if report is None:
        return found
    from venire.cards.report import write_agreement_report

    names = [source.data.name for source in sources if isinstance(source.data, Path)]
    title = f"Agreement in {some(names, 3)}" if names else "Agreement"
    path = write_agreement_report(
        Path(report), title, found.questions, found.set_aside, found.notes
    )
    return replace(found, report=path)


def power(
    spec: Location | None = None,
    *,
    pilot: Described | str | None = None,
    question: str | None = None,
    alpha: float | None = None,
    r: float | None = None,
    scale: tuple[int, int] | None = None,
    min_alpha: float | None = None,
    min_consensus: float | None = None,
    chance: float | None = None,
    raters: Sequence[int] | None = None,
    items: Sequence[int] | None = None,
    seed: int = 0,
) -> Power:
    """How many raters and items the gates need, found by simulating studies.

    Args:
        spec: Gives the scale, the pools and the gates.
        pilot: Gives `alpha` and `r`: the result of `agree`, or a round of the spec's ratings.
        question: The one to plan for, where there are several.
        alpha: The agreement that single raters are assumed to reach.
        r: The assumed correlation of two pools' true item scores.
        scale: The lowest and highest answer.
        min_alpha: The reliability gate, with `min_consensus`, in place of the spec's.
        chance: The wanted chance that all gates pass.
        raters: The pool sizes to try, with the numbers of `items`.
    """
    from venire.validation import planning
    from venire.validation.stats.power import power

    piloted = {} if pilot is None or isinstance(pilot, str) else pilot.questions
    assumed, targets = planning.starting_point(
        _path(spec),
        pilot if isinstance(pilot, str) else None,
        {name: found.answers for name, found in piloted.items()},
        question,
    )
    if min_alpha is not None or min_consensus is not None:
        targets = replace(targets, min_alpha=min_alpha, min_consensus=min_consensus)
    sizes = {"raters": tuple(raters or ()) or None, "items": tuple(items or ()) or None}
    return power(
        planning.overridden(assumed, {"alpha": alpha, "true_r": r, "scale": scale}),
        planning.overridden(targets, {"chance": chance, **sizes}),
        seed,
    )


def match(first: Location, second: Location) -> Match:
    """Measure whether two images share layout, lighting and size, and differ at all."""
    from venire.core.files import read_file
    from venire.core.images import clean_image
    from venire.validation.images import judge_match, match_scores

    images = [clean_image(read_file(Path(path)), str(path)) for path in (first, second)]
    return judge_match(match_scores(*images))


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)


def _name(release: Location) -> str | Path:
    """Only text can name a release on the Hub."""
    return release if isinstance(release, str) else Path(release)
