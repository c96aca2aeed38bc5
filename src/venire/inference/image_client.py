"""An image model behind the call cache and the budget."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from venire._util.errors import InputError
from venire._util.hashing import digest, fingerprint
from venire._util.images import clean_image
from venire.inference.cached_client import CachedClient, PendingCall
from venire.inference.runner import Service
from venire.providers.cluster import Cluster
from venire.providers.images import (
    BatchProvider,
    ImageRequest,
    ImageResult,
    PortableProvider,
    Price,
    image_provider,
)
from venire.providers.local.portable import LoadedModel
from venire.specs.base import Mistake
from venire.specs.generator import Generator
from venire.specs.loader import SpecFile
from venire.workspace.store import Workspace

ImageCall = PendingCall[ImageRequest]


class ImageClient(CachedClient[ImageRequest]):
    """An image model behind the call cache and the budget.

    Args:
        at: The generator's place in the spec, for errors.
        cluster: Where a local model runs, if not in this process.

    Raises:
        InputError: The generator asks for something that the model cannot do.
    """

    def __init__(
        self,
        file: SpecFile,
        generator: Generator,
        workspace: Workspace,
        at: tuple[str, ...],
        cluster: Cluster | None,
    ) -> None:
        super().__init__(workspace, generator.budget_usd)
        self.file, self.generator, self._at, self._cluster = file, generator, at, cluster
        try:
            self.provider = image_provider(self.generator, file.folder)
            self.info = self.provider.describe()
            self._check_generator()
        except Mistake as mistake:
            raise self.error(mistake.what, mistake.fix, *mistake.at) from None

    def error(self, what: str, fix: str, *at: str | int) -> InputError:
        return InputError(what, self.file.where(*self._at, *at), fix)

    def notes(self) -> list[str]:
        notes = list(self.info.notes)
        if self.info.non_commercial:
            notes.append(
                f"{self.info.name} has a non-commercial licence ({self.info.licence}). Check that "
                "it allows your use, and the licence that you give the images."
            )
        return notes

    def call(self, request: ImageRequest, name: str, *identity: object) -> ImageCall:
        """The call for a request. `identity` tells equal requests apart, such as a retry."""
        # Without what is unset, so that a field added to requests leaves stored answers valid.
        asked = {
            name: digest(value) if isinstance(value, bytes) else value
            for name, value in vars(request).items()
            if value is not None
        }
        key = fingerprint("image", self.generator.model, self.provider.settings(), asked, identity)
        return PendingCall(self, key, request, name)

    def price(self, request: ImageRequest) -> Price:
        # A stated price can raise the known one, but never lower it: the budget would not hold.
        try:
            own, known = self.generator.price_usd or 0.0, self.provider.price(request)
        except Mistake as mistake:
            raise self.error(mistake.what, mistake.fix, *mistake.at) from None
        if known:
            return Price(max(own, known.expected), max(own, known.at_most))
        if own:
            return Price(own, own)
        raise self.error(
            f"venire does not know the price of '{self.generator.model}'.",
            "Check the name. If it is right, add `price_usd:` with the most that one call costs.",
            "model",
        )

    def result(self, key: str) -> ImageResult:
        """The result of an answered call, with its image as raters would see it."""
        if rejection := self.ledger.rejection(key):
            outcome = "refused" if rejection.moderated else "turned_away"
            return ImageResult(None, outcome, rejection.reason, 0.0)
        result = self.provider.read(self.ledger.reply(key))
        if result.image is None:
            return result
        try:
            return replace(result, image=clean_image(result.image, "the reply"))
        except InputError as error:
            return replace(result, image=None, outcome="broken_image", detail=error.what)

    def _kind(self, request: ImageRequest) -> str:
        return "call" if request.reference is None else "edit"

    @contextmanager
    def _connect(self) -> Iterator[Service[ImageRequest]]:
        model: LoadedModel[ImageRequest] = self.provider
        if self._cluster and isinstance(self.provider, PortableProvider):
            model = self._cluster.load(self.provider.packed())
            concurrency: int | None = self._cluster.concurrency
        else:
            self.provider.open()
            concurrency = self.generator.concurrency
        with closing(model):
            # A model that has just been downloaded can say more, such as its licence.
            info = self.info = self.provider.describe()
            rate = self.generator.requests_per_minute or info.requests_per_minute
            yield Service(model.send, self._reply_usd, concurrency or info.concurrency, rate)

    def _no_budget_error(self) -> InputError:
        return self.error(
            f"'{self.generator.model}' costs money, and the spec sets no budget.",
            f"See the cost with `venire plan`, then add `budget_usd:` to the {self._at[-1]}.",
        )

    def _reply_usd(self, raw: bytes) -> float | None:
        usd = self.provider.read(raw).usd
        return None if usd is None else max(usd, self.generator.price_usd or 0)

    def _check_generator(self) -> None:
        generator = self.generator
        if generator.match not in self.info.methods:
            what = f"'{generator.model}' cannot match pairs by '{generator.match}'."
            raise Mistake(what, f"Set `match` to one of: {', '.join(self.info.methods)}.", "match")
        if generator.shared_steps and generator.match != "switch":
            what = "`shared_steps` has no effect without `match: switch`."
            raise Mistake(what, "Remove it, or change `match`.", "shared_steps")
        if generator.batch and not isinstance(self.provider, BatchProvider):
            raise Mistake(f"'{generator.provider}' has no batch service.", "Remove it.", "batch")
