"""A spec's image model together with the answers that it has given."""

from venire._util.errors import InputError
from venire.builders.pairs.review import check_review
from venire.inference.image_client import ImageClient
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.workspace.store import Workspace


class PairsClient(ImageClient):
    """The generator of the spec's pairs."""

    def __init__(
        self, file: SpecFile, workspace: Workspace, cluster: Cluster | None = None
    ) -> None:
        assert file.spec.pairs
        self.pairs = file.spec.pairs
        check_review(self.pairs, lambda row: file.where("pairs", "review", row))
        super().__init__(file, self.pairs.generator, workspace, ("pairs", "generator"), cluster)
        self._check_aspects()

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
