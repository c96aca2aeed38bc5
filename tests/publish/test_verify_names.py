"""`verify` checks the statistics of a question whatever its name."""

import json

import venire
from tests.support.releases import reseal
from tests.support.studies.image_files import FileStudy


def test_a_question_named_like_an_explanation_is_checked(tmp_path):
    questions = {"summary": {"scale": [1, 5], "text": "How good is the summary?"}}
    waivers = [{"gate": "coverage", "reason": "Nobody has rated it yet."}]
    study = FileStudy(tmp_path, questions=questions, gates=[], waivers=waivers)
    study.build()
    release = study.release().path
    assert venire.verify(release).passed

    stated = json.loads((release / "statistics.json").read_text("utf-8"))
    stated["questions"]["summary"]["pools"]["us"]["alpha"]["value"] = 0.999
    (release / "statistics.json").write_text(json.dumps(stated))
    reseal(release)
    assert "statistics.json does not follow" in venire.verify(release).problems[0]
