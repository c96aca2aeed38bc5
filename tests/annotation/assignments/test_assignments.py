"""Who gets which task, tried through the files that `annotate export` writes."""

import json
import re
from collections import Counter
from random import Random
from xml.etree.ElementTree import fromstring

import pandas as pd
import pytest

from tests.support.label_studio_server import result_of
from tests.support.studies.rating import AWKWARD, QUESTIONS, RatingStudy
from venire._util.errors import InputError
from venire.workspace.store import open_workspace

pytestmark = pytest.mark.slow

GOOD = {"worth": 3, "place": 0}


def queues(study, **options):
    """Each project's waiting tasks, in order."""
    path = study.annotate.export(**options).path
    tasks = study.tasks()
    return {
        file.parent.name: [tasks[task["data"]["item"]] for task in json.loads(file.read_bytes())]
        for file in sorted(path.glob("*/tasks.json") if path else ())
    }


def hand_in(study, *work, name="export.json"):
    """Import an export in which each (account, tasks) gave good answers. None skips."""
    exported = {}
    for number, (account, tasks) in enumerate(work):
        for task in tasks:
            entry = exported.setdefault(task.id, {"id": task.id, "data": {"item": task.id}})
            entry.setdefault("annotations", []).append(
                {
                    "id": number,
                    "completed_by": {"email": account} if isinstance(account, str) else account,
                    "was_cancelled": account is None,
                    "result": result_of(GOOD),
                    "updated_at": f"2030-01-01T00:00:{number:02d}Z",
                }
            )
    (study.folder / name).write_text(json.dumps(list(exported.values())))
    return study.annotate.import_ratings(study.folder / name)


def items_of(tasks, role="normal"):
    return [task.item_id for task in tasks if task.role == role]


def test_each_rater_has_an_order_of_their_own_with_pairs_far_apart(tmp_path):
    study = RatingStudy(tmp_path / "a", 20, annotation={"attention_checks": 3, "repeats": 4})
    found = queues(study)
    assert len({tuple(items_of(tasks)) for tasks in found.values()}) == 3
    for tasks in found.values():
        assert sorted(items_of(tasks)) == sorted(study.ids)
        assert Counter(task.role for task in tasks) == {"normal": 40, "repeat": 4, "attention": 3}
        place = {(task.item_id, task.role): n for n, task in enumerate(tasks)}
        for n in range(20):
            assert abs(place[f"dish{n}-north", "normal"] - place[f"dish{n}-south", "normal"]) >= 8
        assert all(place[i, "repeat"] - place[i, "normal"] >= 16 for i in items_of(tasks, "repeat"))
        assert len({item.split("-")[1] for item in items_of(tasks)[:15]}) == 2
    assert queues(study) == found

    twin = queues(RatingStudy(tmp_path / "b", 20, annotation=study.data["annotation"]))
    for name, tasks in found.items():
        assert items_of(twin[name]) == items_of(tasks)
        assert not {task.id for task in twin[name]} & {task.id for task in tasks}


def test_exported_files_tell_nothing_and_keep_text_as_text(tmp_path):
    study = RatingStudy(tmp_path, annotation={"instructions": {"en": AWKWARD}, "repeats": 1})
    path = study.annotate.export().path
    hashes = "|".join(image[:12] for image in study.assembled().items["image"])
    for file in path.rglob("*.*"):
        text = str(file.relative_to(path)) + (
            "" if file.suffix == ".png" else file.read_text("utf-8")
        )
        assert not re.search(f'dish|north|south|"repeat|{hashes}', text)
    own = path / "us-project-1"
    data = json.loads((own / "tasks.json").read_bytes())[0]["data"]
    assert (path / data["image"].partition("=")[2]).is_file()
    form = fromstring((own / "config.xml").read_text("utf-8"))
    values = [tag.get("value") for tag in form.iter() if tag.tag in ("Header", "Choice")]
    shown = [data[value[1:]] if value[0] == "$" else value for value in values]
    assert shown[:7] == ["1 of 9", AWKWARD, "1 Under $5", "2", "3", "4", '5 A & <b>"B"</b>']
    assert "".join(tag.get("hotkey") for tag in form.iter("Choice")) == "12345qwert"
    assert "&amp; &lt;b&gt;" in (own / "instructions.html").read_text("utf-8")


def test_k_of_n_is_even_and_a_new_pair_moves_nothing(tmp_path):
    study = RatingStudy(tmp_path, 21, pools={"us": {"raters": 7, "per_item": 3}})
    study.edit(exclude={"items": {"dish20": "not ready"}})
    before = queues(study)
    assert set(Counter(i for tasks in before.values() for i in items_of(tasks)).values()) == {3}
    assert {len(tasks) for tasks in before.values()} == {17, 18}
    assert {sum("north" in item for item in items_of(t)) for t in before.values()} <= {8, 9}

    study.edit(exclude={})
    after = queues(study)
    assert all(after[name][: len(tasks)] == tasks for name, tasks in before.items())
    assert {len(tasks) for tasks in after.values()} == {18}
    new = (tmp_path / "to-rate" / "main-2").glob("*/new-tasks.json")
    assert sum(len(json.loads(file.read_bytes())) for file in new) == 2 * 3


def test_a_skip_goes_to_someone_else_and_a_new_image_to_the_same_raters(tmp_path):
    study = RatingStudy(tmp_path, pools={"us": {"raters": 3, "per_item": 2}})
    first, *others = queues(study).values()
    work = [(f"{n}@example.org", tasks) for n, tasks in enumerate([first[1:], *others])]
    assert hand_in(study, (None, first[:1]), *work).set_aside == {"skipped": 1}
    ((name, again),) = queues(study).items()
    assert name != "us-project-1"
    assert items_of(again) == [first[0].item_id]

    changed = first[1].item_id
    had = {task.slot for task in study.tasks().values() if task.item_id == changed}
    study.replace(changed)
    assert {
        t.slot for tasks in queues(study).values() for t in tasks if t.item_id == changed
    } == had


def test_new_words_return_only_to_the_pool_that_reads_them(tmp_path):
    study = RatingStudy(
        tmp_path, 1, pools={"us": {"raters": 1}, "cn": {"language": "zh", "raters": 1}}
    )
    hand_in(study, *((f"{name}@example.org", tasks) for name, tasks in queues(study).items()))
    assert queues(study) == {}
    place = QUESTIONS["place"] | {"text": {"en": "Where is it?", "zh": "这是哪里？"}}
    study.edit(questions=QUESTIONS | {"place": place})
    assert list(queues(study)) == ["cn-project-1"]


def test_an_excluded_rater_is_replaced(tmp_path):
    study = RatingStudy(tmp_path, 1, pools={"us": {"raters": 2}})
    first, second = queues(study).values()
    hand_in(study, ("ann@example.org", first), ("bob@example.org", second[:1]))
    study.edit(exclude={"raters": {"bob@example.org": "left the study"}})
    assert {name: len(tasks) for name, tasks in queues(study).items()} == {"us-project-3": 2}


def test_a_pilot_keeps_its_sample_and_its_round(tmp_path):
    study = RatingStudy(tmp_path, 6, pools={"us": {"raters": 1}})
    (pilot,) = queues(study, round="pilot", sample=2).values()
    assert len(pilot) == 4
    assert len({item.split("-")[0] for item in items_of(pilot)}) == 2
    assert study.annotate.export(round="pilot").held_back == {"outside this round's sample": 8}
    assert queues(study, round="pilot", sample=3)["us-project-1"][:4] == pilot
    assert hand_in(study, ("ann@example.org", pilot)).round == "pilot"
    assert study.counted_ratings() == {}
    assert len(queues(study)["us-project-1"]) == 12


def test_excluded_and_unreviewed_items_are_held_back(tmp_path):
    study = RatingStudy(tmp_path, exclude={"items": {"dish0": "blurred"}})
    with open_workspace(tmp_path / "workspace") as workspace:
        items = workspace.table("items")
        items.loc[items["group_id"].eq("dish1"), "review"] = "pending"
        workspace.save_table("items", items)
    assert study.annotate.export().held_back == {"excluded": 2, "awaiting review": 2}
    assert {task.item_id[:5] for task in study.tasks().values()} == {"dish2", "dish3"}


def test_without_a_roster_a_project_belongs_to_whoever_rated_most(tmp_path):
    study = RatingStudy(tmp_path, 2, pools={"us": {"raters": 1}, "cn": {"raters": 1}})
    cn, us = queues(study).values()
    work = [("ann@x.org", us[:2]), ("eve@x.org", us[2:3]), ("cho@x.org", [*cn, us[3]])]
    assert hand_in(study, *work).set_aside == {"outsider": 1, "wrong pool": 1}
    assert hand_in(study, *work, ("eve@x.org", us), name="later.json").added == 0
    assert Counter(who for who, _, _ in study.counted_ratings()) == {"ann@x.org": 4, "cho@x.org": 8}
    assert study.set_aside()["outsider"] == 4


def test_a_wrong_turn_does_not_cost_anyone_their_project(tmp_path):
    study = RatingStudy(tmp_path, 2, pools={"us": {"raters": 1}, "cn": {"raters": 1}})
    cn, us = queues(study).values()
    hand_in(study, ("cho@x.org", us[:1]))
    done = hand_in(study, ("cho@x.org", [us[0], *cn]), ("ann@x.org", us[1:]))
    assert done.added == (4 + 3) * 2
    (stray,) = set(study.table("ratings").query("pool == 'us'")["rater"]) - {
        study.pseudonym("ann@x.org")
    }
    assert any(f"exclude the rater {stray}" in note for note in done.notes)


def test_swapped_links_lose_nothing(tmp_path):
    study = RatingStudy(tmp_path, 2, pools={"us": {"members": ["ann@x.org", "bob@x.org"]}})
    anns, bobs = queues(study).values()
    assert hand_in(study, ("Bob@x.org", anns), ("ann@x.org", bobs)).added == 2 * 4 * 2
    assert queues(study) == {}


@pytest.mark.parametrize("pool", [{"raters": 2}, {"members": ["ann@x.org", "bob@x.org"]}])
def test_raters_on_servers_of_their_own_stay_two_people(tmp_path, pool):
    study = RatingStudy(tmp_path, 1, pools={"us": pool})
    found = queues(study)
    for name, tasks in found.items():
        assert hand_in(study, (1, tasks), name=f"{name}.json").added == 4
    assert study.assembled().ratings["rater"].nunique() == 2
    assert hand_in(study, ("ann@x.org", found["us-project-1"])).added == 0


def test_a_choice_named_like_a_missing_value_comes_back(tmp_path):
    study = RatingStudy(
        tmp_path, 1, questions={"seen": {"choices": ["yes", "na"], "text": "Seen?"}}
    )
    path = study.annotate.export(format="csv").path
    code = pd.read_csv(path / "us" / "answers.csv")["value"][1]
    study.annotate.import_ratings(sheets(path)[0].assign(rater="W1", seen=code))
    assert study.assembled().ratings["choice"].tolist() == ["na", "na"]


def sheets(path):
    return [pd.read_csv(file, dtype=str) for file in sorted(path.glob("*/batch-*.csv"))]


def test_crowd_batches_are_blind_and_balanced(tmp_path):
    study = RatingStudy(tmp_path, 12, annotation={"attention_checks": 1})
    path = study.annotate.export(format="csv", batch_size=6).path
    tasks, seen = study.tasks(), []
    for sheet in sheets(path):
        assert not re.search("dish|north|south", sheet.to_csv())
        checks = sheet["text_1"].ne(AWKWARD)
        items = [study.item_in((path / image).read_bytes()) for image in sheet["image"][~checks]]
        assert items == [tasks[key].item_id for key in sheet["item"][~checks]]
        assert checks.sum() == 1
        assert Counter(item.split("-")[1] for item in items) == {"north": 3, "south": 3}
        assert len({item.split("-")[0] for item in items}) == 6
        seen += items
    assert sorted(seen) == sorted(study.ids)
    assert pd.read_csv(path / "batches.csv")["raters_needed"].tolist() == [3] * 4
    again = study.annotate.export(format="csv", batch_size=6).path
    assert all(a.equals(b) for a, b in zip(sheets(path), sheets(again), strict=True))


def test_a_small_batch_finds_strangers_for_its_checks_among_few_items(tmp_path, monkeypatch):
    study = RatingStudy(tmp_path, pairs=20, annotation={"attention_checks": 2})
    sizes, sample = [], Random.sample
    monkeypatch.setattr(Random, "sample", lambda *given: sizes.append(given[2]) or sample(*given))
    path = study.annotate.export(format="csv", batch_size=2).path
    assert max(sizes) < len(study.ids)
    tasks, sheets = study.tasks(), list(path.glob("us/batch-*.csv"))
    assert len(sheets) == 20
    for sheet in sheets:
        own = [tasks[task] for task in pd.read_csv(sheet)["item"]]
        met = {item.partition("-")[0] for item in items_of(own)}
        assert [i.partition("-")[0] in met for i in items_of(own, "attention")] == [False, False]


def test_crowd_results_import_and_a_second_export_holds_what_is_short(tmp_path):
    study = RatingStudy(tmp_path, pools={"us": {"per_item": 2}}, annotation={"attention_checks": 1})
    first, second = sheets(study.annotate.export(format="csv", batch_size=4).path)
    tasks = study.tasks()
    filled = pd.concat([first.assign(rater=who, **GOOD) for who in ("W1", "W2")])
    filled.to_csv(tmp_path / "filled.csv", index=False)
    survey = {f"{key}_{name}": value for key in second["item"] for name, value in GOOD.items()}
    pd.DataFrame([{"PROLIFIC_PID": "W3", **survey}]).to_csv(tmp_path / "survey.csv", index=False)
    files = [tmp_path / "filled.csv", tmp_path / "survey.csv"]
    assert study.annotate.import_ratings(files).added == 3 * 5 * 2
    assert study.annotate.import_ratings(files).added == 0
    assert len(study.counted_ratings()) == 3 * 4 * 2
    assert study.table("ratings")["expected"].notna().sum() == 3

    path = study.annotate.export(format="csv").path
    (rest,) = sheets(path)
    short = items_of(study.tasks()[key] for key in rest["item"])
    assert sorted(short) == sorted(items_of(tasks[key] for key in second["item"]))
    assert pd.read_csv(path / "batches.csv")["raters_needed"].tolist() == [1]

    with pytest.raises(InputError, match="no answer to 'worth'"):
        study.annotate.import_ratings(rest.assign(rater="W4", worth=7, place=0))
    study.annotate.import_ratings(rest.assign(rater="W4", **GOOD))
    assert study.annotate.export(format="csv").path is None


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ({"pools": {"us": {}}}, {}, "how many people"),
        ({"pools": {"us": {}}}, {"format": "csv"}, "how many rate each"),
        ({}, {"format": "cvs"}, "Did you mean 'csv'"),
        ({}, {"format": "csv", "batch_size": 0}, "cannot hold 0"),
        ({}, {"batch_size": 5}, "--format csv"),
        ({}, {"pools": "uk"}, "no pool 'uk'"),
        ({}, {"sample": 0}, "cannot be 0"),
        ({}, {"round": "simulated"}, "kept for simulated"),
        ({}, {"round": "../up"}, "cannot be a round"),
        ({"exclude": {"items": {"dish0": "blurred"}}}, {}, "2 excluded"),
        ({"exclude": {"items": {"dish0": "blurred"}}}, {"format": "csv"}, "2 excluded"),
        *(
            (
                {
                    "pools": {"de": {"language": "de", "raters": 1}},
                    "questions": {"worth": {"scale": [1, 5], "text": "Wie viel?"}},
                    "annotation": {"attention_checks": 1},
                },
                {"format": form},
                "no wording in 'de'",
            )
            for form in ("label-studio", "csv")
        ),
    ],
)
def test_a_refused_export_assigns_nothing(tmp_path, spec, options, message):
    study = RatingStudy(tmp_path, 1, **spec)
    with pytest.raises(InputError, match=message):
        study.annotate.export(**options)
    assert study.tasks() == {}
