"""Triplets as a training set for GRPO, laid out for TRL or for verl."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.files import atomic_file
from venire._util.progress import progress
from venire._util.text import abbreviate_list, pluralize
from venire.judges.options import TrainingSettings, read_training_options
from venire.judges.prompts import load_prompts
from venire.judges.ranking import LETTERS, ORDERS, Triplet, ranking_prompt
from venire.judges.selection import TEST, shuffle_groups
from venire.specs.triplets import Triplets
from venire.study.eval_target import EvalTarget
from venire.tables import CONTENT
from venire.tables.judgments import RESPONSES
from venire.validation.gates.probes.blind_ranking import text_only_accuracy
from venire.validation.gates.probes.stated_values import sharing_a_fact

_GROUP_ROWS = 50


@displayed
@dataclass(frozen=True)
class TrainingSet:
    """The files of an exported training set."""

    trainer: str
    files: dict[str, Path]  # by split
    rows: dict[str, int]
    left_out: tuple[str, ...]  # triplets that share an image or a group with the test split
    reward: Path  # the file that holds the reward functions
    notes: tuple[str, ...]


def write_training_set(target: EvalTarget, folder: Path, options: Mapping[str, Any]) -> TrainingSet:
    """Write one Parquet file for each split, with the images inside."""
    settings = read_training_options(options)
    triplets = target.study.tables["triplets"]
    if triplets.empty:
        fix = "Build some first, as with `venire init triplets`."
        raise InputError("There are no triplets to train on.", fix=fix)
    leaking = _leaking(target, triplets)
    kept = shuffle_groups(triplets[~leaking], "triplet_id", target.study.spec.seed)
    files = {split: folder / f"{split}.parquet" for split in sorted(set(kept["split"]))}
    _check_folder(folder, [path.name for path in files.values()])
    rows = {
        split: _write(target, kept[kept["split"].eq(split)], path, settings)
        for split, path in files.items()
    }
    left_out, notes = tuple(triplets.loc[leaking, "triplet_id"]), []
    if left_out:
        number = pluralize(len(left_out), "triplet")
        notes.append(f"Left out for sharing an image with the test split: {number}.")
    if list(files) == [TEST]:
        notes.append(
            "There is only a test split, and a judge that is trained on it cannot be tested on it. "
            "Add, say, `splits: {train: 0.8, test: 0.2}` to the spec."
        )
    notes += _blind_reward_note(target, kept)
    reward = Path(__file__).with_name("rewards.py")
    return TrainingSet(settings.trainer, files, rows, left_out, reward, tuple(notes))


def _blind_reward_note(target: EvalTarget, triplets: pd.DataFrame) -> Iterator[str]:
    spec = target.study.spec
    accuracy = text_only_accuracy(triplets, spec.seed).mean()
    if accuracy > (spec.triplets or Triplets()).max_text_accuracy or sharing_a_fact(triplets):
        # A policy that swaps only the two sound responses has one inversion, and still earns 2/3.
        yield (
            f"Text alone ranks {accuracy:.0%} of these triplets right, so a policy that never "
            f"looks at the image earns a mean reward of {(2 + accuracy) / 3:.2f}. See the gates "
            "triplets/blind in `venire validate` before you train on them."
        )


def _leaking(target: EvalTarget, triplets: pd.DataFrame) -> "pd.Series[bool]":
    tested: set[str] = set()
    for name, content in CONTENT.items():
        rows = target.study.tables[name]
        tested.update(content.image_cells(rows[rows["split"].eq(TEST)])["hash"])
    in_test = triplets["split"].eq(TEST)
    groups = triplets.loc[in_test | triplets["image"].isin(tested), "group_id"]
    return ~in_test & triplets["group_id"].isin(groups)


def _check_folder(folder: Path, names: Sequence[str]) -> None:
    """Refuse a release, and leftover files: they could hold what is now a test triplet."""
    for above in (folder.resolve(), *folder.resolve().parents):
        if (above / "manifest.json").is_file() and (above / "triplets").is_dir():
            raise InputError("A release never changes.", str(folder), "Choose a folder outside it.")
    present = [path.name for path in folder.glob("[!.]*")]
    if others := sorted(set(present) - set(names)):
        what = f"The folder holds other files: {abbreviate_list(others)}."
        raise InputError(what, str(folder), "Choose a new or empty folder.")


def _write(
    target: EvalTarget, triplets: pd.DataFrame, path: Path, settings: TrainingSettings
) -> int:
    prompts, schema = load_prompts(settings.prompts), _schema(settings.trainer)
    make_row = _for_verl if settings.trainer == "verl" else _for_trl
    asked = list(_in_orders(triplets, settings.orders))
    with (
        atomic_file(path) as temporary,
        pq.ParquetWriter(temporary, schema) as writer,
        progress(path.name, len(asked)) as advance,
    ):
        for start in range(0, len(asked), _GROUP_ROWS):
            rows = []
            for index, (triplet, order) in enumerate(asked[start : start + _GROUP_ROWS], start):
                # Both trainers take `<image>` for the place of an image.
                words = ranking_prompt(triplet, order, prompts).replace("<image>", "< image>")
                image = {"bytes": target.workspace.get(triplet["image"]), "path": None}
                ranking = "".join(LETTERS[order.index(name)] for name in RESPONSES)
                rows.append(make_row(words, image, ranking, triplet["triplet_id"], index))
            writer.write_table(pa.Table.from_pylist(rows, schema))
            advance(len(rows))
    return len(asked)


def _in_orders(triplets: pd.DataFrame, count: int) -> Iterator[tuple[Triplet, Sequence[str]]]:
    """Counterbalance the six orders of the responses, so that position predicts nothing."""
    for number, triplet in enumerate(triplets.to_dict("records")):
        first = ORDERS[number % len(ORDERS)]
        for order in ORDERS if count == len(ORDERS) else (first, first[::-1])[:count]:
            yield triplet, order


def _for_trl(words: str, image: object, ranking: str, name: str, index: int) -> dict[str, Any]:
    prompt = [{"role": "user", "content": words}]
    return {"prompt": prompt, "images": [image], "target": ranking, "triplet_id": name}


def _for_verl(words: str, image: object, ranking: str, name: str, index: int) -> dict[str, Any]:
    return {
        "prompt": [{"role": "user", "content": f"<image>{words}"}],
        "images": [image],
        "data_source": "venire",
        "reward_model": {"style": "rule", "ground_truth": ranking},
        "extra_info": {"index": index, "triplet_id": name},
    }


def _schema(trainer: str) -> pa.Schema:
    from datasets import Features, Image, List, Value

    text = Value("string")
    prompt = List({"role": text, "content": text})
    if trainer == "trl":
        columns = {"images": List(Image()), "target": text, "triplet_id": text}
    else:
        columns = {
            "images": List({"bytes": Value("binary"), "path": text}),
            "data_source": text,
            "reward_model": {"style": text, "ground_truth": text},
            "extra_info": {"index": Value("int64"), "triplet_id": text},
        }
    return Features({"prompt": prompt, **columns}).arrow_schema
