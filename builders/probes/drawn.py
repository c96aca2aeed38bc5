"""Probes from scenes: the same scene drawn with the true value, and with each injected one."""

import math

from PIL import Image

from venire._util.images import as_png
from venire.builders.build_result import Row
from venire.builders.probes.controls import tint
from venire.builders.scenes.batch import SceneJob
from venire.builders.scenes.geometry import SIZE, Box
from venire.builders.scenes.puzzles import Puzzle
from venire.builders.scenes.puzzles.puzzle import Rendering
from venire.builders.traces import write_traces
from venire.validation.images.edits import measure_edit
from venire.workspace.store import Workspace

_MARGIN = 2  # pixels, for the smoothing at a shape's edge


def draw_probes(puzzle: Puzzle, job: SceneJob, workspace: Workspace) -> dict[str, Row]:
    attribute, problem = puzzle.attribute, puzzle.problem
    original = puzzle.draw(attribute.value)
    image, null = original.canvas.image(), _control(puzzle.draw(attribute.value))
    shared = {
        "question": problem.question,
        "value": attribute.value,
        "possible_values": attribute.possible,
        "image": workspace.put(as_png(image)),
        "image_null": workspace.put(as_png(null)),
    }
    rows = {}
    for probe_id, size in job.sizes.items():
        injected = attribute.injected[size]
        edited = puzzle.draw(injected)
        flip = edited.canvas.image()
        clean, corrupted = write_traces(
            job.request.id, attribute.value, injected, lambda value: problem.reason(value, 0)
        )
        rows[probe_id] = {
            **shared,
            "injected": injected,
            "clean": clean,
            "corrupted": corrupted,
            "image_flip": workspace.put(as_png(flip)),
            **measure_edit(image, flip, null, _whole_pixels(original.change_to(edited))),
        }
    return rows


def _control(redrawn: Rendering) -> Image.Image:
    return tint(redrawn.canvas.image(), _whole_pixels(redrawn.region()))


def _whole_pixels(exact: Box) -> tuple[int, int, int, int]:
    box = exact.inset(-_MARGIN, -_MARGIN)
    left, top = (max(0, math.floor(edge)) for edge in box[:2])
    right, bottom = (min(SIZE, math.ceil(edge)) for edge in box[2:])
    return left, top, right, bottom
