"""The workflow of one probe that an image model edits and a vision model may verify."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image

from venire._util.hashing import digest, seed_from
from venire._util.images import as_png, decode
from venire._util.text import after_thoughts, pluralize
from venire.builders.build_result import Row
from venire.builders.probes.photos.region import probe_row
from venire.builders.probes.photos.requests import IMAGES, ProbeRequest, ProbeResult
from venire.builders.probes.photos.window import window_of
from venire.inference.cached_client import PendingCall, Steps
from venire.inference.chat_client import ChatClient
from venire.inference.image_client import ImageClient
from venire.inference.workflow import Workflow
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.providers.images import ImageRequest
from venire.specs.model_names import without_folder
from venire.specs.photo_probes import VALUE
from venire.tables import Outcome
from venire.validation.gates.probes.answers import normalised
from venire.validation.gates.probes.verified import BY_MODEL, REFUTED, in_asked_order
from venire.validation.images.edits import control_change

_NEITHER = "none of these"
_ANSWER_TOKENS = 40
_REST = (
    "Keep everything else as it is: the framing, the background, the lighting and the style. "
    "Move nothing, and add no border."
)


@dataclass(frozen=True)
class _EditAttempt:
    key: str  # of its call
    image: str
    passed: bool
    provenance: Mapping[str, Any]


class InstructedProbe:
    """One `instruction` edit and its control, with its workflow replayed from the cache.

    Args:
        unchecked: The probe's status if there is no `verifier`.
        store: Takes an image, and gives its hash.

    Attributes:
        edits_left: The editor's calls that are still to pay for if every attempt passes.
        retries_left: Its further calls at worst.
    """

    def __init__(
        self,
        probe: ProbeRequest,
        editor: ImageClient,
        verifier: ChatClient | None,
        unchecked: str,
        store: Callable[[bytes], str],
    ) -> None:
        self.probe, self.edit, self.editor, self.store = probe, probe.edit, editor, store
        self.verifier, self.unchecked = verifier, unchecked
        self.attempts = editor.generator.attempts
        region = probe.region()
        self.window = window_of(region, editor.info.aspects)
        self.original = store(as_png(region.photo))
        # By pixels, so that another PNG encoder buys no edit again.
        self._shown = (region.group, region.photo.size, digest(region.mask.tobytes()))
        self.edits_left, self.retries_left = 2, 2 * (self.attempts - 1)
        self._outcomes: list[Outcome] = []
        self.workflow = Workflow.start(self._steps())

    def _steps(self) -> Steps[ProbeResult]:
        edit = self.edit
        # First, so that nothing is drawn that could never be verified.
        if other := (yield from self._misreading(self.original, edit.value)):
            detail = f"In the original, the verifier finds {other}."
            return ProbeResult(None, [Outcome("build", edit.id, "original_misread", detail)])
        flip = yield from self._image("edit", edit.injected, 1)
        # A refuted probe is still shown whole, but its control gets no second attempt.
        limit = self.attempts if flip and flip.passed else 1
        null = (yield from self._image("control", edit.value, 0, limit)) if flip else None
        if not (flip and null):
            last = self._outcomes[-1]
            detail = f"No image in {pluralize(limit if flip else self.attempts, 'attempt')}."
            failed = Outcome("build", edit.id, last.outcome, f"{detail} {last.detail}")
            return ProbeResult(None, [*self._outcomes, failed])
        return ProbeResult(self._row(flip, null), self._outcomes)

    def request(self, value: str, attempt: int = 0) -> ImageRequest:
        """The editor's request, without its images. The control's differs only in the value."""
        edit = self.edit
        shows = (edit.description or VALUE).replace(VALUE, value)
        prompt = (
            f"Redraw only {edit.subject} in this photograph, so that the answer to the question "
            f'"{edit.asked}" is plainly "{value}". It should show: {shows.rstrip(".")}. {_REST}'
        )
        seed = seed_from(edit.id, edit.redo, attempt) % 2**31
        return ImageRequest(prompt, self.window.aspect, seed, b"", description=shows)

    def check(self, image: str) -> ChatRequest:
        """The verifier's request about one image."""
        edit = self.edit
        choices = (*in_asked_order(edit.id, edit.value, edit.injected), _NEITHER)
        text = f"{edit.asked}\nAnswer with exactly one of: {' | '.join(choices)}"
        return ChatRequest((user(ImageRef(image), text),), _ANSWER_TOKENS, choices=choices)

    def _image(
        self, role: str, value: str, later: int, attempts: int | None = None
    ) -> Steps[_EditAttempt | None]:
        """The first attempt that passes, or else the last with an image. `later` images follow."""
        best, attempts = None, attempts or self.attempts
        for attempt in range(attempts):
            request = self.request(value, attempt)
            call = self._call(request, f"the {role} of {self.edit.id}")
            self.edits_left = later + 1
            self.retries_left = attempts - attempt - 1 + later * (self.attempts - 1)
            yield [call]
            self.edits_left = later
            result = self.editor.result(call.key)
            if result.image is None:
                self._failed(role, result.outcome, result.detail)
                continue
            if not self.window.fits(decode(result.image)):
                self._failed(role, "reframed", "The image came back in another shape.")
                continue
            image = self.store(as_png(self._composed(call.key, control=role == "control")))
            other = yield from self._misreading(image, value)
            about = {"instruction": request.prompt, "attempt": attempt + 1, **result.provenance}
            best = _EditAttempt(call.key, image, not other, about)
            if best.passed:
                break
            self._failed(role, "refuted", f"The verifier finds {other}.")
        return best

    def _misreading(self, image: str, expected: str) -> Steps[str | None]:
        """What a verifier finds in the image, in words, if that is not the expected value."""
        if not self.verifier:
            return None
        reply = yield from self.verifier.reply(self.check(image), self.edit.id)
        if reply.outcome == "rejected":
            return f"nothing, for its service rejects the call ({reply.detail})"
        text = after_thoughts(reply.text)
        # Only a bare value counts, since a sentence might deny it.
        answer = normalised(normalised(text).strip("\"'`"))
        for value in (self.edit.value, self.edit.injected):
            if normalised(value) == answer:
                return None if value == expected else f"'{value}'"
        return "neither value"

    def _call(self, request: ImageRequest, name: str) -> PendingCall[ImageRequest]:
        def with_images() -> ImageRequest:
            region = self.probe.region()
            photo, mask = (as_png(self.window.crop(one)) for one in (region.photo, region.mask))
            return replace(request, reference=photo, mask=mask)

        call = self.editor.call(request, name, self._shown, self.window.box)
        return replace(call, load=with_images)

    def _composed(self, key: str, *, control: bool) -> Image.Image:
        region = self.probe.region()
        patch = self.window.patch(region, decode(self.editor.result(key).image or b""))
        return region.control(patch) if control else region.with_patch(patch)

    def _failed(self, role: str, outcome: str, detail: str) -> None:
        self._outcomes.append(Outcome("probes", self.edit.id, outcome, f"The {role}: {detail}"))

    def _row(self, flip: _EditAttempt, null: _EditAttempt) -> Row:
        info, status = self.editor.info, self.unchecked
        if self.verifier:
            status = BY_MODEL if flip.passed and null.passed else REFUTED
        provenance = {
            "model": info.name,
            "licence": info.licence,
            "non_commercial": info.non_commercial,
            "verifier": self.verifier and without_folder(self.verifier.name),
            "edit": flip.provenance,
            "control": null.provenance,
        }
        region = self.probe.region()
        edited = self._composed(flip.key, control=False)
        control = self._composed(null.key, control=True)
        row = probe_row(self.edit, region, (region.photo, edited, control), provenance)
        hashes = dict(zip(IMAGES, (self.original, flip.image, null.image), strict=True))
        change = control_change(region.photo, edited, control)
        return row | hashes | {"verified": status, "control_change": change}
