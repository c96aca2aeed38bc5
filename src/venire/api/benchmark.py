"""`Benchmark`: the commands that take a spec to its release."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from venire._util.display import displayed
from venire._util.errors import CheckError, InputError
from venire._util.text import abbreviate_list
from venire.api.locations import Location
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    import pandas as pd

    from venire.api.annotate import AnnotationAPI
    from venire.api.validate_study import ValidationResult
    from venire.builders.build import BuildReport
    from venire.builders.plan import Plan
    from venire.builders.prune import PruneResult
    from venire.merge.state import MergeResult
    from venire.specs.loader import SpecFile
    from venire.workspace.integrity import IntegrityReport
    from venire.workspace.store import Workspace


@displayed
@dataclass(frozen=True)
class ReleaseResult:
    """A release folder, and the gate results that it records."""

    path: Path
    validation: ValidationResult


class BlockedError(CheckError):
    """A gate neither passes nor is waived, so nothing was released."""

    def __init__(self, validation: ValidationResult) -> None:
        blocking = [gate.gate for gate in validation.gates if gate.blocks]
        super().__init__(
            f"Nothing was released. Blocked by: {abbreviate_list(blocking)}.",
            where=str(validation.report),
            fix="Fix what the gates found, or write a waiver with its reason in the spec.",
        )
        self.validation = validation


class Benchmark:
    """A spec with the workspace beside it. Every call reads the spec afresh.

    Beside what it lists, each method raises `CheckError` if the workspace is damaged, and
    `StoppedError` if the disk is full or another command is writing there.

    Args:
        spec: The YAML file, or its folder.
    """

    def __init__(self, spec: Location) -> None:
        self.spec = Path(spec)

    def __repr__(self) -> str:
        return f"Benchmark({str(self.spec)!r})"

    def plan(self) -> Plan:
        """Check the spec, and say what a build would do, without calling a model.

        Returns:
            The rows that are cached and to make, their cost, and the ratings that would go stale.

        Raises:
            InputError: The spec, or a file that it names, has a mistake.
        """
        from venire.builders.plan import plan_build

        with self._open(planning=True) as (file, workspace):
            return plan_build(file, workspace)

    def build(
        self, *, limit: int | None = None, ray: str | None = None, retry_rejected: bool = False
    ) -> BuildReport:
        """Make the content that is missing, and write the review page.

        Args:
            limit: The most new pairs, single images or scenes of each kind of content.
            ray: The address of a Ray cluster, or `local`, whose GPUs run the local models.
            retry_rejected: Send again the calls that a service has rejected.

        Returns:
            What was made, cached and spent, and what is still missing.

        Raises:
            InputError: The spec has a mistake, or a paid model has no budget.
            StoppedError: A service or the budget stopped it. All that was made is kept.
        """
        from venire.annotation.importing.spec_ratings import import_spec_ratings
        from venire.api.review_page import write_review
        from venire.builders.build import build_all, forget_rejections
        from venire.builders.prune import restore_previews
        from venire.providers.cluster import ray_cluster
        from venire.workspace.records.calls import REJECTIONS

        if limit is not None and limit < 1:
            raise InputError(f"The limit cannot be {limit}.", fix="Make it 1 or more.")
        with ray_cluster(ray) as cluster, self._open() as (file, workspace):
            if retry_rejected:
                forget_rejections(workspace)
            before = len(workspace.records(REJECTIONS))
            built, stopped = build_all(file, workspace, limit, cluster)
            restore_previews(file, workspace)
            page = write_review(file, workspace)
            if stopped:
                raise stopped
            unfinished = any(outcome.outcome == "not_built" for outcome in built.missing)
            notes = [] if unfinished else list(import_spec_ratings(file, workspace))
            if len(workspace.records(REJECTIONS)) > before:
                notes.append("The service rejected some calls. --retry-rejected sends them again.")
        return replace(built, review=page, notes=(*built.notes, *notes))

    @property
    def annotate(self) -> AnnotationAPI:
        """Ratings out and in: `annotate.import_ratings(...)`, `annotate.simulate()` and so on."""
        from venire.api.annotate import AnnotationAPI

        return AnnotationAPI(self.spec)

    def merge(
        self,
        other: Location,
        *,
        dry_run: bool = False,
        prefer: str | None = None,
        raters: Mapping[str, str] | None = None,
    ) -> MergeResult:
        """Bring in the images, paid replies, assignments, ratings and judgments of another copy.

        Args:
            other: That copy's spec, or its folder. It is only read.
            dry_run: Only say what would come in, and list the conflicts.
            prefer: `ours` or `theirs`: whose version counts in a conflict.
            raters: By their id of a rater, the id that this person has here, or a new one.

        Returns:
            What came in, and what it had cost.

        Raises:
            CheckError: There are conflicts, so nothing was merged. Its `result` lists them.
            InputError: `other` is no copy of this study.
        """
        from venire.api.merge import merge_study

        return merge_study(self.spec, Path(other), dry_run, prefer, raters or {})

    def table(self, name: str) -> pd.DataFrame:
        """One table, whether or not the gates pass. This `Benchmark` may also name a release.

        Args:
            name: `items`, `probes`, `triplets`, `ratings`, `norms`, `comments`, `background`,
                `judgments`, `measures` or `outcomes`.

        Returns:
            Its rows as a release would hold them, with hashes in place of images. A study's
            `judgments` are those of every judge, and its `comments` those on every question.

        Raises:
            InputError: There is no such table.
        """
        from venire.api.tables import read_study_table

        return read_study_table(self.spec, name)

    def validate(self, *, round: str | None = None) -> ValidationResult:
        """Run the gates, and write the report.

        Args:
            round: Count this round alone, such as a pilot. Its report has a folder of its own.

        Returns:
            Each gate's result, and the agreement on each question. A failed gate is no error.

        Raises:
            InputError: The spec has changed since the last build, or waives an unknown gate;
                or the round has no ratings.
        """
        from venire.api.validate_study import validate_study

        with self._open() as (file, workspace):
            return validate_study(file, workspace, round)[1]

    def release(self) -> ReleaseResult:
        """Run the gates, then write the release folder.

        Returns:
            The folder, and the gates' results.

        Raises:
            BlockedError: A gate neither passes nor is waived.
            InputError: As for `validate`; or this version is released already with other content;
                or a text that would be released names a rater.
        """
        from venire.api.validate_study import validate_study
        from venire.publish.release import write_release

        with self._open() as (file, workspace):
            study, validation = validate_study(file, workspace)
            if not validation.passed:
                raise BlockedError(validation)
            path = write_release(file, workspace, study, validation.gates)
        return ReleaseResult(path, validation)

    def verify(self) -> IntegrityReport:
        """Check the ledger and every stored file of the workspace.

        Returns:
            Each damaged or missing file, with how to get it back. Such a file is no error.

        Raises:
            InputError: There is no workspace.
            CheckError: The ledger itself is damaged.
        """
        from venire.workspace.integrity import check_workspace

        # The spec is not read: a mistake in it, or the lack of one, must not hide damage.
        folder = self.spec.parent if self.spec.is_file() else self.spec
        return check_workspace(folder / "workspace")

    def prune(self, *, delete: bool = False) -> PruneResult:
        """Say how much space old attempts and old copies of tables take.

        Args:
            delete: Remove them for good.

        Returns:
            The number and size of the files, by kind.

        Raises:
            InputError: The spec has changed since the last build.
            CheckError: A stored file is damaged, so an old copy may be needed.
        """
        from venire.builders.prune import prune_workspace
        from venire.specs.loader import load_spec
        from venire.workspace.store import open_workspace

        file = load_spec(self.spec)
        with open_workspace(file.workspace, write=delete) as workspace:
            return prune_workspace(file, workspace, delete)

    @contextmanager
    def _open(self, planning: bool = False) -> Iterator[tuple[SpecFile, Workspace]]:
        from venire.merge.recovery import recover_answers
        from venire.specs.loader import load_spec
        from venire.workspace.store import open_workspace

        file = load_spec(self.spec)
        # A plan writes nothing, unless it must first download what the spec starts from.
        with open_workspace(file.workspace, write=not planning or file.spec.downloads) as workspace:
            if workspace.writing:
                recover_answers(workspace)
            if file.spec.base:
                from venire.api.import_base import import_base

                import_base(file, workspace)
            yield file, workspace


@storage_errors()
def init(template: str, folder: Location) -> Benchmark:
    """Start a study from a template.

    Args:
        template: Its name, such as `own-images` or `cultural-pairs`.
        folder: Where the spec is written. It is created if need be.

    Returns:
        The new study, not yet built.

    Raises:
        InputError: There is no such template, or a file of yours would be overwritten.
    """
    from venire.specs.copy_template import copy_template

    return Benchmark(copy_template(template, Path(folder)))


def demo(folder: Location) -> list[ReleaseResult]:
    """Release a rehearsal with simulated raters, and grounding probes: no key, GPU or network.

    Args:
        folder: Where the two studies are written.

    Returns:
        The two releases.

    Raises:
        InputError: A file of yours would be overwritten.
    """
    rehearsal = init("rehearsal", Path(folder, "rehearsal"))
    probes = init("grounding-probes", Path(folder, "grounding-probes"))
    rehearsal.build()
    rehearsal.annotate.simulate()
    probes.build()
    return [rehearsal.release(), probes.release()]
