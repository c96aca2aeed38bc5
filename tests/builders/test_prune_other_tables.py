import pandas as pd
import pytest

from tests.support.fake_servers.gemini import serving
from tests.support.generated_study import Study
from venire import Benchmark
from venire.builders.prune import IMAGES
from venire.workspace.records.tables import TABLES
from venire.workspace.store import open_workspace

pytest.importorskip("google.genai")


def test_an_image_stays_if_the_table_of_an_unregistered_kind_names_it(tmp_path, monkeypatch):
    study = Study(tmp_path, concepts=1)
    with serving(monkeypatch) as gemini:
        gemini.script(None, "unmatched")
        study.build()
    benchmark = Benchmark(study.folder / "venire.yaml")
    assert benchmark.prune().kinds[IMAGES].files == 1

    images = list(study.attempts("c0")[0].images.values())
    with open_workspace(study.folder / "workspace") as workspace:
        table = workspace.put(pd.DataFrame({"image": images}).to_parquet())
        workspace.put_records(TABLES, {"posters": table})
    assert benchmark.prune(delete=True).kinds[IMAGES].files == 0
    with open_workspace(study.folder / "workspace", write=False) as workspace:
        assert all(map(workspace.holds, images))
