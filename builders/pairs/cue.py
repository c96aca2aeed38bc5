"""The cue check: whether an image shows its own subject, and not another variant's."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from venire._util.errors import InputError, StoppedError
from venire._util.text import after_thoughts
from venire.builders.build_result import Row
from venire.inference.cached_client import Steps
from venire.inference.chat_client import ChatClient
from venire.inference.workflow import Workflow, run_workflows
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.specs.pairs import Concept, CueChecker, Pairs
from venire.workspace.store import open_workspace

DEFAULT_MODEL = "embedding/google/siglip-base-patch16-224"
_ANSWER_TOKENS = 32


def subjects_of(pairs: Pairs, concept: Concept) -> dict[str, str]:
    return {variant: concept.subject[variant] for variant in pairs.variants}


def cue_request(checker: ChatClient, image: str, subjects: Sequence[str]) -> ChatRequest:
    """Alike for every image of a pair, so that a model that ignores the image cannot pass."""
    if checker.model.provider == "embedding":
        return ChatRequest((user(ImageRef(image), *subjects),), _ANSWER_TOKENS)
    options = "\n".join(f"{n}. {subject}" for n, subject in enumerate(subjects, 1))
    options += "\n0. None of them"
    text = f"Which of these does the image show?\n{options}\nReply with the number alone."
    choices = tuple(map(str, range(len(subjects) + 1)))
    return ChatRequest((user(ImageRef(image), text),), _ANSWER_TOKENS, choices=choices)


def cue_scores(
    checker: ChatClient, images: Mapping[str, str], subjects: Mapping[str, str], name: str
) -> Steps[dict[str, float]]:
    """By variant, from 0 to 1, how far its own subject leads the likeliest other one.

    A refused or unreadable reply gives no score, and so buys no new drawing.
    """
    offered, scores = sorted(set(subjects.values())), {}
    for variant, image in images.items():
        reply = yield from checker.reply(cue_request(checker, image, offered), name)
        own = offered.index(subjects[variant])
        if checker.model.provider == "embedding":
            found = json.loads(reply.text)
            (logits,) = found["scale"] * np.array(found["cosines"])
            lead = logits[own] - np.delete(logits, own).max(initial=-np.inf)
            scores[variant] = round(float(1 + np.tanh(lead / 2)) / 2, 3)
        elif reply.outcome == "ok" and (said := _number_in(after_thoughts(reply.text))) is not None:
            scores[variant] = float(said == own + 1)
    return scores


def _number_in(reply: str) -> int | None:
    """The one that it starts with, or else its only one."""
    numbers = re.findall(r"^\W*(\d{1,3})\b", reply) or re.findall(r"\b\d{1,3}\b", reply)
    return int(numbers[0]) if len(numbers) == 1 else None


def with_cues(
    rows: list[Row], pairs: Pairs, checker: ChatClient
) -> tuple[list[Row], StoppedError | None]:
    """The items with the `cue` of each generated one. That of a new pair is cached already."""
    workflows = {
        row["item_id"]: Workflow.start(
            cue_scores(
                checker, {row["variant"]: row["image"]}, subjects_of(pairs, concept), concept.id
            )
        )
        for row in rows
        if row["source"] == "generated" and (concept := pairs.concepts_by_id.get(row["group_id"]))
    }
    stopped = run_workflows(list(workflows.values()), [checker], "Checking subjects")
    cues = {item: min(one.result.values()) for item, one in workflows.items() if one.result}
    return [row | {"cue": cues.get(row["item_id"])} for row in rows], stopped


def cue_of_files(images: Sequence[bytes], subjects: Sequence[str], model: str | None) -> float:
    """The lowest score of any images, outside a study."""
    named = {str(n): subject.strip() for n, subject in enumerate(subjects)}
    if (
        isinstance(subjects, str)
        or len(set(named.values()) - {""}) != len(images)
        or len(named) != len(images)
    ):
        fix = "Give it twice: what the first image should show, and then the second."
        raise InputError("The cue check needs two different subjects.", "--subject", fix)
    if not (model := model or DEFAULT_MODEL).startswith("embedding/") or model == "embedding/":
        raise InputError(
            f"'{model}' is no image-text model.", "--model", f"Write it like {DEFAULT_MODEL}."
        )
    with (
        TemporaryDirectory() as folder,
        open_workspace(Path(folder)) as workspace,
        ChatClient(CueChecker(model=model), workspace) as checker,
    ):
        stored = dict(zip(named, map(workspace.put, images), strict=True))
        workflow = Workflow.start(cue_scores(checker, stored, named, "the images"))
        if stopped := run_workflows([workflow], [checker], "Checking subjects"):
            raise stopped
    assert workflow.result
    return min(workflow.result.values())
