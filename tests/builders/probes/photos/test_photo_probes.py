import json

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image, ImageDraw

import venire
from tests.support.ball import ball, colour_of
from tests.support.files import files_of
from tests.support.studies.generated import GENERATOR
from tests.support.studies.image_files import FileStudy
from tests.support.tiny_pipelines import OPTIONS, denoiser_calls, save_pipeline
from venire import InputError, StoppedError
from venire._util.images import decode
from venire.builders.probes.photos.recolour import COLOURS, recolour
from venire.builders.scenes import fonts

pytestmark = pytest.mark.slow

BOX = [50, 30, 110, 90]
BALL = {"file": "ball.png", "box": BOX, "subject": "the ball", "value": "red", "injected": "blue"}
RECOLOUR = BALL | {"id": "ball", "edit": "recolour"}
SWAP = BALL | {"id": "swap", "edit": "instruction", "question": "Which colour is it?"}
SWAP["possible_values"] = 11
GEMINI = GENERATOR | {"budget_usd": 5}
CHECKERS = {
    "pools": {"us": {"language": "en"}, "cn": {"language": "zh"}},
    "questions": {"shows": {"text": "from-item", "choices": ["a", "b", "neither"]}},
}
CHINESE = {"translations": {"zh": {"question": "什么颜色？", "value": "红", "injected": "蓝"}}}
VERIFIED = "probes/verified"


def photo_study(folder, edits, spec=None, **keys):
    photos = {"folder": "images", "edits": edits, **keys}
    spec = {"images": None, "pools": None, "questions": None, **(spec or {})}
    study = FileStudy(folder, 0, probes={"photos": photos}, **spec)
    ball().save(folder / "images" / "ball.png")
    return study


def change(study, **keys):
    study.data["probes"]["photos"] |= keys
    return study.save()


def pixels(study, index=0):
    """The original, the edit and the control, after a check that they differ only in the box."""
    row = study.table("probes").iloc[index]
    with study.workspace() as workspace:
        files = [workspace.get(row[name]) for name in ("image", "image_flip", "image_null")]
    assert len(set(files)) == 3
    assert all(file.startswith(b"\x89PNG") for file in files)
    images = [np.asarray(decode(file), int) for file in files]
    left, top, right, bottom = row["box"]
    outside = np.ones(images[0].shape[:2], bool)
    outside[top:bottom, left:right] = False
    assert all((image[outside] == images[0][outside]).all() for image in images)
    return images


def test_a_recolouring_changes_the_object_alone_and_keeps_its_shading(tmp_path):
    study = photo_study(tmp_path, [RECOLOUR])
    assert (study.plan().to_make, study.build().made, study.build().cached) == (1, 1, 1)
    image, flip, null = pixels(study)
    assert (image == np.asarray(ball())).all()
    assert [colour_of(one) for one in (image, flip, null)] == ["red", "blue", "red"]
    on_ball = image[..., 0] != image[..., 1]
    assert (flip[~on_ball] == image[~on_ball]).all()
    assert np.corrcoef(image[on_ball].max(axis=1), flip[on_ball].max(axis=1))[0, 1] > 0.98
    assert abs(null - image).max() == 1
    assert not study.blocking()
    assert VERIFIED not in study.gates()


def test_every_colour_is_nearest_to_its_own_name():
    usual = {"red": "#c81414", "orange": "#f08214", "yellow": "#f0dc1e", "green": "#1eaa28"}
    usual |= {"blue": "#1e50c8", "purple": "#821eb4", "pink": "#f08cbe", "brown": "#6e4119"}
    usual |= {"black": "#141414", "grey": "#808080", "white": "#f0f0f0"}
    swatches = {name: Image.new("RGB", (8, 8), colour) for name, colour in usual.items()}
    for true in COLOURS:
        for wanted in COLOURS.keys() - {true}:
            flip, _ = recolour(swatches[true], Image.new("L", (8, 8), 255), true, wanted)
            gaps = {n: abs(np.asarray(flip, int) - s).sum() for n, s in swatches.items()}
            assert min(gaps, key=gaps.get) == wanted, true


def test_a_box_refers_to_the_upright_photograph_and_scales_with_it(tmp_path):
    edit = RECOLOUR | {"file": "turned.jpg", "box": "100, 60, 220, 180"}
    study, exif = photo_study(tmp_path, [edit], max_side=160), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    turned = ball().resize((320, 240)).rotate(90, expand=True)
    turned.save(tmp_path / "images" / "turned.jpg", exif=exif)
    study.build()
    assert list(study.table("probes")["box"][0]) == BOX
    assert [colour_of(one) for one in pixels(study)] == ["red", "blue", "red"]


def test_a_mask_bounds_the_edit_and_a_box_that_cuts_the_object_is_named(tmp_path):
    masked = RECOLOUR | {"box": None, "mask": "mask.png"}
    study = photo_study(tmp_path, [masked, RECOLOUR | {"id": "half", "box": [50, 30, 80, 90]}])
    mask = Image.new("L", (160, 120))
    ImageDraw.Draw(mask).circle((80, 60), 10, 255)
    mask.save(tmp_path / "images" / "mask.png")
    assert any("cuts through the colour in half." in note for note in study.build().notes)
    image, flip, null = pixels(study)
    assert ((flip != image).any(axis=2) == np.asarray(mask, bool)).all()
    assert ((null != image).any(axis=2) == np.asarray(mask, bool)).all()


def test_text_is_replaced_in_its_ink_and_on_its_background(tmp_path):
    sign = {"file": "sign.png", "box": [20, 30, 140, 90], "value": "HH", "injected": "I"}
    study = photo_study(tmp_path, [RECOLOUR | {"edit": "text"} | sign])
    wall = np.linspace(0.8, 1, 160)[None, :, None] * np.full((120, 1, 3), (240, 220, 120))
    photo = Image.fromarray(wall.astype(np.uint8))
    ImageDraw.Draw(photo).text((80, 60), "HH", (20, 30, 120), fonts.load("Serif-Bold", 44), "mm")
    photo.save(tmp_path / "images" / "sign.png")
    study.build()
    image, flip, null = pixels(study)
    # Above their crossbars, HH has four stems and I has one.
    stems = [(np.diff((one[50, :, 0] < 110).astype(int)) == 1).sum() for one in (image, flip, null)]
    assert stems == [4, 1, 4]
    assert abs(flip[60, 80] - (20, 30, 120)).max() < 10
    assert abs(flip - wall)[:, np.r_[:68, 92:160]].max() < 10
    assert not study.blocking()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"box": [50, 30, 170, 90]}, "160 by 120 pixels as it is displayed"),
        ({"box": [50, 30, 40, 40]}, "box is empty"),
        ({"box": None}, "either `box` or `mask`"),
        ({"box": [0, 0, 30, 30]}, "nothing in the region is red"),
        ({"value": "white"}, "Give a `mask`"),
        ({"injected": "bleu"}, "Did you mean 'blue'"),
        ({"injected": "Red"}, "is the true one"),
        ({"subject": "the red ball"}, "gives 'red' away"),
        ({"file": "gone.png"}, "cannot be read"),
        ({"edit": "text", "injected": "蓝"}, "font cannot draw"),
        ({"edit": "instruction", "question": "Which?"}, "needs an `editor`"),
    ],
)
def test_plan_explains_what_cannot_be_made(tmp_path, keys, words):
    with pytest.raises(InputError, match=words) as caught:
        photo_study(tmp_path, [RECOLOUR | keys]).plan()
    assert "venire.yaml, line" in caught.value.where


def test_an_edit_is_unverified_until_a_model_has_read_all_three(tmp_path, editor, verifier):
    study = photo_study(tmp_path, [SWAP], editor=GEMINI)
    cost, built = study.plan().cost, study.build()
    assert (cost.calls, cost.calls_at_worst, built.calls) == (2, 6, 2)
    assert built.spent_usd == pytest.approx(editor.billed_usd)
    image, flip, null = pixels(study)
    assert [colour_of(one) for one in (image, flip, null)] == ["red", "blue", "red"]
    assert abs(null - image).mean() < 0.5  # the tint is taken out
    assert editor.requests[0].reference == editor.requests[1].reference
    gate = study.blocking()[VERIFIED]
    assert (gate.status, gate.offenders) == ("not_run", ("swap",))

    assert change(study, verifier=verifier.spec).build().calls == 3
    assert (len(editor.requests), study.plan().cost.calls, study.build().calls) == (2, 0, 0)
    assert len({request.text for request in verifier.requests}) == 1
    assert study.gates()[VERIFIED].status == "pass"


def test_failed_tries_are_counted_and_more_attempts_go_on_from_there(tmp_path, editor, verifier):
    editor.script("refused", "unmatched", "copy")
    study = photo_study(tmp_path, [SWAP], editor=GEMINI, verifier=verifier.spec)
    study.build()
    assert study.gates()[VERIFIED].status == "fail"
    assert (study.build().calls, len(editor.requests)) == (0, 4)

    change(study, editor=GEMINI | {"attempts": 4}).build()
    assert (study.build().calls, len(editor.requests)) == (0, 5)
    assert list(study.table("outcomes")["outcome"]) == ["refused", "reframed", "refuted"]
    assert study.gates()[VERIFIED].status == "pass"


def test_nothing_is_drawn_if_the_verifier_misreads_the_original(tmp_path, editor, verifier):
    verifier.respond = lambda request: "It is not red."
    built = photo_study(tmp_path, [SWAP], editor=GEMINI, verifier=verifier.spec).build()
    assert ([one.outcome for one in built.missing], editor.requests) == (["original_misread"], [])


def test_a_budget_and_a_limit_stop_the_editor_and_nothing_is_bought_twice(tmp_path, editor):
    edits = [SWAP, SWAP | {"id": "other", "file": "other.png"}]
    study = photo_study(tmp_path, edits, editor=GEMINI | {"budget_usd": None})
    ball().rotate(180).save(tmp_path / "images" / "other.png")
    with pytest.raises(InputError, match="sets no budget"):
        study.build()
    with pytest.raises(StoppedError, match="budget"):
        change(study, editor=GEMINI | {"budget_usd": 0.5}).build()
    assert (len(editor.requests), study.plan().cost.calls) == (1, 3)
    assert (change(study, editor=GEMINI).build(limit=1).probes, len(editor.requests)) == (1, 2)
    assert (study.build().probes, len(editor.requests)) == (2, 4)


def rate(study, sees=colour_of, raters=2):
    rows = []
    with study.workspace() as workspace:
        for item in workspace.table("items").itertuples():
            letter = (
                "a" if f"(a) {sees(decode(workspace.get(item.image)))}" in item.prompt_en else "b"
            )
            rows += [(item.item_id, f"r{n}", "us", "shows", letter) for n in range(raters)]
    columns = ["item", "rater", "pool", "question", "value"]
    study.annotate.import_ratings(pd.DataFrame(rows, columns=columns))


@pytest.mark.parametrize(
    ("options", "status"),
    [({}, "pass"), ({"raters": 1}, "not_run"), ({"sees": lambda image: "blue"}, "fail")],
)
def test_raters_verify_an_edit(tmp_path, editor, options, status):
    study = photo_study(tmp_path, [SWAP | CHINESE], CHECKERS, editor=GEMINI, raters=True)
    assert study.build().items == 3
    (prompt,) = set(study.table("items")["prompt_zh"])
    assert prompt in ("什么颜色？ (a) 红 (b) 蓝", "什么颜色？ (a) 蓝 (b) 红")
    assert study.gates()[VERIFIED].status == "not_run"
    rate(study, **options)
    assert study.gates()[VERIFIED].status == status


def test_a_rated_probe_is_released_and_is_replaced_only_on_request(tmp_path, editor):
    spec = CHECKERS | {"pools": {"us": {"language": "en"}}}
    study = photo_study(tmp_path, [SWAP], spec, editor=GEMINI, raters=True)
    study.build()
    rate(study)
    assert venire.verify(study.release().path).passed

    wider = SWAP | {"box": [48, 28, 112, 92]}
    built = change(study, edits=[wider]).build()
    assert (built.calls, study.gates()[VERIFIED].status) == (0, "pass")
    assert any("kept because they are rated: swap" in note for note in built.notes)
    assert change(study, edits=[wider | {"redo": 1}]).build().calls == 2
    assert study.gates()[VERIFIED].status == "not_run"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({}, "exactly one question"),
        (CHECKERS, "no words in 'zh'"),
        (CHECKERS | {"images": {"folder": "images"}}, "beside other items"),
        (CHECKERS | {"pools": {"us": {"raters": 1}}}, "needs 2 ratings"),
    ],
)
def test_raters_who_could_not_check_are_refused(tmp_path, editor, spec, words):
    study = photo_study(tmp_path, [SWAP], spec, editor=GEMINI, raters=True)
    if "images" in spec:
        study.edit(images=spec["images"] | {"prompt": {"en": "Good?", "zh": "好吗？"}})
    with pytest.raises(InputError, match=words):
        study.build()
    assert editor.requests == []


@pytest.mark.parametrize("family", ["klein", "sdxl"])
def test_a_diffusion_model_inpaints_and_its_folder_is_not_released(tmp_path, monkeypatch, family):
    diffusers = pytest.importorskip("diffusers")
    name = {"klein": "Flux2Klein", "sdxl": "StableDiffusionXL"}[family] + "InpaintPipeline"
    kind, masks = getattr(diffusers, name), []
    prepare = kind.prepare_mask_latents

    def watched(pipeline, mask, *rest, **options):
        masks.append(float(mask.mean()))
        return prepare(pipeline, mask, *rest, **options)

    monkeypatch.setattr(kind, "prepare_mask_latents", watched)
    model = save_pipeline(family, tmp_path / "private" / "tiny")
    waivers = [{"gate": gate, "reason": "Random weights."} for gate in (VERIFIED, "probes/control")]
    editor = {"model": f"diffusers/{model}", "options": OPTIONS}
    study = photo_study(tmp_path / "study", [SWAP], {"waivers": waivers}, editor=editor)
    with denoiser_calls() as steps:
        assert study.build().calls == 2
    assert masks == pytest.approx([0.25, 0.25], abs=0.05)
    assert not steps[0].text.equal(steps[-1].text)
    pixels(study)
    released = files_of(study.release().path)
    assert (
        json.loads(released["spec.json"])["probes"]["photos"]["editor"]["model"] == "diffusers/tiny"
    )
    assert not any(str(tmp_path).encode() in file for file in released.values())
    assert "private" not in study.table("probes")["provenance"][0]


def test_photographs_and_scenes_share_one_table(tmp_path):
    study = photo_study(tmp_path, [RECOLOUR])
    study.data["probes"] |= {"scenes": [{"kind": "sign", "count": 1}], "sizes": ["large"]}
    study.save().build()
    assert set(study.table("probes")["source"]) == {"scene", "photo"}
    assert venire.verify(study.release().path).passed


def test_real_photographs(tmp_path, public_data):
    columns = ["id", "file", "edit", "box", "subject", "value", "injected"]
    edits = [
        ("guitar", "guitar.png", "recolour", "140 120 425 576", "the guitar", "red", "blue"),
        ("tongue", "dog.png", "recolour", "168 365 265 440", "the tongue", "pink", "green"),
        ("shop", "night.png", "text", "364 353 468 372", "the shop's sign", "KRYOLAN", "KESTREL"),
    ]
    study = change(photo_study(tmp_path, "edits.csv"), folder=str(public_data("photos")))
    pd.DataFrame(edits, columns=columns).to_csv(tmp_path / "edits.csv", index=False)
    assert study.build().probes == 3
    image, flip, _ = pixels(study)
    assert (image[450, 250].argmax(), flip[450, 250].argmax()) == (0, 2)
    assert venire.verify(study.release().path).passed
