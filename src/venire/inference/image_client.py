"""An image model behind the call cache and the budget."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from venire._util.errors import InputError
from venire._util.hashing import digest, fingerprint
from venire._util.images import clean_image
from venire.inference.call import Call
from venire.inference.runner import Service
from venire.providers.cluster import Cluster
from venire.providers.images import (
    BatchProvider,
    ImageRequest,
    ImageResult,
    PortableProvider,
    Price,
)
from venire.providers.local.packed import Loaded
from venire.providers.registry import image_provider
from venire.specs.base import Mistake
from venire.specs.generator import Generator
from venire.specs.loader import SpecFile
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import Workspace

ImageCall = Call[ImageRequest]


class ImageClient:
    """Making one checks the generator, which stands `at` that place in the spec, against what
    the model can do. It calls nothing."""

    def __init__(
        self,
        file: SpecFile,
        generator: Generator,
        workspace: Workspace,
        at: tuple[str, ...],
        cluster: Cluster | None,
    ) -> None:
        self.file, self.generator, self.workspace, self._at = file, generator, workspace, at
        self._cluster = cluster
        try:
            self.provider = image_provider(self.generator, file.folder)
            self.info = self.provider.describe()
            self._check_generator()
        except Mistake as mistake:
            raise self.error(mistake.what, mistake.fix, *mistake.at) from None
        self.account = CallLedger(workspace, self.generator.budget_usd)

    def error(self, what: str, fix: str, *at: str | int) -> InputError:
        return InputError(what, self.file.where(*self._at, *at), fix)

    @contextmanager
    def opened(self) -> Iterator[Service[ImageRequest]]:
        model: Loaded[ImageRequest] = self.provider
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
            yield Service(model.send, self.cost, concurrency or info.concurrency, rate)

    def notes(self) -> list[str]:
        notes = list(self.info.notes)
        if self.info.non_commercial:
            notes.append(
                f"{self.info.name} has a non-commercial licence ({self.info.licence}). Check that "
                "it allows your use, and the licence that you give the images."
            )
        return notes

    def call(self, request: ImageRequest, name: str, *identity: object) -> ImageCall:
        """`identity` tells apart calls that ask the same, such as a second try."""
        reference = request.reference or b""
        # Without what is unset, so that a field added to requests leaves stored answers valid.
        asked = {
            name: digest(value) if isinstance(value, bytes) else value
            for name, value in vars(request).items()
            if value is not None
        }
        key = fingerprint("image", self.generator.model, self.provider.settings(), asked, identity)
        at_most = 0.0 if self.account.answered(key) else self.price(request).at_most
        return Call(key, request, at_most, name, len(reference) + len(request.prompt.encode()))

    def price(self, request: ImageRequest) -> Price:
        # A stated price can raise the known one, but never lower it: the budget would not hold.
        own, known = self.generator.price_usd or 0.0, self.provider.price(request)
        if known:
            return Price(max(own, known.expected), max(own, known.at_most))
        if own:
            return Price(own, own)
        raise self.error(
            f"venire does not know the price of '{self.generator.model}'.",
            "Check the name. If it is right, add `price_usd:` with the most that one call costs.",
            "model",
        )

    def cost(self, raw: bytes) -> float | None:
        usd = self.provider.read(raw).usd
        return None if usd is None else max(usd, self.generator.price_usd or 0)

    def drawing(self, key: str) -> ImageResult:
        """What an answered call gave, with its image as raters would see it."""
        drawing = self.provider.read(self.account.reply(key))
        if drawing.image is None:
            return drawing
        try:
            return replace(drawing, image=clean_image(drawing.image, "the reply"))
        except InputError as error:
            return replace(drawing, image=None, outcome="broken_image", detail=error.what)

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
