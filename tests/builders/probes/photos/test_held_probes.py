import pandas as pd
import pytest

from tests.support.images import make_image
from tests.support.studies.generated import GENERATOR
from tests.support.studies.image_files import FileStudy

pytest.importorskip("google.genai")


@pytest.mark.slow
def test_a_rated_probe_is_not_listed_among_the_items_that_wait_for_replace(tmp_path, gemini):
    """`replace` refuses a probe's id. A probe is made again by raising its `redo`."""
    edit = {"id": "swap", "edit": "instruction", "file": "wall.png", "box": [20, 20, 60, 60]}
    edit |= {"subject": "the wall", "value": "red", "injected": "blue", "possible_values": 11}
    edit |= {"question": "Which colour is it?"}
    editor = GENERATOR | {"budget_usd": 5}
    photos = {"folder": "images", "edits": [edit], "editor": editor, "raters": True}
    questions = {"shows": {"text": "from-item", "choices": ["a", "b", "neither"]}}
    spec = {"images": None, "pools": {"us": {"language": "en"}}, "questions": questions}
    study = FileStudy(tmp_path, 0, probes={"photos": photos}, **spec)
    make_image("wall").resize((160, 120)).save(tmp_path / "images" / "wall.png")
    assert study.build().probes == 1
    items = study.table("items")["item_id"]
    ratings = {"item": items, "rater": "ann", "pool": "us", "question": "shows", "value": "a"}
    study.annotate.import_ratings(pd.DataFrame(ratings))
    study.data["probes"]["photos"]["edits"] = [edit | {"box": [18, 18, 62, 62]}]
    built = study.save().build()
    assert any("kept because they are rated: swap" in note for note in built.notes)
    assert built.held == ()
