"""Small studies to judge, and a judge that knows their answers."""

import re

import yaml

import venire
from tests.support.studies import Study, study_of
from venire._util.hashing import digest
from venire.specs.loader import load_spec
from venire.workspace.store import open_workspace

GROUPS = {"groups": {pool: {"en": f"{pool} folk", "zh": f"{pool}人"} for pool in ("us", "cn")}}


def rated_study(folder, **spec):
    """Two pairs to judge, and five to show as examples: one for each level, in either pool."""
    study = Study(folder, groups=7, splits={"test": 2 / 7, "demo": 5 / 7}, **spec)
    study.build()
    items = study.table("items").set_index("item_id")
    demo = sorted(set(items.loc[items["split"].eq("demo"), "group_id"]))

    def taste(pool, item):
        group = items.loc[item, "group_id"]
        level = demo.index(group) + 1 if group in demo else 3
        return level if pool == "us" else 6 - level

    study.annotate.import_ratings(study.ratings(taste, noise=0))
    return study


def scene_study(folder, **spec):
    """Drawn probes and triplets."""
    scenes = [{"kind": "gauge", "count": 2}]
    content = {"probes": {"sizes": ["large"], "scenes": scenes}, "triplets": {"scenes": scenes}}
    write_yaml(folder / "venire.yaml", {"name": "drawn", "version": "1.0.0", **content, **spec})
    study = venire.Benchmark(folder)
    study.build()
    return study


def change_triplets(study, change):
    with open_workspace(load_spec(study.spec).workspace) as workspace:
        workspace.save_table("triplets", change(workspace.table("triplets")))


def write_yaml(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(data, allow_unicode=True), "utf-8")
    return path


def judge(target, mind, **options):
    target = getattr(target, "spec", target)
    return venire.judge(target, "openai/seer", **mind.options | {"price": "free"} | options)


def judgments(judged):
    with open_workspace(judged.workspace, write=False) as workspace:
        return workspace.table("judgments")


def perfect_judge(study):
    """It knows each picture by its hash, and each response by its words."""
    tables = study_of(study).tables

    def think(heard):
        image, text = digest(heard.images[0]), heard.text
        if responses := re.findall(r"Response [ABC]:\n(.*?)\n\n", text, re.DOTALL):
            (triplet,) = tables["triplets"][tables["triplets"]["image"].eq(image)].itertuples()
            scores = {triplet.correct: 9, triplet.misperceived: 5, triplet.misreasoned: 2}
            return "".join(f"<answer>{scores[response]}</answer>" for response in responses)
        if "Response:" in text:
            true = [
                probe.corrupted if image == probe.image_flip else probe.clean
                for probe in tables["probes"].itertuples()
                if image in (probe.image, probe.image_flip, probe.image_null)
            ]
            return "Yes" if any(trace in text for trace in true) else "No"
        return tables["triplets"].set_index("image").loc[image, "fact_answer"]

    return think
