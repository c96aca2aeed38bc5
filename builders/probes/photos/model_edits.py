"""Plans and runs the editor's and the verifier's calls for all `instruction` probes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from venire._util.errors import InputError
from venire.builders.build_result import BuildResult
from venire.builders.probes.photos.instructed import InstructedProbe
from venire.builders.probes.photos.requests import ProbeRequest, ProbeResult
from venire.inference.chat_client import ChatClient
from venire.inference.cost import Cost, no_budget_note, over_budget_note, total_cost
from venire.inference.image_client import ImageClient
from venire.inference.workflow import run_workflows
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
        self,
        file: SpecFile,
        photos: PhotoProbes,
        at: tuple[str, str],
        workspace: Workspace,
        cluster: Cluster | None,
    ) -> None:
        assert photos.editor
        self.editor = _Editor(file, photos.editor, workspace, (*at, "editor"), cluster)
        model = photos.verifier
        self.verifier = ChatClient(model, workspace, file.folder, cluster) if model else None
        self.probes: dict[str, InstructedProbe] = {}  # by id
        self._unchecked = SEE_RATINGS if photos.raters else UNVERIFIED

    def identity(self) -> list[object]:
        """Everything about the models that shapes a probe."""
        checker = self.verifier.identity if self.verifier else self._unchecked
        if self.verifier and (temperature := self.verifier.model.temperature) != 0:
            checker = {**self.verifier.identity, "temperature": temperature}
        return [self.editor.generator.model, self.editor.provider.settings(), checker]

    def start(self, requests: Sequence[ProbeRequest], store: Callable[[bytes], str]) -> None:
        """Take these probes as far as the cached answers go."""
        for request in requests:
            probe = InstructedProbe(request, self.editor, self.verifier, self._unchecked, store)
            self.probes[request.edit.id] = probe

    def unfinished(self) -> list[InstructedProbe]:
        """The probes that need calls. One that is half paid for comes before a new one."""
        waiting = [probe for probe in self.probes.values() if probe.workflow.waiting]
        return sorted(waiting, key=lambda probe: not probe.workflow.steps_answered)

    def results(self) -> dict[str, ProbeResult]:
        return {name: done for name, one in self.probes.items() if (done := one.workflow.result)}

    def cost(self) -> Cost:
        """Expected: each next attempt passes. At worst: all are used, at the top price."""
        edits: list[ImageRequest] = []
        retries: list[ImageRequest] = []
        checks: list[ChatRequest] = []
        rechecks: list[ChatRequest] = []
        for probe in self.unfinished():
            request = probe.request(max(probe.edit.value, probe.edit.injected, key=len))
            edits += [request] * probe.edits_left
            retries += [request] * probe.retries_left
            checks += [probe.check(probe.original)] * probe.edits_left
            if self.verifier:
                checks += [call.request for call in probe.workflow.calls_to(self.verifier)]
            rechecks += [probe.check(probe.original)] * probe.retries_left
        cost = self.editor.cost_of(edits, [*edits, *retries])
        notes = self.editor.notes() + no_budget_note(cost, "editor")
        if self.verifier:
            total = total_cost(cost, self.verifier.cost_of(checks, [*checks, *rechecks]))
            cost = replace(total, budget_usd=cost.budget_usd)
        notes += over_budget_note(cost, "every probe", "`build` stops there.")
        return replace(cost, notes=tuple(notes))

    def run(self, probes: Sequence[InstructedProbe]) -> BuildResult:
        """Send the calls of these probes. Returns a result without rows, for the spending."""
        if probes and self.editor.budget_usd is None:  # before the verifier is paid
            self.editor.require_budget([probes[0].request(probes[0].edit.value)])
        # Checks go first: they are cheap, and finish what is paid for.
        clients = [client for client in (self.verifier, self.editor) if client]
        with self.editor, self.verifier or nullcontext():
            workflows = [probe.workflow for probe in probes]
            stopped = run_workflows(workflows, clients, "Editing photographs")
        result = BuildResult(stopped=stopped).with_spending(*clients)
        return replace(result, notes=tuple(self.editor.notes())) if result.calls else result
