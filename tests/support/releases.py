"""Ways to forge a release."""

import json

import pyarrow.parquet as pq

from venire._util.hashing import file_digest
from venire.publish.manifest import sealed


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
