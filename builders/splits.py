"""Groups, and the split of each. It is decided once, so that later edits move nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping

from PIL import Image

from venire._util.hashing import digest, fingerprint
from venire.builders.build_result import Row
from venire.specs.spec import Spec
from venire.workspace.records.building import SPLITS
from venire.workspace.records.kind import RecordKind
from venire.workspace.store import Workspace


def image_group_id(image: Image.Image) -> str:
    """A hash of the pixels, so that another name or file format cannot leak into another split."""
    return f"image-{fingerprint(image.size, digest(image.tobytes()))[:12]}"


def assign_splits(spec: Spec, rows: Iterable[Row], workspace: Workspace) -> dict[str, str]:
    """The split of each row's group. New groups fill the split that is furthest below its share."""
    placed = [(row["group_id"], row.get("split")) for row in rows]
    groups = {group for group, _ in placed}
    recorded = workspace.records(_kind(spec))
    splits = {group: split for group, split in recorded.items() if group in groups}
    splits |= {group: split for group, split in placed if split}
    sizes = Counter(splits.values())
    drawn = {}
    for group in sorted(groups - set(splits), key=lambda group: fingerprint(spec.seed, group)):
        total = sizes.total() + 1
        drawn[group] = max(spec.splits, key=lambda name: spec.splits[name] * total - sizes[name])
        sizes[drawn[group]] += 1
    keep_splits(spec, drawn, workspace)
    return splits | drawn


def keep_splits(spec: Spec, splits: Mapping[str, str], workspace: Workspace) -> None:
    """Record these groups' splits, so that no later build draws them again."""
    workspace.put_records(_kind(spec), splits)


def _kind(spec: Spec) -> RecordKind[str]:
    # Splits are drawn afresh only when the spec names other splits than before.
    return SPLITS.of(",".join(sorted(spec.splits)))
