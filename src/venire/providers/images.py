"""The contract of an image provider. See docs/generation.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from pydantic import ValidationError

from venire.providers.local.portable import PortableModel
from venire.specs.base import Mistake, Model
from venire.specs.generator import Generator, Method
from venire.specs.mistakes import mistakes_in
from venire.specs.registry import IMAGES, provider_class

Options = TypeVar("Options", bound=Model)


@dataclass(frozen=True)
class ImageRequest:
    """One image to generate, or one edit."""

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
    """A parsed reply: an image file, or the reason why there is none."""

    image: bytes | None
    outcome: str = "ok"  # else one word to count by, like "refused" or "no_image"
    detail: str = ""
    usd: float | None = None  # from the usage in the reply; None counts as the most it could be
    # Released with the image, so never a local path: `revision`, `seed` if it was used, and so on.
    provenance: Mapping[str, Any] = field(default_factory=dict)


Drawing = ImageResult  # the name that plug-ins for venire 0.1.0 import


@dataclass(frozen=True)
class Price:
    """US dollars for one call. `at_most` is reserved from the budget before it is sent."""

    expected: float
    at_most: float


FREE = Price(0.0, 0.0)


@dataclass(frozen=True)
class ModelInfo:
    """A model's capabilities, licence and rate limits."""

    name: str  # as released, like "gemini/gemini-3-pro-image": never a local path
    methods: tuple[Method, ...]
    licence: str | None = None
    non_commercial: bool = False
    aspects: tuple[str, ...] | None = None  # None: any
    concurrency: int = 1  # threads that may be in `send` at once
    requests_per_minute: float | None = None
    notes: tuple[str, ...] = ()  # shown by `plan` and `build`
    reply_bytes: int = 2_000_000  # of a usual reply; it limits the calls in a batch job


class ImageProvider(Protocol):
    """Generates images with one model.

    venire supplies the cache, the budget, the rate limiter and the retries. Only `open`, `send`
    and `close` may need an SDK, a key or the network, so import heavy libraries there.

    A wrong spec is a `venire.specs.base.Mistake`, whose place starts at the generator:
    `"options", "steps"`. `venire.providers.errors` has the errors of a failed call.
    """

    def __init__(self, generator: Generator, folder: Path) -> None:
        """Check the options, and touch no file.

        Args:
            generator: The spec's section. Its `model_name` is what follows `<provider>/`.
            folder: Holds the spec. Relative paths start here.

        Raises:
            Mistake: The model's name or an option is wrong.
        """

    def settings(self) -> Mapping[str, Any]:
        """The options that shape an image.

        Returns:
            JSON data for the cache key. A change here redraws everything, so leave out the device
            and the like, and whatever has its default value.
        """

    def describe(self) -> ModelInfo:
        """What the model can do. May read small local files, and is asked again after `open`.

        Raises:
            Mistake: The model cannot follow the spec.
        """

    def price(self, request: ImageRequest) -> Price | None:
        """What a call costs.

        Args:
            request: The call. To plan an edit, its `reference` is empty.

        Returns:
            `FREE`, a price, or None if it is unknown; the spec then needs `price_usd`.
        """

    def open(self) -> None:
        """Check the key and make the client, or load the weights.

        It runs once, before the first `send`, and not at all when every reply is stored.

        Raises:
            InputError: A package or a key is missing, or a setting is wrong.
            StoppedError: It may work later, as after a failed download.
        """

    def send(self, request: ImageRequest) -> bytes:
        """Make one call, from any thread. Never retry: only venire's retries are in the budget.

        A local model holds its own lock while it uses the GPU and encodes after releasing it;
        with a `concurrency` of 2 the next image is then drawn meanwhile.

        Args:
            request: What to generate or edit.

        Returns:
            All that `read` needs, in any format, and no secret: it is stored as it is.

        Raises:
            BusyError: Not charged. venire waits, and sends it again.
            LostError: Perhaps charged. It counts as spent, and is sent again.
            StoppedError: Not charged, and no other call would fare better. The build stops, and
                the same command resumes it.
        """

    def read(self, raw: bytes) -> ImageResult:
        """Parse a stored reply. A pure function, which may run often and without `open`.

        Args:
            raw: What `send` or `collect` returned, perhaps in an earlier version.

        Returns:
            The image and its cost. A refusal or a malformed reply is an outcome, and no error.
        """

    def close(self) -> None:
        """Release what `open` took. It runs only after an `open` that succeeded."""


@runtime_checkable
class BatchProvider(Protocol):
    """What an image provider adds to serve `batch: true`. Each method may raise as `send` does."""

    def submit(self, label: str, requests: Mapping[str, ImageRequest]) -> str:
        """Start a batch job.

        Args:
            label: Names the job, so that `find` can recover it if its id never arrives.
            requests: The job's requests, by key.

        Returns:
            The job's id.
        """

    def find(self, label: str) -> str | None:
        """The id of the job that `submit` started with this label, or None if there is none."""

    def collect(self, job: str) -> Mapping[str, bytes] | None:
        """Fetch a job's results.

        Args:
            job: Its id.

        Returns:
            Raw replies by key, or None while the job runs. A key left out was not charged.

        Raises:
            GoneError: There is no such job.
        """


@runtime_checkable
class PortableProvider(Protocol):
    """What an image provider adds to run on a cluster, in place of `open`, `send` and `close`."""

    def packed(self) -> PortableModel[ImageRequest]:
        """The model's weights and a picklable function that loads them. May raise as `open`."""


def checked_options(kind: type[Options], generator: Generator) -> Options:
    """Validate a generator's `options`.

    Args:
        kind: The provider's own options, as a subclass of `venire.specs.base.Model`.
        generator: What the provider was made with.

    Returns:
        An instance of `kind`.

    Raises:
        Mistake: For the first option that is unknown or wrong.
    """
    try:
        return kind.model_validate(generator.options)
    except ValidationError as error:
        first = mistakes_in(error, generator.options)[0]
        raise Mistake(first.what, first.fix, "options", *first.at) from None


def image_provider(generator: Generator, folder: Path) -> ImageProvider:
    """The provider that the spec in `folder` names. A wrong name or option is a `Mistake`."""
    kind: type[ImageProvider] = provider_class(IMAGES, generator.provider, "model")
    return kind(generator, folder)
