"""The editor and the verifier, at work on many probes side by side."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from venire._util.errors import InputError, StoppedError
from venire._util.progress import progress
from venire.builders.probes.photos.instructed import DrawCall, Instructed, Need
from venire.builders.probes.photos.requests import AT, Made, ProbeRequest
from venire.inference.chat_client import ChatClient
from venire.inference.cost import Cost
from venire.inference.image_client import ImageClient
from venire.inference.runner import Service, run_calls
from venire.inference.workflow import Workflow
from venire.providers.chat import ChatRequest, Reply
from venire.providers.cluster import Cluster
from venire.providers.images import ImageRequest
from venire.specs.loader import SpecFile
from venire.specs.photo_probes import PhotoProbes
from venire.validation.gates.probes.verified import SEE_RATINGS, UNVERIFIED
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import Workspace

_TOGETHER = 32  # probes, so that a stop leaves few half paid for


class _Editor(ImageClient):
    def error(self, what: str, fix: str, *at: str | int) -> InputError:
        if at == ("match",):  # an editor has no such key
            what = f"'{self.generator.model}' cannot edit a photograph."
            fix, at = "Choose Gemini, FLUX.2-klein or SDXL.", ("model",)
        return super().error(what, fix, *at)


class Editing:
    """Making one calls nothing."""

    def __init__(
        self, file: SpecFile, photos: PhotoProbes, workspace: Workspace, cluster: Cluster | None
    ) -> None:
        assert photos.editor
        self.easel = _Editor(file, photos.editor, workspace, (*AT, "editor"), cluster)
        self.chat = (
            ChatClient(photos.verifier, workspace, file.folder, cluster)
            if photos.verifier
            else None
        )
        self.calls, self.spent_usd = 0, 0.0
        self.talks: dict[str, Workflow[Need, Reply | None, Made]] = {}
        self._probes: dict[str, Instructed] = {}
        self._unchecked = SEE_RATINGS if photos.raters else UNVERIFIED
        self._editor: Service[ImageRequest] | None = None

    def identity(self) -> list[object]:
        """All of the models that shapes a probe."""
        checker = self.chat.identity if self.chat else self._unchecked
        return [self.easel.generator.model, self.easel.provider.settings(), checker]

    def take_up(self, probes: Sequence[ProbeRequest], store: Callable[[bytes], str]) -> None:
        """Bring these probes as far as the stored answers go."""
        verifier = self.chat.name if self.chat else None
        for probe in probes:
            one = Instructed(probe, self.easel, verifier, self._unchecked, store)
            self._probes[probe.edit.id], self.talks[probe.edit.id] = one, Workflow(one.steps())
        self._catch_up(list(self._probes))

    def cost(self, names: Sequence[str]) -> Cost:
        """Expected: each next try passes. At worst: all attempts are used, at the top price."""
        usual: list[ImageRequest] = []
        retries: list[ImageRequest] = []
        checks: list[ChatRequest] = []
        rechecks: list[ChatRequest] = []
        for name, need in self._needs(names).items():
            probe = self._probes[name]
            request = probe.request(max(probe.edit.value, probe.edit.injected, key=len))
            usual += [request] * need.drawings
            retries += [request] * need.retries
            checks += [probe.check(probe.original)] * need.drawings
            checks += [need.call] if isinstance(need.call, ChatRequest) else []
            rechecks += [probe.check(probe.original)] * need.retries
        usd = sum(self.easel.price(request).expected for request in usual)
        worst = sum(self.easel.price(request).at_most for request in [*usual, *retries])
        calls, more, notes = len(usual), len(retries), self.easel.notes()
        budget, spent = self.easel.generator.budget_usd, self.easel.account.spent_usd
        if worst and budget is None:
            notes.append("`build` spends nothing until the editor has a `budget_usd`.")
        if self.chat:
            # Numbered, because they stand for checks of images that are yet to be drawn.
            every = [replace(one, sample=n) for n, one in enumerate([*checks, *rechecks], 1)]
            usd += self.chat.estimate(every[: len(checks)]).usd
            worst += self.chat.estimate(every).usd_at_most
            calls, more = calls + len(checks), more + len(rechecks)
        if budget is not None and usd and spent + usd > budget:
            notes.append("The budget may not cover every probe. `build` stops there.")
        return Cost(calls, calls + more, usd, worst, spent, budget, tuple(notes))

    def finish(self, names: Sequence[str]) -> StoppedError | None:
        if names and self.easel.generator.budget_usd is None:
            probe = self._probes[names[0]]
            if self.easel.price(probe.request(probe.edit.value)).at_most:
                raise self.easel.error(
                    f"'{self.easel.generator.model}' costs money, and the spec sets no budget.",
                    "See the cost with `venire plan`, then add `budget_usd:` to the editor.",
                )
        with ExitStack() as opened:
            if self.chat:
                opened.enter_context(self.chat)
            for start in range(0, len(names), _TOGETHER):
                while needs := self._needs(names[start : start + _TOGETHER]):
                    stopped = self._send([need.call for need in needs.values()], opened)
                    self._catch_up(list(needs))
                    if stopped:
                        return stopped
        return None

    def _needs(self, names: Sequence[str]) -> dict[str, Need]:
        return {name: need for name in names if (need := self.talks[name].waiting)}

    def _catch_up(self, names: Sequence[str]) -> None:
        while needs := self._needs(names):
            checks = {n: one.call for n, one in needs.items() if isinstance(one.call, ChatRequest)}
            replies = self.chat.stored(checks.values()) if self.chat else []
            answers = {n: reply for n, reply in zip(checks, replies, strict=True) if reply}
            names = [
                name
                for name, need in needs.items()
                if name in answers
                or (not isinstance(need.call, ChatRequest) and self._drawn(need.call))
            ]
            for name in names:
                self.talks[name].answer(answers.get(name))

    def _drawn(self, call: DrawCall) -> bool:
        return self.easel.account.answered(call.key)

    def _send(self, calls: list[DrawCall | ChatRequest], opened: ExitStack) -> StoppedError | None:
        """Checks go first: they are cheap, and finish what is paid for."""
        checks = [call for call in calls if isinstance(call, ChatRequest)]
        if self.chat and checks:
            before = self.chat.calls, self.chat.spent_usd
            stopped = self.chat.ask(checks, "Checking edits").stopped
            self.calls += self.chat.calls - before[0]
            self.spent_usd += self.chat.spent_usd - before[1]
            return stopped
        try:
            return self._draw([call for call in calls if not isinstance(call, ChatRequest)], opened)
        except StoppedError as error:
            return error

    def _draw(self, calls: list[DrawCall], opened: ExitStack) -> StoppedError | None:
        easel = self.easel
        editor = self._editor = self._editor or opened.enter_context(easel.opened())
        # Read afresh, because the verifier spends from the same workspace.
        account = easel.account = CallLedger(easel.workspace, easel.generator.budget_usd)
        service = Service[Callable[[], ImageRequest]](
            lambda request: editor.send(request()),
            editor.cost,
            editor.concurrency,
            editor.requests_per_minute,
        )
        with progress("Editing photographs", len(calls)) as advance:

            def answered(_: DrawCall) -> tuple[()]:
                advance()
                return ()

            stopped = run_calls(calls, answered, service, account)
        self.calls += account.calls_now
        self.spent_usd += account.spent_now_usd
        return stopped
