"""The sections of the audit's page: which columns each shows, and how to read them."""

from collections.abc import Iterator
from dataclasses import dataclass

from venire.cards.audit.views import TableView, by_judge
from venire.validation.audits import all_audits  # noqa: F401  # declares the tables
from venire.validation.audits.audit import Audit
from venire.validation.audits.schema import table_named
from venire.validation.audits.unusable_replies import REPLIES


@dataclass(frozen=True)
class Section:
    """A table on the page. Column names are separated by spaces; `*` marks one to plot too."""

    title: str
    table: str
    columns: str
    about: str  # how to read it
    by_facet: str = ""  # the columns to show for each variant, category or kind of edit
    folded: bool = False  # whether it starts collapsed

    def __post_init__(self) -> None:
        table_named(self.table).check_columns(*_parse(f"{self.columns} {self.by_facet}"))


def _parse(names: str) -> tuple[list[str], list[str]]:
    """The columns, and those of them that are plotted."""
    return names.replace("*", "").split(), [n[:-1] for n in names.split() if n.endswith("*")]


_PER_QUESTION = (
    Section(
        "Against each pool",
        "pools",
        "r* spearman mae bias",
        "Against the pool's mean. Bias is the judge's mean less the pool's.",
        "r* spearman mae bias",
    ),
    Section(
        "Against each pool",
        "choices",
        "agreement* agreement_rater* agreement_constant* kappa majority",
        "How often the judge gives a rater's answer, beside another rater and the best constant.",
        "agreement* agreement_rater kappa",
    ),
    Section(
        "Position",
        "position",
        "position_consistency* prefers_first* one_order",
        "Consistency is how often it names the same output in both orders. Prefers first is the "
        "share of its decided votes that go to the output shown first; 0.5 is no lean. One order "
        "counts the items that it answered in only one.",
    ),
    Section(
        "Length",
        "length",
        "prefers_longer* prefers_longer_raters* difference beyond_raters p_adj_length",
        "The share of decided votes for the response with more characters. Raters' slips pull "
        "their share towards 0.5, so a faultless judge leans further than they do. Beyond raters "
        "is the difference with those slips taken out.",
    ),
    Section(
        "Ranking of the models",
        "rankings",
        "kendall* models reversed example",
        "Kendall's tau between the judge's ranking and the pool's. A pair is reversed if each "
        "orders it clearly, the other way round; the example is in the judge's order.",
    ),
    Section(
        "Each model",
        "models",
        "rank rank_raters score score_raters",
        "A score is the Bradley-Terry log-strength from votes, or else the mean.",
        folded=True,
    ),
    Section(
        "Beside a single rater",
        "baselines",
        "r_judge* r_rater* r_gap mae_judge mae_rater",
        "One rater is held out, and the judge takes that rater's place against the others' mean. "
        "Raters who agree too little set no baseline, and then there is no gap.",
    ),
    Section(
        "The alt-test",
        "alt_test",
        "passed winning_rate advantage raters constant constant_winning_rate constant_advantage",
        "The winning rate is the share of raters whom the judge could replace, given an allowance "
        "for being cheap; it passes at 0.5. Advantage is how often it fits the other raters at "
        "least as well as a rater does. The best constant answer takes the same test.",
    ),
    Section(
        "Between pools",
        "tilt",
        "tilt* p_adj_tilt tilt_constant* tilt_calibrated* delta p_adj_delta",
        "Whose scores the judge is nearer: +1 is the first pool and −1 the second. Like a constant "
        "rating, a generous judge tilts to the more lenient pool, and any judge to the pool with "
        "the less noisy mean. Calibrated tilt takes generosity out. Delta is the first MAE less "
        "the second; its p holds for these raters only.",
        "tilt* tilt_calibrated* orientation delta p_adj_delta",
    ),
    Section(
        "Which pool it follows",
        "tilt",
        "orientation* p_adj_orientation r_difference* r_difference_corrected* "
        "p_adj_r_difference_corrected",
        "Orientation is which pool the judge follows from item to item, +1 the first and −1 the "
        "second, with the noise of each pool's mean taken out. The difference is its r with the "
        "first pool less that with the second, before and after that correction.",
    ),
    Section(
        "Low and top ratings",
        "floor",
        "low low_rater low_mean top top_rater recovery recovery_rater",
        "The judge beside a single rater and the pool's mean. Low is the lowest quarter of the "
        "scale. Recovery is how often an item that the pool rates low gets a low rating.",
    ),
    Section(
        "What the prompt does to the tilt",
        "tilt_effects",
        "tilt* p_adj_persona delta",
        "The change from the same conditions without the persona or examples, on shared items. "
        "Only personas of the two pools are tested.",
        "tilt* delta",
    ),
    Section(
        "What the prompt does to the errors",
        "effects",
        "mae bias low top recovery",
        "The change from the same conditions without the persona or examples, on shared items.",
        folded=True,
    ),
    Section(
        "Where the models were made",
        "origin",
        "effect models other_models p least_p p_adj_origin",
        "Delta of one origin's models less the other's. The interval holds for these models. Only "
        "p speaks of origin, and it cannot fall below least p.",
    ),
    Section(
        "What explains the differences",
        "variance",
        "r2_alone* r2_added*",
        "The share of the variance that each factor explains alone, and after those above it. With "
        "few judges and conditions, the item explains much by chance alone.",
    ),
    Section(
        "Angles",
        "geometry",
        "angle_matched* floor* angle_chance* gap spread p_adj_chance skipped verdict",
        "In degrees; smaller is closer. The floor is a held-out rater's angle with the others, and "
        "the matched angle is the judge's in that place; over 90 is a negative r. Spread is its SD "
        "over a rater's. A judge falls short only if it is further behind than a rater may be.",
    ),
    Section(
        "Judges among themselves",
        "consensus",
        "r_judges* r_judge_rater* r_raters*",
        "Mean r of individuals, on the items that all judges answered. Judges that agree with each "
        "other need not agree with people.",
    ),
    Section(
        "Ceiling and constant baseline",
        "baselines",
        "r_ceiling r_repeat mae_constant gain_over_constant mae_best_condition",
        "The ceiling is the most r that the pool's noise allows. The constant is the single rating "
        "with the least error. The best condition is chosen on other items than it is scored on.",
        folded=True,
    ),
    Section(
        "Judge against judge",
        "comparisons",
        "difference p_adj_difference mae_difference",
        "The judge's score less the other's, on the items that both answered.",
        folded=True,
    ),
    Section(
        "Rescaling on anchors",
        "anchors",
        "rmse rmse_rescaled gain",
        "A line is fitted on a few rated items and scored on the others. No angle changes.",
        folded=True,
    ),
)

_BY_HEADING = {
    "Across questions": (
        Section(
            "Stacked angles",
            "stacked",
            "angle_matched* floor* angle_chance* rank rank_raters p_adj_chance",
            "The largest angle between the judge's and the raters' leading directions. Rank is how "
            "many directions hold 95% of the variance. It needs some 300 items or more.",
        ),
        Section(
            "From one version to the next",
            "versions",
            "stretch* rotation* residual* along toward r_change",
            "Shares of the change: along the old scores, toward the raters, and neither. "
            "A negative along is shrinking, and a negative toward is turning away.",
        ),
    ),
    "Grounding": (
        Section(
            "Whether the verdict follows the image",
            "grounding",
            "vgs* gedr* delta_flip delta_null miss verdict",
            "VGS is how much more often the verdict changes under an edit than under a harmless "
            "re-encoding. GEDR is how often the judge tells the true text from the false one; a "
            "blind judge gets up to 0.5. Miss is what it could read, and did not act on.",
            "vgs* gedr* miss miss_corrected verdict",
        ),
        Section(
            "With the noise taken out",
            "grounding",
            "read_original read_edited miss_corrected uptake gedr_blank incomplete",
            "How often it reads the original and the edit, if its verdicts flip only at random.",
        ),
        Section(
            "At other thresholds for VGS",
            "grounding",
            "verdict_at_0.05 verdict verdict_at_0.2",
            "The verdict uses 0.1. A false alarm shows that a judge sees, not that it is good.",
            folded=True,
        ),
    ),
    "Perception": (
        Section(
            "Ranking",
            "perception",
            "accuracy* text_only* over_text_only reward correct_over_misperceived ties "
            "prefers_first prefers_last orders",
            "A rule that sees no image gets the text-only accuracy: 50% from spotting the broken "
            "reasoning, and more if the texts give their order away. Only a lead over it shows "
            "that a judge looks. Each order of the responses weighs the same, and a judge that "
            "ignores position prefers the first or the last 1 time in 3.",
            "accuracy* text_only* error* ties",
        ),
        Section(
            "Why it errs",
            "perception",
            "error* misperception* anchoring* sees_fact error_when_seen guessing",
            "An error scores a misread image at least as high as the truth. It is misperception if "
            "the judge also gets the direct question wrong, else anchoring. Lucky guesses count as "
            "anchoring.",
        ),
    ),
    "Replies": (
        Section(
            "Refused and unreadable, by condition",
            "replies",
            "unusable replies why",
            "These are left out of every statistic, and never guessed.",
        ),
    ),
}


def question_views(audit: Audit, question: str) -> list[TableView]:
    return [view for section in _PER_QUESTION for view in _views(audit, section, question=question)]


def other_views(audit: Audit) -> dict[str, list[TableView]]:
    """By heading, the sections that belong to no one question."""
    found = {
        heading: [view for section in sections for view in _views(audit, section)]
        for heading, sections in _BY_HEADING.items()
    }
    return {heading: views for heading, views in found.items() if views}


def _views(audit: Audit, section: Section, **keys: str) -> Iterator[TableView]:
    of_replies = section.table == REPLIES.name
    rows = audit.replies if of_replies else by_judge(audit.leading(section.table, **keys))
    for facet in dict.fromkeys(row.key("by") for row in rows):
        if names := section.by_facet if facet else section.columns:
            own = [row for row in rows if row.key("by") == facet]
            yield TableView(
                f"{section.title}, by {facet}" if facet else section.title,
                table_named(section.table),
                own,
                *_parse(names),
                "" if facet else section.about,
                section.folded or facet not in ("", "edit", "size") or len(own) > 40,
            )
