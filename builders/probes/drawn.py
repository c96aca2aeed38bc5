"""Probes from scenes: the same scene drawn with the true value, and with each injected one."""

import math

from PIL import Image

from venire.builders.scenes.batch import Job, Row, encode
from venire.builders.scenes.geometry import SIZE, Box
from venire.builders.scenes.puzzles import Drawing, Puzzle
from venire.builders.traces import write_traces
from venire.core.workspace import Workspace
from venire.validation.images.edits import measure_edit

_MARGIN = 2  # pixels, for the smoothing at a shape's edge
_LOWEST_BLUE_BIT = [*range(256), *range(256), *(level ^ 1 for level in range(256))]


def draw_probes(puzzle: Puzzle, job: Job, workspace: Workspace) -> dict[str, Row]:
    attribute, problem = puzzle.attribute, puzzle.problem
    original = puzzle.draw(attribute.value)
    image, null = original.canvas.picture(), _control(puzzle.draw(attribute.value))
    shared = {
        "question": problem.question,
        "value": attribute.value,
        "possible_values": attribute.possible,
        "image": workspace.put(encode(image)),
        "image_null": workspace.put(encode(null)),
    }
    rows = {}
    for probe_id, size in job.sizes.items():
        injected = attribute.injected[size]
        edited = puzzle.draw(injected)
        flip = edited.canvas.picture()
        clean, corrupted = write_traces(
            job.order.id, attribute.value, injected, lambda value: problem.reason(value, 0)
        )
        rows[probe_id] = {
            **shared,
            "injected": injected,
            "clean": clean,
            "corrupted": corrupted,
            "image_flip": workspace.put(encode(flip)),
            **measure_edit(image, flip, null, _whole_pixels(original.change_to(edited))),
        }
    return rows


def _control(redrawn: Drawing) -> Image.Image:
    """One level of blue, over what the edits change, makes it new to any cache and to no eye."""
    picture, region = redrawn.canvas.picture(), _whole_pixels(redrawn.region())
    picture.paste(picture.crop(region).point(_LOWEST_BLUE_BIT), region)
    return picture


def _whole_pixels(exact: Box) -> tuple[int, int, int, int]:
    box = exact.inset(-_MARGIN, -_MARGIN)
    left, top = (max(0, math.floor(edge)) for edge in box[:2])
    right, bottom = (min(SIZE, math.ceil(edge)) for edge in box[2:])
    return left, top, right, bottom
