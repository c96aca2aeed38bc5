"""The contract of an image provider. See docs/generation.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from pydantic import ValidationError

from venire.providers.local.packed import Packed
from venire.specs.base import Mistake, Model
from venire.specs.generator import Generator, Method
from venire.specs.mistakes import mistakes_in

Options = TypeVar("Options", bound=Model)


@dataclass(frozen=True)
class ImageRequest:
    """One image to draw."""

    prompt: str
    aspect: str  # width to height, like "4:3"
    seed: int  # below 2**31; under `noise` and `switch` the variants of a pair share it
    reference: bytes | None = None  # a PNG or JPEG to edit; the prompt is then an instruction
    lead_prompt: str | None = None  # drives the first steps, before `prompt` takes over
    lead_steps: int | None = None  # how many; None leaves it to the provider
    description: str | None = None  # of an edit's result, for a model that follows no instruction
    mask: bytes | None = None  # a PNG of the reference's size, white where it may change; a hint


@dataclass(frozen=True)
class ImageResult:
    """What a reply holds: an image, or the reason why it has none."""

    image: bytes | None
    outcome: str = "ok"  # else one word to count by, like "refused" or "no_image"
    detail: str = ""
    usd: float | None = None  # from the usage in the reply; None counts as the most it could be
    # Released with the image, so never a local path: `revision`, `seed` if it was used, and so on.
    provenance: Mapping[str, Any] = field(default_factory=dict)


Drawing = ImageResult  # the name that plug-ins for venire 0.1.0 import


@dataclass(frozen=True)
class Price:
    """US dollars for one call."""

    expected: float
    at_most: float


FREE = Price(0.0, 0.0)


@dataclass(frozen=True)
class ModelInfo:
    """What a model can do, and on what terms."""

    name: str  # as released, like "gemini/gemini-3-pro-image": never a local path
    methods: tuple[Method, ...]
    licence: str | None = None
    non_commercial: bool = False
    aspects: tuple[str, ...] | None = None  # None: any
    concurrency: int = 1  # threads that may be in `send` at once
    requests_per_minute: float | None = None
    notes: tuple[str, ...] = ()  # shown by `plan` and `build`


class ImageProvider(Protocol):
    """Draws images with one model. Only `open`, `send` and `close` may need an extra, a key or
    the network, so import heavy libraries there.

    A wrong spec is a `Mistake`, whose place starts at the generator: `"options", "steps"`.
    """

    def __init__(self, generator: Generator, folder: Path) -> None:
        """Check the options, and touch no file. `folder` holds the spec."""

    def settings(self) -> Mapping[str, Any]:
        """The options that shape an image, as JSON data. A change here redraws everything, so
        leave out the device and the like, and whatever has its default value."""

    def describe(self) -> ModelInfo:
        """May read small local files."""

    def price(self, request: ImageRequest) -> Price | None:
        """None if unknown. To plan an edit, this is asked with an empty `reference`."""

    def open(self) -> None:
        """Check the extra and the key, or load the weights. Runs once, before the first `send`,
        and not at all when every answer is stored."""

    def send(self, request: ImageRequest) -> bytes:
        """Make one call, from any thread, and return all that `read` needs. Never retry.

        A local model holds its own lock while it uses the GPU and encodes after releasing it;
        with a `concurrency` of 2 the next image is then drawn meanwhile.

        Raises:
            BusyError: Not charged. The runner waits, and sends it again.
            LostError: Perhaps charged. The runner sends it again.
            StoppedError: Not charged, and no other call would fare better.
        """

    def read(self, raw: bytes) -> ImageResult:
        """A pure function of a stored reply. A refusal is an outcome, and no error."""

    def close(self) -> None:
        """Release what `open` took."""


@runtime_checkable
class BatchProvider(Protocol):
    """What an image provider adds to serve `batch: true`. Each may raise as `send` does."""

    def submit(self, label: str, requests: Mapping[str, ImageRequest]) -> str:
        """Start a job for these requests, by key, and return its id."""

    def find(self, label: str) -> str | None:
        """The id of the job that was started with this label, if there is one."""

    def collect(self, job: str) -> Mapping[str, bytes] | None:
        """Raw replies by key, or None while the job runs. A key left out was not charged.

        Raises:
            GoneError: There is no such job.
        """


@runtime_checkable
class PortableProvider(Protocol):
    """What an image provider adds to run on a cluster, in place of `open`, `send` and `close`."""

    def packed(self) -> Packed[ImageRequest]: ...


def checked_options(kind: type[Options], generator: Generator) -> Options:
    """The generator's `options`, held to a provider's own model of them."""
    try:
        return kind.model_validate(generator.options)
    except ValidationError as error:
        first = mistakes_in(error, generator.options)[0]
        raise Mistake(first.what, first.fix, "options", *first.at) from None
