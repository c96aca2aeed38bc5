"""`probes.imported`: images that are edited already."""

import pandas as pd
import pytest
from PIL import Image, ImageDraw

import venire
from tests.support.images import make_image
from tests.support.studies.folder import StudyFolder
from venire import InputError

pytestmark = pytest.mark.slow


def imported_study(folder, change=lambda rows: rows):
    rows = []
    for number, (value, injected) in enumerate([("red", "blue"), ("blue", "red")] * 2):
        for name, colour in (("a", value), ("b", injected)):
            image = make_image(f"wall {number}").resize((160, 120))
            ImageDraw.Draw(image).circle((80, 60), 20, colour)
            image.save(folder / f"{number}{name}.png")
        row = {"image": f"{number}a.png", "image_flip": f"{number}b.png", "question": "Its colour?"}
        rows.append(row | {"value": value, "injected": injected, "possible_values": 11})
    change(pd.DataFrame(rows)).to_csv(folder / "probes.csv", index=False)
    imported = {"file": "probes.csv", "credit": "Us", "license": "mit"}
    return StudyFolder(folder, probes={"imported": imported}, license="mit")


def test_the_control_and_the_traces_are_made_and_the_release_verifies(tmp_path):
    study = imported_study(tmp_path)
    assert (study.plan().to_make, study.build().made, study.build().cached) == (4, 4, 4)
    probe = study.table("probes").iloc[0]
    assert list(probe["box"]) == [60, 40, 101, 81]
    assert len({probe["image"], probe["image_flip"], probe["image_null"]}) == 3
    assert venire.verify(study.release().path).passed


def test_own_traces_are_kept(tmp_path):
    traces = {
        "clean": lambda r: "It is " + r["value"],
        "corrupted": lambda r: "It is " + r["injected"],
    }
    study = imported_study(tmp_path, lambda rows: rows.assign(**traces))
    study.build()
    assert set(study.table("probes")["clean"]) == {"It is red", "It is blue"}


@pytest.mark.parametrize(
    ("change", "gate"),
    [
        (lambda rows: rows.assign(image_flip=rows["image"]), "probes/region"),
        (lambda rows: rows.assign(image_null=rows["image_flip"]), "probes/control"),
        (lambda rows: rows.assign(box="0, 0, 10, 10"), "probes/region"),
    ],
)
def test_a_false_probe_fails_its_gate(tmp_path, change, gate):
    study = imported_study(tmp_path, change)
    study.build()
    assert gate in study.blocking()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows.drop(columns="injected"), "no column 'injected'"),
        (lambda rows: rows.replace("1b.png", "probes.csv"), r"(?s)probes.csv.*(row|line) 3"),
        (lambda rows: rows.replace("1b.png", "gone.png"), "gone.png"),
        (lambda rows: rows.assign(id="p"), "stands twice"),
        (lambda rows: rows.assign(clean="It is red."), "no `corrupted`"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        imported_study(tmp_path, change).build()


@pytest.mark.parametrize("redrawn", [False, True])
def test_a_control_that_is_nearly_the_edit_fails(tmp_path, redrawn):
    study = imported_study(tmp_path, lambda rows: rows.assign(image_null="near.png"))
    near = Image.open(tmp_path / "1b.png")
    near.putpixel((0, 0), (1, 2, 3))
    near.save(tmp_path / "near.png")
    study.data["probes"]["imported"]["redrawn_controls"] = redrawn
    study.save().build()
    assert len(study.blocking()["probes/control"].offenders) == len(study.table("probes"))
