"""Draws which models' outputs are compared: connected first, then balanced over the models."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from random import Random
from typing import Any

from venire._util.errors import InputError
from venire._util.hashing import fingerprint, seed_from
from venire._util.text import abbreviate_list, pluralize
from venire.builders.build_result import Row
from venire.tables.items import OUTPUT_COLUMNS
from venire.workspace.records.tables import last_stored
from venire.workspace.records.versions import VERSIONS, shown_versions
from venire.workspace.store import Workspace

Outputs = dict[str, dict[str, Row]]  # by model and input
Battle = tuple[str, str, str]  # an input, and the models on sides a and b

_LOOK_AHEAD = 16  # of two models' shared inputs, among which the least used is taken
_INPUT_ID_LENGTH = 12


def draw_comparisons(
    rows: Sequence[Row], most: int, seed: int, workspace: Workspace, where: str
) -> tuple[list[Row], str]:
    """At most so many items that compare two rows, and a note. Those rated or built before stay."""
    outputs: Outputs = {}
    for row in sorted(rows, key=lambda row: row["model"]):
        input_id = fingerprint(row.get("prompt"), row.get("pixels"))[:_INPUT_ID_LENGTH]
        outputs.setdefault(row["model"], {})[input_id] = row
    if len(outputs) < 2:
        raise InputError("All outputs are one model's.", where, "Add another model's rows.")
    draw = _Draw(outputs, seed)
    ids = _built_before(outputs, workspace)
    rated = {version.item_id for version in shown_versions(workspace, simulated=False)}
    for battle in ids:
        if ids[battle] in rated and draw.allows(battle):
            draw.add(battle)
    kept = len(draw.battles)
    for battle in ids:
        if draw.connects(*battle[1:]) and draw.allows(battle):
            draw.add(battle)
    draw.fill(len(draw.battles) + len(set(draw.component.values())) - 1, connecting=True)
    _check_connected(draw, most, kept, where)
    for battle in ids:
        if len(draw.battles) < most and draw.allows(battle):
            draw.add(battle)
    draw.fill(most, connecting=False)
    ends = sorted({min(draw.by_model.values()), max(draw.by_model.values())})
    note = (
        f"Drew {pluralize(len(draw.battles), 'comparison')} of {len(outputs)} models, "
        f"each of which is in {' to '.join(f'{end:,}' for end in ends)}."
    )
    note += " No other two outputs on one input differ." * (len(draw.battles) < most)
    battles = sorted(draw.battles.values())
    return [_item(outputs, *one) | {"item_id": ids.get(one, _id(*one))} for one in battles], note


class _Draw:
    """The comparisons so far, and how often each model, pair of models and input is in one."""

    def __init__(self, outputs: Outputs, seed: int) -> None:
        self.outputs, self.seed = outputs, seed
        self.battles: dict[tuple[str, ...], Battle] = {}
        self.component = {model: model for model in outputs}
        self.by_model = Counter(dict.fromkeys(outputs, 0))
        self._by_pair, self._by_input = Counter[tuple[str, ...]](), Counter[str]()
        self._as_a = Counter[str]()
        self._shared: dict[tuple[str, ...], deque[str]] = {}
        self._rng = Random(seed_from(seed, "comparisons"))

    def allows(self, battle: Battle) -> bool:
        """Equal outputs are not compared: raters would be paid to find nothing."""
        input_id, *models = battle
        first, second = (_output(self.outputs[model][input_id], "") for model in models)
        return first != second and (input_id, *sorted(models)) not in self.battles

    def connects(self, one: str, other: str) -> bool:
        return self.component[one] != self.component[other]

    def add(self, battle: Battle) -> None:
        input_id, one, other = battle
        pair = tuple(sorted((one, other)))
        self.battles[(input_id, *pair)] = battle
        self.by_model.update(pair)
        self._by_pair[pair] += 1
        self._by_input[input_id] += 1
        self._as_a.update({one: 1, other: -1})
        if self.connects(one, other):
            old, new = self.component[one], self.component[other]
            self.component = {m: new if own == old else own for m, own in self.component.items()}

    def fill(self, total: int, connecting: bool) -> None:
        """Give the least compared model one more comparison, until there are `total`."""
        models = self._rng.sample(list(self.outputs), len(self.outputs))
        while models and len(self.battles) < total:
            model = min(models, key=self.by_model.__getitem__)
            if battle := self._next(model, connecting):
                self.add(battle)
            else:
                models.remove(model)

    def _next(self, model: str, connecting: bool) -> Battle | None:
        others = (
            m for m in self.outputs if (self.connects(model, m) if connecting else m != model)
        )
        pairs = {other: tuple(sorted((model, other))) for other in others}
        # An opponent who is one comparison ahead will do, if these two have met less often.
        least = min((self.by_model[other] for other in pairs), default=0)

        def rank(other: str) -> tuple[int, int, int, float]:
            count = self.by_model[other]
            return max(count - least, 1), self._by_pair[pairs[other]], count, self._rng.random()

        for other in sorted(pairs, key=rank):
            if input_id := self._take_input(pairs[other]):
                first = min(self._rng.sample([model, other], 2), key=self._as_a.__getitem__)
                return input_id, first, other if first == model else model
        return None

    def _take_input(self, pair: tuple[str, ...]) -> str | None:
        if pair not in self._shared:
            both = sorted(self.outputs[pair[0]].keys() & self.outputs[pair[1]].keys())
            Random(seed_from(self.seed, pair)).shuffle(both)
            self._shared[pair] = deque(both)
        left = self._shared[pair]
        while left:
            left.remove(input_id := min(islice(left, _LOOK_AHEAD), key=self._by_input.__getitem__))
            if self.allows((input_id, pair[0], pair[1])):
                return input_id
        return None


def _check_connected(draw: _Draw, most: int, kept: int, where: str) -> None:
    models = list(draw.outputs)
    if apart := [model for model in models if draw.connects(model, models[0])]:
        joined = [model for model in models if model not in apart]
        raise InputError(
            f"These models cannot be ranked together: {abbreviate_list(apart)} have no output that "
            f"can be compared with one of {abbreviate_list(joined)}.",
            where,
            "Only different outputs on the very same prompt and image are compared. Add some, or "
            "remove those models.",
        )
    if most < len(draw.battles):
        keep = f" and keep the {kept:,} that raters have got" * bool(kept)
        what = f"{pluralize(most, 'comparison')} cannot connect {len(models)} models{keep}."
        raise InputError(what, where, f"Raise `comparisons` to {len(draw.battles)} or more.")


def _built_before(outputs: Outputs, workspace: Workspace) -> dict[Battle, str]:
    """The id of each comparison of these outputs that an earlier build drew, the oldest first."""
    pairs = [two for pair in combinations(outputs, 2) for two in (pair, pair[::-1])]
    named = {_id("", *two): two for two in pairs}
    items = last_stored(workspace, "items")
    rows = [] if items is None else items.to_dict("records")
    last = {row["item_id"]: row for row in rows if isinstance(row.get("model_a"), str)}
    versions = sorted(workspace.records(VERSIONS).values(), key=lambda v: (v.since, v.item_id))
    found: dict[Battle, str] = {}
    for item in dict.fromkeys([*(version.item_id for version in versions), *last]):
        input_id, two = item[:_INPUT_ID_LENGTH], named.get(item[_INPUT_ID_LENGTH:], ("", ""))
        if item in last:
            a, b = (_model(outputs, input_id, last[item], side) for side in "ab")
            two = a, b
        if all(input_id in outputs.get(model, ()) for model in two):
            found.setdefault((input_id, two[0], two[1]), item)
    return found


def _model(outputs: Outputs, input_id: str, item: Mapping[Any, Any], side: str) -> str:
    """Who made one side of a built item. A model that has been renamed is known by its output."""
    if (name := item[f"model_{side}"]) in outputs:
        return str(name)
    made = ((model, own[input_id]) for model, own in outputs.items() if input_id in own)
    return next((model for model, row in made if _output(row, "") == _output(item, side)), "")


def _output(row: Mapping[Any, Any], side: str) -> list[str]:
    return [cell for cell in map(row.get, OUTPUT_COLUMNS[side]) if isinstance(cell, str)]


def _id(input_id: str, model_a: str, model_b: str) -> str:
    return f"{input_id}-{fingerprint(model_a, model_b)[:8]}"


def _item(outputs: Outputs, input_id: str, model_a: str, model_b: str) -> Row:
    own = (*OUTPUT_COLUMNS[""], "model")
    rows = {"a": outputs[model_a][input_id], "b": outputs[model_b][input_id]}
    item = {name: cell for name, cell in rows["a"].items() if name not in (*own, "variant")}
    for side, row in rows.items():
        names = zip(own, (*OUTPUT_COLUMNS[side], f"model_{side}"), strict=True)
        item |= {new: row[old] for old, new in names if old in row}
    return item
