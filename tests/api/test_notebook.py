"""Results in a notebook: a short text, and HTML with their tables."""

import venire
from tests.support.studies.rating import RatingStudy
from tests.support.synthetic_judges import SyntheticStudy


def test_each_result_is_short_as_text_and_has_an_html_view(tmp_path):
    study, synthetic = RatingStudy(tmp_path / "study", 4), SyntheticStudy(pairs=20)
    files = {"ratings": synthetic.ratings, "judgments": synthetic.judge("<b>j</b>")}
    results = [study.plan(), study.build(), study.annotate.simulate()]
    results += [validated := study.validate(), study.verify(), study.annotate.export()]
    results += [venire.agree(synthetic.ratings), venire.estimate(**files)]
    results += [audit := venire.audit(**files), venire.paper(study.spec, tmp_path / "paper")]
    for result in results:
        assert len(repr(result)) < 500, result
        assert type(result).__name__ in result._repr_html_()
    assert all(gate.gate in validated._repr_html_() for gate in validated.gates)
    assert "&lt;b&gt;j&lt;/b&gt;" in audit._repr_html_()
    assert "<b>j</b>" not in audit._repr_html_()
    assert str(audit.leaderboards[0].standings[0].score) in audit._repr_html_()
