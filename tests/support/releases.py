"""Ways to forge a release."""

import json

import pyarrow.parquet as pq

from venire._util.hashing import file_digest
from venire.publish.manifest import as_json, files_in, sealed


def rewrite_rows(path, change):
    table = pq.read_table(path)
    rows = table.to_pylist()
    change(rows)
    pq.write_table(table.from_pylist(rows, table.schema), path)


def rewrite_json(path, change):
    data = json.loads(path.read_bytes())
    change(data)
    path.write_text(as_json(data), "utf-8")


def rewrite_text(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def reseal(release, **changes):
    """Make every hash fit the files again, as a forger would."""

    def rehash(croissant):
        for entry in croissant["distribution"]:
            if "sha256" in entry:
                entry["sha256"] = file_digest(release / entry["contentUrl"])

    rewrite_json(release / "croissant.json", rehash)
    manifest = json.loads((release / "manifest.json").read_text("utf-8"))
    names = (name for name in files_in(release) if name != "manifest.json")
    manifest["files"] = {name: file_digest(release / name) for name in names}
    (release / "manifest.json").write_text(sealed(manifest | changes), "utf-8")
