"""The base class of every chat provider, and what one may read of a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from venire.providers.chat.messages import ChatRequest, ImageRef, Reply
from venire.specs.chat import ChatModel
from venire.specs.model_names import without_folder

if TYPE_CHECKING:
    from venire.providers.cluster import Cluster
    from venire.workspace.store import Workspace


class ChatContext(Protocol):
    """What a provider may read of the study."""

    @property
    def folder(self) -> Path:
        """What a relative path in the model's name starts from."""

    def read_image(self, image: ImageRef) -> bytes:
        """The PNG or JPEG file that a request refers to. Any thread may call it.

        Raises:
            CheckError: The stored file is missing or damaged. Let it pass.
        """


@dataclass(frozen=True)
class WorkspaceContext:
    """The `ChatContext` of a workspace. Its other fields are for the built-in local models."""

    folder: Path
    workspace: "Workspace"
    cluster: "Cluster | None"
    function: Callable[[Any], Any] | None = None  # the model, if it is the user's own code

    def read_image(self, image: ImageRef) -> bytes:
        return self.workspace.get(image.hash)


class ChatProvider(ABC):
    """Calls one chat model. A subclass writes `send` and `read`; the rest has defaults.

    venire supplies the cache, the budget, the rate limiter and the retries. It also makes a
    provider just to estimate a cost or to read stored replies, so only `open`, `send` and `close`
    may need an SDK, a key or the network. Import heavy libraries there.

    Attributes:
        remote: Whether a service runs the model. It then needs a `price`, and gets `concurrency`
            calls at once. A local model is free, gets one call at a time, and is taken to repeat
            itself at temperature 0.
        constrains: Whether a local model answers with one of a request's `choices`, if it has any.
        spec_keys: Which of the keys `base_url`, `api_version`, `reasoning`, `extra_body`,
            `token_limit_field`, `revision`, `device` and `tiles` the provider reads. Setting
            another of them is an error.
        model: The user's settings, with the spec's keys as attributes. `model.model_name` is what
            follows `<provider>/`.
        context: Gives the images of a request.
    """

    remote: ClassVar[bool] = True
    constrains: ClassVar[bool] = False
    spec_keys: ClassVar[tuple[str, ...]] = ()

    def __init__(self, model: ChatModel, context: ChatContext) -> None:
        """Keep both arguments as attributes. A subclass may also check them.

        Raises:
            InputError: The provider cannot serve this model, or these settings.
        """
        self.model, self.context = model, context

    @property
    def name(self) -> str:
        """The model's name in judgments and releases: never a local path."""
        return without_folder(self.model.model)

    def settings(self) -> Mapping[str, Any]:
        """All that shapes an answer, beside the model's name and the request.

        Returns:
            JSON data for the cache key; by default, the `spec_keys` that are set. After a change
            here every call is bought again, so leave out whatever has its default value.
        """
        values = {key: getattr(self.model, key) for key in self.spec_keys}
        return {key: value for key, value in values.items() if value is not None}

    def identity(self) -> Mapping[str, Any]:
        """The provider's part of the cache key. Override `settings`, which cannot lose the name."""
        return {**self.settings(), "model": self.model.model}

    def open(self) -> None:  # noqa: B027
        """Check the key and make the client, or load the weights.

        It runs before the first `send`, and not at all when every reply is stored.

        Raises:
            InputError: A package or a key is missing, or a setting is wrong.
            StoppedError: It may work later, as after a failed download.
        """

    @abstractmethod
    def send(self, request: ChatRequest) -> bytes:
        """Make one call, from any thread. Never retry: only venire's retries are in the budget.

        Args:
            request: What to ask. For the budget to hold, limit the reply to
                `self.model.output_tokens(request.max_tokens)` tokens.

        Returns:
            A JSON object with all that `read` needs, and no secret: it is stored as it is.
            Anything else, or an object with an `error`, counts as a `LostError`.

        Raises:
            BusyError: Not charged. venire waits, and sends it again.
            LostError: Perhaps charged. It counts as spent, and is sent again.
            RejectedError: Not charged, and perhaps the fault of this input alone. If it names the
                temperature, the request comes again with None for that.
            StoppedError: Not charged, and no other call would fare better. The run stops, and the
                same command resumes it.
        """

    @abstractmethod
    def read(self, body: Any) -> Reply:
        """Parse a stored reply. A pure function, which may run often and without `open`.

        Args:
            body: What `send` returned, decoded from JSON, perhaps by an earlier version.

        Returns:
            The answer, or the reason why there is none.

        Raises:
            ValueError, TypeError, AttributeError, LookupError: The body has another shape. The
                reply then counts as `unreadable`.
        """

    def close(self) -> None:  # noqa: B027
        """Release what `open` took. It runs only after an `open` that succeeded."""
