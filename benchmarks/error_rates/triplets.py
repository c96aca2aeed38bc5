"""How well text alone ranks triplets, and how often the gates on that are wrong."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.support.fake_servers.chat import openai_chat_server
from tests.support.images import make_image
from tests.support.studies.written import written_study
from tests.support.triplet_texts import (
    OWN_TABLES,
    RANDOM_SCENES,
    blind_gates,
    counting_rows,
    counting_writer,
    scene_triplets,
)
from venire.builders.triplets.drawn import OWN_VALUES, SHARED_FACT

from .tables import print_table
from .text_rankers import ranking_accuracies

MOST_ACCURACY, MOST_BLOCKED = 0.55, 0.03
HABITS = (
    "follows the prompt",
    "repeats the wrong value",
    "repeats it in other words",
    "keeps the true value",
    "rewords both alike",
    "brackets the true value",
)


def run(runs):
    count = 6 * runs
    ranked = print_table(
        f"All three right, of {count:,}",
        ("Best rule", "Learned ranker", "Best rule, on 0.1.0"),
        ((name, _ranked(one, count)) for name, one in (RANDOM_SCENES | OWN_TABLES).items()),
    )
    blocked = print_table(
        "Sets of scenes that are blocked",
        ("Own values", "0.1.0"),
        (
            _blocked(size, sets)
            for size, sets in ((1, runs), (13, runs), (52, runs), (312, runs // 5))
        ),
    )
    written = print_table(
        f"A scripted writer of {runs:,} rows, or with a fault {runs // 10:,}, that",
        ("Kept", "Best rule", "Learned ranker", "Blocked"),
        ((habit, _written(habit, runs if habit == HABITS[0] else runs // 10)) for habit in HABITS),
    )
    kept, *_, obedient_blocked = written[HABITS[0]]
    # A set this small may lie above the limit by chance.
    limit = MOST_ACCURACY + 1 / np.sqrt(runs)
    return (
        all(max(new) <= MOST_ACCURACY for *new, _ in ranked.values())
        and all(honest <= MOST_BLOCKED and old == 1 for honest, old in blocked.values())
        and all(max(rules) <= limit or stopped for _, *rules, stopped in written.values())
        and kept > 0.5
        and not obedient_blocked
    )


def _ranked(scene_type, count):
    old = scene_triplets([scene_type], count // 10, version=SHARED_FACT)
    return *ranking_accuracies(scene_triplets([scene_type], count)), ranking_accuracies(old)[0]


def _blocked(size, sets):
    types = list(RANDOM_SCENES.values())

    def blocks(seed, version):
        chosen = types if size > 1 else [types[seed % len(types)]]
        rows = pd.DataFrame(scene_triplets(chosen, size // len(chosen), seed, version))
        return any(gate.blocks for gate in blind_gates(rows, seed).values())

    counts = {OWN_VALUES: sets, SHARED_FACT: max(sets // 10, 1)}
    shares = [
        np.mean([blocks(seed, version) for seed in range(n)]) for version, n in counts.items()
    ]
    return f"{size}, in {counts[OWN_VALUES]} and {counts[SHARED_FACT]} sets", shares


def _written(habit, count):
    with (
        TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        openai_chat_server(patch) as server,
    ):
        server.respond = counting_writer(habit)
        study = written_study(Path(folder), server, counting_rows(count), budget=1000)
        for number in range(count):
            make_image(str(number)).save(study.folder / "images" / f"{number}.png")
        study.build()
        rows = study.table("triplets")
    if rows.empty:
        return 0, 0, 0, 0
    blocked = any(gate.blocks for gate in blind_gates(rows).values())
    return len(rows) / count, *ranking_accuracies(rows.to_dict("records")), blocked
