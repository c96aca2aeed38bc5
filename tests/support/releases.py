"""Releases for tests: the BASS study, and ways to forge one."""

import json
import zipfile

import pyarrow.parquet as pq

from tests.support.studies import run
from venire._util.hashing import file_digest
from venire.publish.manifest import sealed

BASS_SPEC = """\
name: bass
version: 1.0.0
license: cc-by-4.0
images: {folder: images}
pools:
  us: {language: en}
  china: {language: zh}
questions:
  valence: {scale: [1, 9], level: interval, text: How negative or positive is this image?}
  arousal: {scale: [1, 9], level: interval, text: How calm or exciting is this image?}
"""


def bass_study(data, folder, spec=BASS_SPEC):
    zipfile.ZipFile(data / "BASS_images.zip").extractall(folder)
    (folder / "venire.yaml").write_text(spec)
    assert run("build", folder).code == 0
    for question in ("valence", "arousal"):
        for pool in ("us", "china"):
            columns = [f"--{x}={question[:3]}_{x}_{pool[:2]}" for x in ("mean", "sd", "n")]
            names = ["--item=file_name", f"--pool-name={pool}", f"--question-name={question}"]
            imported = run("annotate", "import", folder, data / "BASS_data.csv", *columns, *names)
            assert imported.code == 0, imported.err
    return folder


def rewrite_rows(path, change):
    table = pq.read_table(path)
    rows = table.to_pylist()
    change(rows)
    pq.write_table(table.from_pylist(rows, table.schema), path)


def reseal(release, **changes):
    """Make the manifest fit the files again, as a forger would."""
    manifest = json.loads((release / "manifest.json").read_text("utf-8"))
    manifest["files"] = {name: file_digest(release / name) for name in manifest["files"]}
    (release / "manifest.json").write_text(sealed(manifest | changes), "utf-8")
