"""`edit: model`: a vision model proposes each row's edit, and the photo editor makes it."""

import json
import re
from dataclasses import replace
from typing import Any

from PIL import Image
from pydantic import ValidationError

from venire._util.text import after_thoughts
from venire.builders.build_result import BuildResult, TablePlan, first_groups
from venire.builders.probes.dataset import AT, SOURCE, DatasetRows, dataset_rows
from venire.builders.probes.photos import builder as photos
from venire.builders.probes.photos.model_edits import ModelEdits
from venire.builders.probes.photos.region import MIN_SIDE
from venire.builders.question_rows import SourceRow
from venire.inference.cached_client import Steps
from venire.inference.chat_client import ChatClient
from venire.inference.cost import no_budget_note, total_cost
from venire.inference.workflow import Workflow, run_workflows
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.providers.cluster import Cluster
from venire.providers.images import ImageRequest
from venire.providers.json_values import PARSE_ERRORS
from venire.specs.dataset_probes import DatasetProbes
from venire.specs.loader import SpecFile
from venire.specs.photo_probes import PhotoEdit, PhotoProbes
from venire.tables import Outcome
from venire.validation.gates.probes.answers import normalised
from venire.validation.gates.probes.verified import REFUTED
from venire.workspace.store import Workspace

_GRID = 1000  # a box comes in thousandths of the image, as vision models are trained to give it
_MIN_SIDE, _MAX_AREA = 20, 0.6
_TOKENS = 400
_PROMPT = """\
Question: {question}
Right answer: {answer}

Plan a small edit of this image, after which another answer is plainly right. Reply with one JSON \
object and nothing else, with these keys:
"box": {{"left": N, "top": N, "right": N, "bottom": N}}, the one region to redraw, where each N \
runs from 0 at the left or top to 1000 at the right or bottom;
"subject": what lies there, in a few words that give neither answer away;
"injected": the other answer, as plausible as the right one and written in the same form;
"reasoning": one or two sentences that read the answer off the image, with {{value}} in its place, \
and that fit either answer;
"possible_values": how many answers would be plausible.
If no edit of one region can do that, reply {{"box": null}}."""

Proposal = PhotoEdit | Outcome


class _Proposals:
    """A workflow for each row, as far as the cached replies go."""

    def __init__(
        self,
        file: SpecFile,
        dataset: DatasetProbes,
        rows: DatasetRows,
        workspace: Workspace,
        cluster: Cluster | None,
    ) -> None:
        assert dataset.proposer
        self.dataset, self.workspace = dataset, workspace
        self.chat = ChatClient(dataset.proposer, workspace, file.folder, cluster)
        excluded = file.spec.exclude.items.keys()
        asked = (row for row in rows.usable if excluded.isdisjoint((row.id, row.group)))
        self.workflows = {row: Workflow.start(self._steps(row)) for row in asked}

    def waiting(self) -> list[SourceRow]:
        return [row for row, workflow in self.workflows.items() if workflow.waiting]

    def dropped(self) -> list[Outcome]:
        return [w.result for w in self.workflows.values() if isinstance(w.result, Outcome)]

    def photos(self) -> PhotoProbes:
        edits = [w.result for w in self.workflows.values() if isinstance(w.result, PhotoEdit)]
        return PhotoProbes(
            edits=tuple(edits), editor=self.dataset.editor, verifier=self.dataset.verifier
        )

    def _steps(self, row: SourceRow) -> Steps[Proposal]:
        reply = yield from self.chat.reply(_request(row), row.where)
        if reply.outcome != "ok":
            return Outcome("probes", row.id, f"reply_{reply.outcome}", reply.detail)
        text = after_thoughts(reply.text)
        try:
            return self._edit(row, json.loads(text[text.index("{") : text.rindex("}") + 1]))
        except ValidationError as error:
            keys = ", ".join(str(key) for one in error.errors() for key in one["loc"][:1])
            return Outcome(
                "probes", row.id, "unsound_proposal", f"It has no usable {keys or 'edit'}."
            )
        except (*PARSE_ERRORS, OverflowError):
            return Outcome(
                "probes", row.id, "reply_unreadable", "It is not the JSON that was asked for."
            )

    def _edit(self, row: SourceRow, found: Any) -> Proposal:
        if found["box"] is None:
            return Outcome("probes", row.id, "no_edit_proposed")
        edges = [float(found["box"][edge]) for edge in ("left", "top", "right", "bottom")]
        across, down = edges[2] - edges[0], edges[3] - edges[1]
        path = self.workspace.path(str(row.image))
        with Image.open(path) as image:
            box = [
                round(edge * side / _GRID) for edge, side in zip(edges, image.size * 2, strict=True)
            ]
        tiny = min(across, down) < _MIN_SIDE or min(box[2] - box[0], box[3] - box[1]) < MIN_SIDE
        if min(edges) < 0 or max(edges) > _GRID or tiny or across * down > _MAX_AREA * _GRID**2:
            detail = "Its region is tiny, most of the image, or outside it."
            return Outcome("probes", row.id, "unsound_proposal", detail)
        if normalised(str(found["injected"])) in map(normalised, row.answers):
            return Outcome(
                "probes", row.id, "unsound_proposal", "The injected value is a right answer."
            )
        words = {key: found[key] for key in ("subject", "injected", "reasoning")}
        said = f"{words['subject']} {words['reasoning']}".casefold()
        answers = (re.escape(str(one).casefold()) for one in (*row.answers, words["injected"]))
        if any(re.search(rf"(?<!\w){one}(?!\w)", said) for one in answers):
            return Outcome("probes", row.id, "unsound_proposal", "Its words give an answer away.")
        known = {"id": row.id, "file": str(path.resolve()), "edit": "instruction", "box": box}
        asked = {"question": row.question, "value": row.answers[0]}
        return PhotoEdit.model_validate(
            known | asked | words | {"possible_values": found.get("possible_values")}
        )


def _request(row: SourceRow) -> ChatRequest:
    text = _PROMPT.format(question=row.question, answer=row.answers[0])
    return ChatRequest((user(ImageRef(str(row.image)), text),), _TOKENS)


def plan(file: SpecFile, dataset: DatasetProbes, workspace: Workspace) -> TablePlan:
    """A row that awaits its proposal is priced as if that will be sound."""
    rows = dataset_rows(file, dataset, workspace, store_images=False)
    proposals = _Proposals(file, dataset, rows, workspace, None)
    known, waiting = photos.plan(file, proposals.photos(), AT, workspace), proposals.waiting()
    models = ModelEdits(file, proposals.photos(), AT, workspace, None)
    requests = [*map(_request, waiting)]
    drawings = [ImageRequest(_PROMPT, "1:1", 0, b"")] * 2 * len(waiting)
    attempts = models.editor.generator.attempts
    editing = models.editor.cost_of(drawings, drawings * attempts)
    costs = [proposals.chat.cost_of(requests, requests), editing, *filter(None, [known.cost])]
    if models.verifier:
        costs.append(models.verifier.cost_of(requests * 3, requests * (1 + 2 * attempts)))
    notes = (*rows.notes, *known.notes, *no_budget_note(editing, "editor"))
    count = len(waiting)
    return TablePlan(
        known.total + count, known.cached, known.to_make + count, total_cost(*costs), notes
    )


def build(
    file: SpecFile,
    dataset: DatasetProbes,
    workspace: Workspace,
    limit: int | None,
    cluster: Cluster | None,
) -> BuildResult:
    rows = dataset_rows(file, dataset, workspace, store_images=True)
    proposals = _Proposals(file, dataset, rows, workspace, cluster)
    groups = first_groups((row.group for row in proposals.waiting()), limit)
    chosen = [proposals.workflows[row] for row in proposals.waiting() if row.group in groups]
    if chosen:  # before the proposer is paid
        editor = ModelEdits(file, proposals.photos(), AT, workspace, None).editor
        editor.require_budget([ImageRequest(_PROMPT, "1:1", 0, b"")])
    with proposals.chat as chat:
        stopped = run_workflows(chosen, [chat], "Proposing edits")
    edited = photos.build(file, proposals.photos(), AT, workspace, limit, cluster)
    kept, outcomes = [], proposals.dropped()
    # A row that gives no sound probe is part of the yield, and no fault of the study.
    for row in edited.rows:
        if row["verified"] == REFUTED:
            outcomes.append(
                Outcome("probes", row["probe_id"], REFUTED, "No attempt passed the verifier.")
            )
        else:
            provenance = json.loads(row["provenance"]) | {"proposer": chat.name}
            text = json.dumps(provenance, sort_keys=True, ensure_ascii=False)
            kept.append(row | {"source": SOURCE, "edit": "model", "provenance": text})
    edits = [
        one if one.outcome == "not_built" else replace(one, stage="probes")
        for one in edited.outcomes
    ]
    waiting = [Outcome("build", row.id, "not_built") for row in proposals.waiting()]
    made = min(edited.made, len(kept))
    return rows.finished(
        BuildResult(
            kept,
            made,
            len(kept) - made,
            (*edits, *outcomes, *waiting),
            {row.id: row.group for row in rows.usable},
            calls=chat.calls + edited.calls,
            spent_usd=chat.spent_usd + edited.spent_usd,
            stopped=stopped or edited.stopped,
            notes=() if dataset.verifier else edited.notes,
        )
    )
