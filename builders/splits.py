"""Which split each group is in. Decided once, so that later edits move nothing."""

from collections import Counter

from venire.builders.items import Wanted
from venire.core.files import fingerprint
from venire.core.workspace import Workspace
from venire.specs.spec import Spec


def assign_splits(spec: Spec, wanted: list[Wanted], workspace: Workspace) -> dict[str, str]:
    """The split of each group. New groups fill whichever split is furthest below its share."""
    groups = {item.group_id for item in wanted}
    # Splits are drawn afresh only when the spec names other splits than before.
    kind = f"split:{','.join(sorted(spec.splits))}"
    splits = {group: split for group, split in workspace.records(kind).items() if group in groups}
    splits |= {item.group_id: item.split for item in wanted if item.split}
    sizes = Counter(splits.values())
    drawn = {}
    for group in sorted(groups - set(splits), key=lambda group: fingerprint(spec.seed, group)):
        total = sizes.total() + 1
        drawn[group] = max(spec.splits, key=lambda name: spec.splits[name] * total - sizes[name])
        sizes[drawn[group]] += 1
    workspace.remember(kind, drawn)
    return splits | drawn
