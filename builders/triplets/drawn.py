"""Triplets from scenes: each of the three responses reasons from a value of its own.

The true and the misperceived value are as likely as the two swapped, and all else is drawn without
regard to which is which. So text alone can find the broken reasoning, and no more.
"""

import json
from random import Random

from venire._util.hashing import seed_from
from venire._util.images import as_png
from venire.builders.build_result import Row
from venire.builders.scenes.batch import SceneJob
from venire.builders.scenes.puzzles import Puzzle
from venire.builders.scenes.puzzles.problems import SLIPS
from venire.builders.traces import write_trace
from venire.workspace.store import Workspace

# Versions of a job. In that of venire 0.1.0, both worse responses state the same wrong value.
SHARED_FACT, OWN_VALUES = 1, 2


def draw_triplet(puzzle: Puzzle, job: SceneJob, workspace: Workspace) -> dict[str, Row]:
    (triplet_id,), row = job.sizes, triplet_texts(puzzle, job)
    image = puzzle.draw(row["fact_answer"]).canvas.image()
    return {triplet_id: {"image": workspace.put(as_png(image)), **row}}


def triplet_texts(puzzle: Puzzle, job: SceneJob) -> Row:
    """Every column but the image."""
    attribute, problem, request = puzzle.attribute, puzzle.problem, job.request
    (size,) = job.sizes.values()
    true, wrong = attribute.value, attribute.injected[size]
    if job.version == SHARED_FACT:
        rng, third = request.rng(), wrong
    else:
        rng = Random(seed_from(request.seed, request.id, "triplet"))
        third = rng.choice(
            [one for one in attribute.alternatives[size] if one not in (true, wrong)]
        )
        # A user's value can be guessed, known or learnt, so the image shows either of the two.
        if request.entry.data and rng.random() < 0.5:
            true, wrong = wrong, true
    correct, misperceived, sound = (problem.reason(value, 0) for value in (true, wrong, third))
    # A slip must show, and must not arrive at another response's answer.
    taken = (correct.answer, misperceived.answer, sound.answer)
    slipped = [problem.reason(third, slip) for slip in SLIPS]
    misreasoned = rng.choice([one for one in slipped if one.answer not in taken])
    return {
        "question": problem.question,
        "answer": correct.answer,
        "correct": write_trace(request.id, correct),
        "misperceived": write_trace(request.id, misperceived),
        "misreasoned": write_trace(request.id, misreasoned),
        "fact_question": problem.fact_question,
        "fact_answer": true,
        "fact_choices": json.dumps(list(attribute.choices)) if attribute.choices else None,
    }
