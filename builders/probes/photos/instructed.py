"""One probe that an image model edits and a vision model may check, call by call."""

import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image

from venire._util.hashing import digest, seed_from
from venire._util.images import as_png, decode
from venire._util.text import pluralize
from venire.builders.build_result import Row
from venire.builders.probes.photos.region import probe_row
from venire.builders.probes.photos.requests import IMAGES, Made, ProbeRequest
from venire.builders.probes.photos.window import window_of
from venire.inference.call import Call
from venire.inference.image_client import ImageClient
from venire.providers.chat import ChatRequest, ImageRef, Reply, user
from venire.providers.images import ImageRequest
from venire.specs.photo_probes import VALUE, PhotoEdit
from venire.specs.provided import without_folder
from venire.tables import Outcome
from venire.validation.gates.probes.answers import normalised
from venire.validation.gates.probes.verified import BY_MODEL, REFUTED, in_asked_order

DrawCall = Call[Callable[[], ImageRequest]]  # its pictures are cut only when it is sent

_NEITHER = "none of these"
_ANSWER_TOKENS = 40
_REST = (
    "Keep everything else as it is: the framing, the background, the lighting and the style. "
    "Move nothing, and add no border."
)


@dataclass(frozen=True)
class Need:
    """A call without an answer. The reply to a check is sent back; a drawing is looked up."""

    call: DrawCall | ChatRequest
    drawings: int  # still to pay for if all goes well, this call included
    retries: int  # further drawings at worst


@dataclass(frozen=True)
class _Try:
    key: str  # of its call
    image: str
    passed: bool
    provenance: Mapping[str, Any]


class Instructed:
    """`verifier` is the vision model's name, and `unchecked` a probe's status without one."""

    def __init__(
        self,
        probe: ProbeRequest,
        easel: ImageClient,
        verifier: str | None,
        unchecked: str,
        store: Callable[[bytes], str],
    ) -> None:
        self.probe, self.edit, self.easel, self.store = probe, probe.edit, easel, store
        self.verifier, self.unchecked = verifier, unchecked
        self.attempts = easel.generator.attempts
        region = probe.region()
        self.window, self.group = window_of(region, easel.info.aspects), region.group
        self.original = store(as_png(region.photo))
        # By pixels, so that another PNG encoder buys no drawing again.
        self._shown = (region.group, region.photo.size, digest(region.mask.tobytes()))
        self._outcomes: list[Outcome] = []

    def steps(self) -> Generator[Need, Reply | None, Made]:
        edit = self.edit
        # First, so that nothing is drawn that could never be verified.
        if self.verifier:
            reply = yield Need(self.check(self.original), 2, 2 * (self.attempts - 1))
            if (read := _reading(reply, edit)) != edit.value:
                detail = f"In the original, the verifier finds {_quoted(read)}."
                return Made(None, [Outcome("build", edit.id, "original_misread", detail)])
        flip = yield from self._image("edit", edit.injected, 1)
        # A refuted probe is still shown whole, but its control deserves no second try.
        most = self.attempts if flip and flip.passed else 1
        null = (yield from self._image("control", edit.value, 0, most)) if flip else None
        if not (flip and null):
            last = self._outcomes[-1]
            detail = f"No image in {pluralize(most if flip else self.attempts, 'attempt')}."
            failed = Outcome("build", edit.id, last.outcome, f"{detail} {last.detail}")
            return Made(None, [*self._outcomes, failed])
        return Made(self._row(flip, null), self._outcomes)

    def request(self, value: str, attempt: int = 0) -> ImageRequest:
        """Without its pictures. The control is told as much as the edit, with the true value."""
        edit = self.edit
        wanted = (edit.description or VALUE).replace(VALUE, value)
        order = (
            f"Redraw only {edit.subject} in this photograph, so that the answer to the question "
            f'"{edit.asked}" is plainly "{value}". It should show: {wanted.rstrip(".")}. {_REST}'
        )
        seed = seed_from(edit.id, edit.redo, attempt) % 2**31
        return ImageRequest(order, self.window.aspect, seed, b"", description=wanted)

    def check(self, image: str) -> ChatRequest:
        edit = self.edit
        choices = (*in_asked_order(edit.id, edit.value, edit.injected), _NEITHER)
        text = f"{edit.asked}\nAnswer with exactly one of: {' | '.join(choices)}"
        return ChatRequest((user(ImageRef(image), text),), _ANSWER_TOKENS, choices=choices)

    def _image(
        self, role: str, value: str, later: int, attempts: int | None = None
    ) -> Generator[Need, Reply | None, _Try | None]:
        """The first try that passes, or else the last that gave a picture."""
        best, attempts = None, attempts or self.attempts
        for attempt in range(attempts):
            request = self.request(value, attempt)
            call = self._call(request, f"the {role} of {self.edit.id}")
            retries = attempts - attempt - 1 + later * (self.attempts - 1)
            yield Need(call, later + 1, retries)
            drawing = self.easel.drawing(call.key)
            if drawing.image is None:
                self._failed(role, drawing.outcome, drawing.detail)
                continue
            if not self.window.fits(decode(drawing.image)):
                self._failed(role, "reframed", "The image came back in another shape.")
                continue
            image = self.store(as_png(self._composed(call.key, control=role == "control")))
            read: str | None = value
            if self.verifier:
                read = _reading((yield Need(self.check(image), later, retries)), self.edit)
            about = {"instruction": request.prompt, "attempt": attempt + 1, **drawing.provenance}
            best = _Try(call.key, image, read == value, about)
            if best.passed:
                break
            self._failed(role, "refuted", f"The verifier finds {_quoted(read)}.")
        return best

    def _call(self, request: ImageRequest, name: str) -> DrawCall:
        def with_pictures() -> ImageRequest:
            region = self.probe.region()
            photo, mask = (as_png(self.window.cut(one)) for one in (region.photo, region.mask))
            return replace(request, reference=photo, mask=mask)

        bare = self.easel.call(request, name, self._shown, self.window.box)
        return Call(bare.key, with_pictures, bare.at_most_usd, name)

    def _composed(self, key: str, *, control: bool) -> Image.Image:
        region = self.probe.region()
        patch = self.window.patch(region, decode(self.easel.drawing(key).image or b""))
        return region.control(patch) if control else region.with_patch(patch)

    def _failed(self, role: str, outcome: str, detail: str) -> None:
        self._outcomes.append(Outcome("probes", self.edit.id, outcome, f"The {role}: {detail}"))

    def _row(self, flip: _Try, null: _Try) -> Row:
        info, status = self.easel.info, self.unchecked
        if self.verifier:
            status = BY_MODEL if flip.passed and null.passed else REFUTED
        provenance = {
            "model": info.name,
            "licence": info.licence,
            "non_commercial": info.non_commercial,
            "verifier": self.verifier and without_folder(self.verifier),
            "edit": flip.provenance,
            "control": null.provenance,
        }
        region = self.probe.region()
        edited = self._composed(flip.key, control=False)
        control = self._composed(null.key, control=True)
        row = probe_row(self.edit, region, (region.photo, edited, control), provenance)
        hashes = dict(zip(IMAGES, (self.original, flip.image, null.image), strict=True))
        return row | hashes | {"verified": status}


def _reading(reply: Reply | None, edit: PhotoEdit) -> str | None:
    """The one value that the reply gives. A sentence might deny it, so only the value counts."""
    text = re.sub(r"(?is)<think>.*?</think>", "", reply.text) if reply else ""
    said = normalised(normalised(text).strip("\"'`"))
    return next((one for one in (edit.value, edit.injected) if normalised(one) == said), None)


def _quoted(read: str | None) -> str:
    return f"'{read}'" if read else "neither value"
