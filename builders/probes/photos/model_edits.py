"""Plans and runs the editor's and the verifier's calls for all `instruction` probes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from venire._util.errors import InputError, StoppedError
from venire.builders.probes.photos.instructed import InstructedProbe
from venire.builders.probes.photos.requests import AT, ProbeRequest, ProbeResult
from venire.inference.chat_client import ChatClient
from venire.inference.cost import Cost, no_budget_note, over_budget_note, total_cost
from venire.inference.image_client import ImageClient
from venire.inference.workflow import Workflow, run_workflows
from venire.providers.chat import ChatRequest
from venire.providers.cluster import Cluster
from venire.providers.images import ImageRequest
from venire.specs.loader import SpecFile
from venire.specs.photo_probes import PhotoProbes
from venire.validation.gates.probes.verified import SEE_RATINGS, UNVERIFIED
from venire.workspace.store import Workspace


class _Editor(ImageClient):
    def error(self, what: str, fix: str, *at: str | int) -> InputError:
        if at == ("match",):  # an editor has no such key
            what = f"'{self.generator.model}' cannot edit a photograph."
            fix, at = "Choose Gemini, FLUX.2-klein or SDXL.", ("model",)
        return super().error(what, fix, *at)


class ModelEdits:
    """The editor and the verifier, with a workflow for each probe that they make."""

    def __init__(
        self, file: SpecFile, photos: PhotoProbes, workspace: Workspace, cluster: Cluster | None
    ) -> None:
        assert photos.editor
        self.editor = _Editor(file, photos.editor, workspace, (*AT, "editor"), cluster)
        model = photos.verifier
        self.verifier = ChatClient(model, workspace, file.folder, cluster) if model else None
        # Checks go first: they are cheap, and finish what is paid for.
        self.clients = [client for client in (self.verifier, self.editor) if client]
        self.workflows: dict[str, Workflow[ProbeResult]] = {}  # by probe id
        self._probes: dict[str, InstructedProbe] = {}
        self._unchecked = SEE_RATINGS if photos.raters else UNVERIFIED

    def identity(self) -> list[object]:
        """Everything about the models that shapes a probe."""
        checker = self.verifier.identity if self.verifier else self._unchecked
        return [self.editor.generator.model, self.editor.provider.settings(), checker]

    def start(self, requests: Sequence[ProbeRequest], store: Callable[[bytes], str]) -> None:
        """Take these probes as far as the cached answers go."""
        for request in requests:
            probe = InstructedProbe(request, self.editor, self.verifier, self._unchecked, store)
            self._probes[request.edit.id] = probe
            self.workflows[request.edit.id] = Workflow.start(probe.steps())

    def cost(self) -> Cost:
        """Expected: each next attempt passes. At worst: all are used, at the top price."""
        edits: list[ImageRequest] = []
        retries: list[ImageRequest] = []
        checks: list[ChatRequest] = []
        rechecks: list[ChatRequest] = []
        for name, probe in self._probes.items():
            if not (waiting := self.workflows[name].waiting):
                continue
            request = probe.request(max(probe.edit.value, probe.edit.injected, key=len))
            edits += [request] * probe.edits_left
            retries += [request] * probe.retries_left
            checks += [probe.check(probe.original)] * probe.edits_left
            checks += [call.request for call in waiting if call.client is self.verifier]
            rechecks += [probe.check(probe.original)] * probe.retries_left
        cost = self.editor.cost_of(edits, [*edits, *retries])
        notes = self.editor.notes() + no_budget_note(cost, "editor")
        if self.verifier:
            total = total_cost(cost, self.verifier.cost_of(checks, [*checks, *rechecks]))
            cost = replace(total, budget_usd=cost.budget_usd)
        notes += over_budget_note(cost, "every probe", "`build` stops there.")
        return replace(cost, notes=tuple(notes))

    def run(self, names: Sequence[str]) -> StoppedError | None:
        if names and self.editor.budget_usd is None:  # before the verifier is paid
            probe = self._probes[names[0]]
            self.editor.require_budget([probe.request(probe.edit.value)])
        with self.editor, self.verifier or nullcontext():
            workflows = [self.workflows[name] for name in names]
            return run_workflows(workflows, self.clients, "Editing photographs")
