"""Gates on prompts, outputs and votes: no leak between splits, and no shortcut to the votes."""

from collections.abc import Iterator

from venire._util.text import abbreviate_list, comparable, pluralize, sentence
from venire.specs.gates import LengthBias, PositionBias
from venire.study.study import Study
from venire.tables.items import OUTPUT_COLUMNS
from venire.validation.agreement.study_outputs import vote_shares
from venire.validation.gates.gate_result import GateResult, decided, none_allowed, not_run
from venire.validation.stats.estimates import Estimate


def duplicate_prompts(study: Study) -> Iterator[GateResult]:
    """No input lies in two splits, in any case or spacing. With another image it is another."""
    if "prompt" not in study.items:
        return
    items = study.items.dropna(subset="prompt")
    inputs = [items["prompt"].map(comparable), items["image"].fillna("")]
    leaking = items[items["split"].groupby(inputs).transform("nunique") > 1]
    groups = sorted(set(leaking["group_id"]))
    yield none_allowed(
        "duplicate_prompts",
        groups,
        clean="No prompt lies in two splits.",
        faulty=f"These groups have a prompt that lies in two splits: {abbreviate_list(groups)}.",
        fix="Give rows with one prompt one `group` and `split`, or exclude all but one group.",
    )


def identical_outputs(study: Study) -> Iterator[GateResult]:
    a, b = (study.items.filter(OUTPUT_COLUMNS[side]) for side in "ab")
    if a.columns.empty:
        return
    # Spacing at the end of a line does not show.
    texts = [own.fillna("").replace(r"[ \t]+\n", "\n", regex=True).to_numpy() for own in (a, b)]
    same = a.notna().any(axis=1) & (a.shape == b.shape and (texts[0] == texts[1]).all(axis=1))
    ids = sorted(study.items.loc[same, "item_id"])
    yield none_allowed(
        "identical_outputs",
        ids,
        clean="The two outputs of every comparison differ.",
        faulty=f"In {pluralize(len(ids), 'comparison')} both outputs are the same: "
        f"{abbreviate_list(ids)}.",
        fix="A vote on them is a tie or a guess. Exclude them, or waive the gate for these ids.",
    )


def position_bias(gate: PositionBias, study: Study) -> Iterator[GateResult]:
    fix = (
        "Look for raters flagged 'one side' in the report, and make the question easier to decide."
    )
    for (question, pool), shares in vote_shares(study).items():
        name, what = f"position_bias/{question}/{pool}", "The output shown first"
        yield from _share_within(name, what, shares.first, gate, study, fix)


def length_bias(gate: LengthBias, study: Study) -> Iterator[GateResult]:
    fix = (
        "A judge that counts characters would score well. Add pairs of like length, or waive this."
    )
    for (question, pool), shares in vote_shares(study).items():
        name, what = f"length_bias/{question}/{pool}", "The longer response"
        yield from _share_within(name, what, shares.longer, gate, study, fix)


def _share_within(
    name: str, what: str, share: Estimate, gate: PositionBias | LengthBias, study: Study, fix: str
) -> Iterator[GateResult]:
    """It fails if the share is beyond the limit, and by more than chance from an even split."""
    if share.value is None:
        if gate in study.spec.gates:
            why = sentence(share.reason or "")
            yield not_run(name, why, "Collect such votes, or drop this gate.", gate.max)
        return
    within = abs(share.value - 0.5) <= gate.max - 0.5 + 1e-9
    by_chance = share.low is not None and share.high is not None and share.low <= 0.5 <= share.high
    chance = ", which may be chance" * (by_chance and not within)
    summary = (
        f"{what} wins {share.value:.1%} of the decided votes{chance}; "
        f"the limits are {1 - gate.max:.0%} and {gate.max:.0%}."
    )
    yield decided(name, within or by_chance, summary, fix, share, gate.max)
