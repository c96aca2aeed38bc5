"""Triplets from scenes: one trace reasons from the true value, and two from a wrong one."""

import json

from venire._util.images import as_png
from venire.builders.build_result import Row
from venire.builders.scenes.batch import SceneJob
from venire.builders.scenes.puzzles import Puzzle
from venire.builders.scenes.puzzles.problems import SLIPS
from venire.builders.traces import write_trace
from venire.workspace.store import Workspace


def draw_triplet(puzzle: Puzzle, job: SceneJob, workspace: Workspace) -> dict[str, Row]:
    attribute, problem, key = puzzle.attribute, puzzle.problem, job.request.id
    ((triplet_id, size),) = job.sizes.items()
    wrong = attribute.injected[size]
    correct, misperceived = problem.reason(attribute.value, 0), problem.reason(wrong, 0)
    # A slip must not cancel the wrong fact, and so arrive at the right answer.
    slipped = [problem.reason(wrong, slip) for slip in SLIPS]
    misreasoned = job.request.rng().choice(
        [one for one in slipped if one.answer not in (correct.answer, misperceived.answer)]
    )
    row = {
        "image": workspace.put(as_png(puzzle.draw(attribute.value).canvas.image())),
        "question": problem.question,
        "answer": correct.answer,
        "correct": write_trace(key, correct),
        "misperceived": write_trace(key, misperceived),
        "misreasoned": write_trace(key, misreasoned),
        "fact_question": problem.fact_question,
        "fact_answer": attribute.value,
        "fact_choices": json.dumps(list(attribute.choices)) if attribute.choices else None,
    }
    return {triplet_id: row}
