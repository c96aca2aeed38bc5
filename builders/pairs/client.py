"""The client of the image model that draws a spec's pairs."""

from venire._util.errors import InputError, StoppedError
from venire.builders.pairs.review import check_review
from venire.inference.batch_jobs import BatchService, open_jobs, run_batches
from venire.inference.call import Call, FollowUp
from venire.inference.image_client import ImageCall, ImageClient
from venire.providers.cluster import Cluster
from venire.providers.images import BatchProvider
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

    def _dispatch(
        self, calls: list[Call[ImageCall]], follow_up: FollowUp[ImageCall]
    ) -> StoppedError | None:
        provider = self.provider
        if isinstance(provider, BatchProvider):
            batches = BatchService[ImageCall](
                self.generator.model,
                lambda label, job: provider.submit(label, {key: job[key].request for key in job}),
                provider.find,
                provider.collect,
                self._reply_usd,
                lambda call: len(call.request.reference or b"") + len(call.request.prompt.encode()),
            )
            if self.generator.batch:
                return run_batches(calls, follow_up, batches, self.ledger)
            # Jobs from before `batch` was switched off are paid for, so their answers are awaited.
            if open_jobs(self.workspace):
                if stopped := run_batches([], follow_up, batches, self.ledger):
                    return stopped
                answered = [call for call in calls if call.payload.answered]
                calls = [*(more for call in answered for more in follow_up(call)), *calls]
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
