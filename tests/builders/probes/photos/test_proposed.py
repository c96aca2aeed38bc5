"""`edit: model`: a vision model proposes each edit."""

import json

import pandas as pd
import pytest

import venire
from tests.support.ball import ball
from tests.support.studies.folder import StudyFolder
from tests.support.studies.generated import GENERATOR
from venire import InputError

PROPOSAL = {
    "box": {"left": 312, "top": 250, "right": 688, "bottom": 750},
    "subject": "the ball",
    "injected": "blue",
    "reasoning": "The ball is {value}.",
    "possible_values": 11,
}


def proposing_study(folder, verifier, replies, editor=GENERATOR):
    """A row for each reply. One fake server is both the proposer and the verifier."""
    for number in range(len(replies)):
        ball().rotate(number).save(folder / f"{number}.png")
    rows = [(f"{n}.png", f"Colour of ball {n}?", "red") for n in range(len(replies))]
    pd.DataFrame(rows, columns=["image", "question", "answer"]).to_csv(folder / "rows.csv")
    verify = verifier.respond

    def respond(request):
        if "Plan a small edit" not in request.text:
            return verify(request)
        return next(one for n, one in enumerate(replies) if f"ball {n}?" in request.text)

    verifier.respond = respond
    models = {"proposer": verifier.spec, "editor": editor, "verifier": verifier.spec}
    dataset = {"file": "rows.csv", "edit": "model", "credit": "Us", "license": "mit", **models}
    return StudyFolder(folder, probes={"dataset": dataset}, license="mit")


def test_sound_proposals_are_drawn_and_the_others_counted(tmp_path, editor, verifier):
    replies = [
        f"```json\n{json.dumps(PROPOSAL)}\n```",
        '{"box": null}',
        "I would paint it.",
        json.dumps(PROPOSAL | {"injected": "Red"}),
        json.dumps(PROPOSAL | {"box": {"left": 0, "top": 0, "right": 1000, "bottom": 1000}}),
        json.dumps(PROPOSAL | {"subject": "the red ball"}),
    ]
    study = proposing_study(tmp_path, verifier, replies)
    cost, built = study.plan().cost, study.build()
    assert (built.probes, len(editor.requests)) == (1, 2)
    assert built.spent_usd == pytest.approx(editor.billed_usd + verifier.billed_usd)
    assert built.spent_usd <= cost.usd_at_worst
    assert "6 rows, 1 gave a probe. The others: 3 unsound proposal" in " ".join(built.notes)
    assert (study.plan().cost.calls, study.build().calls) == (0, 0)
    (probe,) = study.table("probes").itertuples()
    assert (probe.value, probe.injected, list(probe.box)) == ("red", "blue", [50, 30, 110, 90])
    assert venire.verify(study.release().path).passed


def test_an_edit_that_the_verifier_refutes_is_no_probe(tmp_path, editor, verifier):
    editor.fault = lambda request: "copy"
    built = proposing_study(tmp_path, verifier, [json.dumps(PROPOSAL)]).build()
    assert (built.probes, "1 refuted" in " ".join(built.notes)) == (0, True)


def test_no_proposal_is_bought_while_the_editor_has_no_budget(tmp_path, editor, verifier):
    study = proposing_study(tmp_path, verifier, ["{}"], GENERATOR | {"budget_usd": None})
    with pytest.raises(InputError, match="sets no budget"):
        study.build()
    assert not verifier.requests
