"""Odd images under odd names, from a folder to raters and into a release."""

import io
import json
import unicodedata

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import ExifTags, Image

from tests.support.cli import run_cli
from tests.support.images import encoded, make_image, raw_png
from tests.support.studies.image_files import FileStudy


def sixteen_bit(image):
    rows = (np.asarray(image).astype(np.uint16) * 257).astype(">u2")
    scanlines = b"".join(b"\0" + row.tobytes() for row in rows)
    return raw_png(*image.size, 16, 0 if image.mode == "L" else 2, scanlines)


def transparent(image):
    """Its white corner is black underneath."""
    hidden = image.convert("RGBA")
    hidden.paste((0, 0, 0, 0), (0, 0, 16, 16))
    return encoded(hidden, "PNG")


def lying(image):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    return encoded(image.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=tags, **FINE)


FINE = {"quality": 98, "subsampling": 0}
GREY = "grey 16 位.png"
SOUND = {
    "印刷 cmyk.jpg": lambda image: encoded(image.convert("CMYK"), "JPEG", **FINE),
    GREY: lambda image: sixteen_bit(image.convert("L")),
    "colour 16 位.PNG": sixteen_bit,
    "透明 logo.png": transparent,
    "调色板 #1, 50%.gif": lambda image: encoded(image.quantize(), "GIF"),
    "手机 照片/IMG 1.jpeg": lying,
    unicodedata.normalize("NFD", "café 한글.webp"): lambda image: encoded(
        image, "WEBP", lossless=True
    ),
}
BROKEN = {
    "动图 1.gif": lambda image: encoded(
        image, "GIF", save_all=True, append_images=[image.rotate(90)]
    ),
    "半张 照片.jpg": lambda image: encoded(image, "JPEG")[:-200],
    "半张 图.webp": lambda image: encoded(image, "WEBP")[:-50],
    "空 文件.png": lambda image: b"",
}


def id_of(name):
    return unicodedata.normalize("NFC", name.rpartition(".")[0])


def meant(name):
    image = make_image(id_of(name)).crop((0, 0, 64, 48))
    image.paste("white", (0, 0, 16, 16))
    image = image.quantize() if name.endswith(".gif") else image
    return (image.convert("L") if name == GREY else image).convert("RGB")


def shows(data):
    """The id of the image that a plain viewer shows, which knows no EXIF and no alpha."""
    image = Image.open(io.BytesIO(data))
    assert (image.mode in ("RGB", "P"), image.size) == (True, (64, 48))
    pixels = np.asarray(image.convert("RGB"), int)
    (name,) = (name for name in SOUND if np.abs(pixels - np.asarray(meant(name))).mean() < 3)
    return id_of(name)


@pytest.mark.slow
def test_each_is_released_with_the_right_pixels_or_refused_by_name(tmp_path):
    folder = tmp_path / "我的 study (1)"
    study = FileStudy(
        folder, 0, images={"folder": "图 片"}, pools={"cn": {"language": "zh", "raters": 2}}
    )
    for name, write in (SOUND | BROKEN).items():
        (path := folder / "图 片" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(write(meant(name)))
    ids, refused = sorted(map(id_of, SOUND)), sorted(map(id_of, BROKEN))

    said = " ".join(run_cli("build", folder).out.split())
    assert [name for name in BROKEN if name not in said] == []
    assert sorted(study.gates()["images"].offenders) == refused
    assert run_cli("release", folder).code == 1
    study.edit(exclude={"items": dict.fromkeys(refused, "Unreadable.")})

    projects = study.annotate.export().path
    tasks = json.loads(next(projects.glob("*/tasks.json")).read_bytes())
    names = [task["data"]["image"].rpartition("/")[2] for task in tasks]
    assert sorted(shows((projects / "pictures" / name).read_bytes()) for name in names) == ids

    # One rater answers by the image on the sheet, and one by a name as a Mac spells it.
    sheets = study.annotate.export(format="csv").path
    sheet = pd.read_csv(next(sheets.glob("cn/batch-*.csv")))
    score = {item: 1 + number % 5 for number, item in enumerate(ids)}
    seen = [score[shows((sheets / name).read_bytes())] for name in sheet["image"]]
    sheet.assign(rater="小 王", liking=seen).to_csv(folder / "评分 1.csv", index=False)
    named = [(unicodedata.normalize("NFD", n), "Zoë", score[id_of(n)]) for n in SOUND]
    pd.DataFrame(named, columns=["item", "rater", "liking"]).to_excel(folder / "评分 2.xlsx")
    for name in ("评分 1.csv", "评分 2.xlsx"):
        assert run_cli("annotate", "import", folder, folder / name, "--json").json["added"] == len(
            ids
        )

    assert run_cli("validate", folder).code == 0
    release = study.release().path
    assert run_cli("verify", release).code == 0
    items = pq.read_table(release / "items").to_pylist()
    assert sorted(item["item_id"] for item in items) == ids
    for item in items:
        assert shows(item["image"]["bytes"]) == item["item_id"]
        assert item["consensus_liking_cn"] == score[item["item_id"]]
