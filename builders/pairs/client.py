"""The client of the image model that draws a spec's pairs."""

from venire._util.errors import InputError, StoppedError
from venire.builders.pairs.review_status import check_review
from venire.inference.batch_jobs import BatchRunner
from venire.inference.chat_client import ChatClient
from venire.inference.image_client import ImageClient
from venire.inference.runner import Call, FollowUp
from venire.providers.cluster import Cluster
from venire.providers.images import BatchProvider, ImageRequest
from venire.specs.loader import SpecFile
from venire.workspace.store import Workspace


class PairsClient(ImageClient):
    """The generator of the spec's pairs, which may use the provider's batch service."""

    def __init__(
        self, file: SpecFile, workspace: Workspace, cluster: Cluster | None = None
    ) -> None:
        assert file.spec.pairs
        self.pairs = file.spec.pairs
        check_review(self.pairs, lambda row: file.where("pairs", "review", row))
        super().__init__(file, self.pairs.generator, workspace, ("pairs", "generator"), cluster)
        self._check_aspects()
        model = self.pairs.cue_check
        self.checker = ChatClient(model, workspace, file.folder) if model else None

    def _dispatch(
        self, calls: list[Call[ImageRequest]], follow_up: FollowUp[ImageRequest]
    ) -> StoppedError | None:
        if isinstance(self.provider, BatchProvider):
            read = self.provider.read
            model, size = self.generator.model, self.info.reply_bytes
            batches = BatchRunner(
                model, self.provider, size, self._reply_usd, read, self.ledger, self.has_replied
            )
            if self.generator.batch:
                return batches.run(calls, follow_up)
            # Jobs from before `batch` was switched off are paid for, so they go first. The driver
            # comes back with the calls that are still needed after them.
            if batches.jobs:
                return batches.run([], follow_up)
        return super()._dispatch(calls, follow_up)

    def _check_aspects(self) -> None:
        places: list[tuple[str, tuple[str | int, ...]]] = [(self.pairs.composition.aspect, ())]
        for index, concept in enumerate(self.pairs.concepts):
            if concept.composition and "aspect" in concept.composition.model_fields_set:
                places.append((concept.composition.aspect, ("concepts", index)))
        for aspect, at in places:
            if self.info.aspects and aspect not in self.info.aspects:
                raise InputError(
                    f"'{self.generator.model}' cannot draw the aspect {aspect}.",
                    self.file.where("pairs", *at, "composition", "aspect"),
                    f"Use one of: {', '.join(self.info.aspects)}.",
                )
