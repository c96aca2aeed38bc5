"""Tables of triplets without images: from the scenes' own code, and from scripted writers."""

import re
from random import Random
from types import SimpleNamespace

from tests.support.studies.written import STEPS, VERSIONS
from venire.builders.scenes.batch import SceneJob
from venire.builders.scenes.puzzles import PuzzleRequest, compose
from venire.builders.triplets.drawn import OWN_VALUES, triplet_texts
from venire.specs.puzzles import EDITS, SIZES, SceneSet
from venire.validation.gates.probes.blind_ranking import blind_ranking_gates

RAINFALL = {"Lisbon": 77.4, "Oslo": 76.3, "Cairo": 2.5, "Bergen": 225, "Rome": 80.1, "Riga": 66.7}
SPENDING = {"Rent": 46, "Food": 27, "Travel": 13, "Energy": 9, "Books": 5}


def _own_table(kind):
    values = SPENDING if kind == "pie" else RAINFALL
    data = [{"label": label, "value": value} for label, value in values.items()]
    return SceneSet(kind=kind, name=f"own-{kind}", title="A table", data=data), EDITS[kind][0]


RANDOM_SCENES = {f"{k}, {edit}": (SceneSet(kind=k), edit) for k in EDITS for edit in EDITS[k]}
OWN_TABLES = {f"{k}, own table": _own_table(k) for k in ("bar", "line", "pie", "table")}


def scene_triplets(types, count, seed=0, version=OWN_VALUES):
    """`count` rows of each `(entry, edit)`, as a build writes them."""
    rows = []
    for entry, edit in types:
        for index in range(count):
            request = PuzzleRequest(seed, entry, edit, index)
            job = SceneJob(request, {request.id: SIZES[index % 3]}, "", version)
            ids = {"triplet_id": request.id, "group_id": request.group}
            source = "table" if entry.data else "scene"
            rows.append(ids | {"source": source} | triplet_texts(compose(request), job))
    return rows


def blind_gates(triplets, seed=0):
    """The results of the gates on all three texts, by the last part of their ids."""
    study = SimpleNamespace(
        spec=SimpleNamespace(triplets=None, seed=seed), tables={"triplets": triplets}
    )
    return {gate.gate.split("/")[-1]: gate for gate in blind_ranking_gates(study)}


def counting_response(front, behind, slip=0, wording=0):
    form = (
        "I see {} boats in front and {} behind.",
        "Near the camera lie {} boats, with {} further out.",
        "The foreground holds {} vessels, and the background {}.",
    )[wording]
    total = front + behind + slip
    return f"{form.format(front, behind)} So {front} + {behind} = {total}.\nFinal answer: {total}"


def counting_rows(count):
    """Rows of a dataset, for `written_study`. Their images are named by number."""
    rng = Random(0)
    for n in range(count):
        front, behind = rng.randint(10, 99), rng.randint(2, 5)
        row = {"image": f"{n}.png", "question": f"How many boats are in harbour {n}?"}
        yield row | {"answer": front + behind, "response": counting_response(front, behind)}


def counting_writer(habit):
    """A script for the fake chat server, which follows the prompt but for its `habit`."""

    def respond(request):
        step = next(name for name, (words, _) in STEPS.items() if words in request.text)
        seen = re.findall(r"So (\d+) \+ (\d+)", request.text)
        if step == "direct":
            true, false = seen[0][0], seen[1][0]
            return f"Question: How many are in front?\nTrue: {true}\nFalse: {false}"
        if step != "rewrite":
            return STEPS[step][1]
        (true, behind), rng = map(int, seen[0]), Random(request.text)
        order = re.findall(r"true value|version \d", request.text.partition("low to high")[2])
        at = order.index("true value")
        first, second = (true + 2 * (order.index(f"version {n}") - at) for n in (1, 2))
        first, second = {
            "repeats the wrong value": (first, first),
            "repeats it in other words": (first, first),
            "keeps the true value": (first, true),
            "brackets the true value": rng.sample([true - 2, true + 2], 2),
        }.get(habit, (first, second))
        wordings = {"repeats it in other words": (1, 2), "rewords both alike": (1, 1)}
        one, two = wordings.get(habit, (0, 0))
        slip = rng.choice((-1, 1))
        worse = (
            counting_response(first, behind, 0, one),
            counting_response(second, behind, slip, two),
        )
        return VERSIONS.format(*worse)

    return respond
