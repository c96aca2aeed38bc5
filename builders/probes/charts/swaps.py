"""The swaps that surely change the answer to a question about a chart."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from venire.builders.probes.charts.chart import Category, Chart, ChartSeries, Text
from venire.builders.probes.charts.ink import Move
from venire.builders.probes.charts.words import (
    as_stated,
    have_an_order,
    is_aggregate,
    is_ambiguous,
    magnitude,
    parse_number,
    same_text,
    share_named,
    words_of,
)

_ARITHMETIC = re.compile(
    r"\b(differen\w+|ratio|sum|add|added|adding|addition|deduct|subtract|divid\w+|combined|times"
    r"|than|gap|median|average (of|value)|total of|how many (more|fewer|less))\b",
    re.IGNORECASE,
)
# A question that picks a label by what is drawn, and not by what the label means.
_HIGHEST = r"highest|largest|biggest|most|leading|greatest|maximum|top|longest|tallest"
_LOWEST = r"lowest|smallest|least|fewest|minimum|shortest"
_LOOKS = r"red|blue|green|yellow|orange|purple|pink|brown|gr[ae]y|black|navy|bottom"
_BY_LOOKS = (
    rf"({_LOOKS})( colou?r\w*)? (bar|line|segment|slice|column|row)"
    rf"|(represented|shown) (by|in) (\w+ )*({_LOOKS})"
)
# `Which citrus fruit` or `the largest Asian` picks among the labels by what they mean.
_NARROWED = re.compile(
    r"(?i:\bwhich (?!\w+ (has|have|had|is|are|was|were|does|did|with|\w+ (the|most|least))\b)"
    r"|\b(among|except|excluding|besides|apart|not)\b)"
    r"|(?<=.)\b([A-Z][a-z]+(an|ese|ish)|Africa|America|Asia|Europe)\b"
)
_OPERATIONS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "sum": operator.add,
    "difference": lambda one, other: abs(one - other),
    "ratio": operator.truediv,
}
_ASKED_FOR = {"sum": r"\b(sum|addition)\b", "difference": r"\bdifference\b", "ratio": r"\bratio\b"}
MIN_RATIO = 1.05  # ChartQA takes an answer within 5% for right
_ORDINALS = ("second", "third", "fourth", "fifth")
_NAMED = 0.5  # of a label's words


class UncertainError(Exception):
    """No swap is certain. `reason` is one word to count by."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


@dataclass(frozen=True)
class Arithmetic:
    """The step from one label's value to the answer, with the value of a second label."""

    name: str  # a key of `_OPERATIONS`
    label: str
    value: str

    def result(self, value: str) -> str:
        found = _OPERATIONS[self.name](Decimal(value), Decimal(self.value))
        return f"{round(found, 2 if self.name == 'ratio' else 6).normalize():f}"


@dataclass(frozen=True)
class Swap:
    """Two pieces of a chart that change places, and the answer before and after."""

    question: str
    before: str
    after: str
    subject: str | None  # whose value is asked for; None if the answer is a label
    labels: tuple[Text, Text]
    moves: tuple[Move, ...]
    numbers: tuple[Text, ...]  # on which the answers rest
    possible: int  # the answers that the chart offers
    distance: float | None  # between the two values, as a share of the chart's largest
    in_legend: bool = False
    arithmetic: Arithmetic | None = None  # that leads from the value to the answer


def own_swaps(chart: Chart, question: str, answer: str) -> list[Swap]:
    """For a question that looks up one label's value, or that is answered by one label."""
    categories = chart.categories
    labels = [one.label for one in categories] + [one.label for one in chart.legend]
    if not labels:
        raise UncertainError("no_labels", "No labels with values, and no legend, were found.")
    if any(same_text(label.text, answer) for label in labels) and not parse_number(answer):
        return _label_swaps(chart, question, answer)
    if parse_number(answer) and (swaps := _arithmetic_swaps(chart, question, answer)):
        return swaps
    if not parse_number(answer) or _ARITHMETIC.search(question):
        raise UncertainError("question_not_covered", "It asks for no single label or value.")
    category = _named(question, [one.label for one in categories])
    own = next((one for one in categories if one.label is category), None)
    values = [one for one in own.values if one.number == parse_number(answer)] if own else []
    if not own or len(values) != 1:
        _check_unordered([one.label for one in categories] if not chart.legend else [])
        raise UncertainError(
            "answer_not_found", "No label that it names has the answer as its value."
        )
    printed = {
        word for one in (own.label, *(s.label for s in chart.legend)) for word in words_of(one.text)
    }
    if {*re.findall(rf"\b({_HIGHEST}|{_LOWEST}|peak|best|worst)\b", question.lower())} - printed:
        _check_unordered([one.label for one in categories] if not chart.legend else [])
        raise UncertainError("question_not_covered", "It asks for a highest or lowest value.")
    swaps = list(_value_swaps(chart, own, values[0], question))
    series = next((s for s, value in chart.series_of(own).items() if value is values[0]), None)
    if series and _named(question, [one.label for one in chart.legend]) is series.label:
        swaps += _series_swaps(chart, own, series, question)
    if not swaps:
        _check_unordered([one.label for one in categories])
    return swaps


def written_swaps(chart: Chart) -> list[Swap]:
    """For look-up questions of our own, about each label in turn."""
    swaps: list[Swap] = []
    if chart.axis and not chart.axis.values_fit_the_marks():
        _check_unordered([one.label for one in chart.axis.categories])
        raise UncertainError("no_labels", "Its numbers may not be the values of its bars.")
    for category in chart.categories:
        name, by_series = _name(category.label), chart.series_of(category)
        if re.search(r"\.\.|…", name):  # cut short by the chart
            continue
        for series, value in by_series.items():
            question = f'What is the value of "{_name(series.label)}" for "{name}"?'
            swaps += _value_swaps(chart, category, value, question)
            swaps += _series_swaps(chart, category, series, question)
        if len(category.values) == 1 and not chart.legend:
            question = f'What value does the chart give for "{name}"?'
            swaps += _value_swaps(chart, category, category.values[0], question)
        elif not by_series and category.values and _in_one_line(category):
            question = f'What is the leftmost number in the row of "{name}"?'
            swaps += _value_swaps(chart, category, category.values[0], question)
    if not swaps and chart.axis:
        _check_unordered([one.label for one in chart.axis.categories])
    return swaps


def _arithmetic_swaps(chart: Chart, question: str, answer: str) -> list[Swap]:
    """For a sum, difference or ratio of two labels' values that gives the answer. One is moved."""
    named = [one for one in chart.categories if share_named(one.label.text, question) > 0.8]
    asked = [name for name, words in _ASKED_FOR.items() if re.search(words, question.lower())]
    values = {one: value for one in named if (value := _value_asked(chart, one, question))}
    if not (len(named) == len(values) == 2 and len(asked) == 1):
        return []
    for own, other in (named, named[::-1]):
        mine, theirs = values[own], values[other]
        step = Arithmetic(asked[0], _name(other.label), str(theirs.number))
        plain = float(step.value) and not magnitude(mine.text) and not magnitude(theirs.text)
        plain = plain and not is_ambiguous(theirs.text)
        if plain and step.result(str(mine.number)) == parse_number(answer):
            return [
                replace(swap, arithmetic=step, numbers=(*swap.numbers, theirs))
                for swap in _value_swaps(chart, own, mine, question)
                if swap.labels[1] is not other.label and _changes_result(swap, step)
            ]
    return []


def _value_asked(chart: Chart, category: Category, question: str) -> Text | None:
    """Its only value, or that of the series which the question names."""
    if len(category.values) == 1 and not chart.legend:
        return category.values[0]
    label = _named(question, [one.label for one in chart.legend])
    return next((v for s, v in chart.series_of(category).items() if s.label is label), None)


def _changes_result(swap: Swap, step: Arithmetic) -> bool:
    if magnitude(swap.after) or is_ambiguous(swap.before) or is_ambiguous(swap.after):
        return False
    # On the same side of the other value, or a difference could be read with either sign.
    sides = {float(one) > float(step.value) for one in (swap.before, swap.after)}
    small, large = sorted(abs(float(step.result(one))) for one in (swap.before, swap.after))
    return large > MIN_RATIO * small and (step.name != "difference" or len(sides) == 1)


def _value_swaps(chart: Chart, own: Category, value: Text, question: str) -> Iterator[Swap]:
    """With every other category, whose value in the same series or column the label then has."""
    assert chart.axis
    categories = chart.axis.categories
    if have_an_order([one.label.text for one in categories]):
        return
    series = next((s for s, found in chart.series_of(own).items() if found is value), None)
    for other in (one for one in categories if one is not own and one.values):
        if series:
            theirs = chart.series_of(other).get(series)
        elif len(own.values) == 1 and chart.legend:  # its colour says something of the label
            theirs = None
        elif len(own.values) == 1 or (_in_one_line(own) and _in_one_line(other)):
            theirs = other.values[own.values.index(value)]
        else:
            theirs = None
        if theirs:
            labels, moves = (own.label, other.label), chart.axis.swap(own, other)
            yield _of_values(chart, question, _name(own.label), labels, moves, (value, theirs))


def _series_swaps(
    chart: Chart, own: Category, series: ChartSeries, question: str
) -> Iterator[Swap]:
    if have_an_order([one.label.text for one in chart.legend]):
        return
    values, subject = chart.series_of(own), f"{_name(series.label)}, {_name(own.label)}"
    for other in (one for one in values if one is not series):
        labels, numbers = (series.label, other.label), (values[series], values[other])
        yield _of_values(chart, question, subject, labels, _swatches(series, other), numbers, True)


def _of_values(
    chart: Chart,
    question: str,
    subject: str,
    labels: tuple[Text, Text],
    moves: tuple[Move, ...],
    numbers: tuple[Text, Text],
    in_legend: bool = False,
) -> Swap:
    before, after = (as_stated(one.text) for one in numbers)
    possible, distance = len(_all_values(chart)), _distance(chart, *numbers)
    return Swap(
        question, before, after, subject, labels, moves, numbers, possible, distance, in_legend
    )


def _label_swaps(chart: Chart, question: str, answer: str) -> list[Swap]:
    """The label that takes the answer's place becomes the answer."""
    categories = chart.categories
    own = next((one for one in categories if same_text(one.label.text, answer)), None)
    group: Sequence[Category | ChartSeries] = categories if own else chart.legend
    labels = [one.label for one in group]
    _check_unordered(labels)
    if any(share_named(label.text, question) > _NAMED for label in labels):
        raise UncertainError("question_not_covered", "It names some of the labels.")
    by_rank = _by_rank(chart, own, question) and not _NARROWED.search(question)
    if not (by_rank or re.search(rf"\b({_BY_LOOKS})\b", question, re.IGNORECASE)):
        raise UncertainError("question_not_covered", "It may rest on what the labels mean.")
    first = next(one for one in group if same_text(one.label.text, answer))
    swaps = []
    for other in (one for one in group if one is not first):
        two, distance = (first.label, other.label), None
        if isinstance(first, ChartSeries) and isinstance(other, ChartSeries):
            moves = _swatches(first, other)
        else:
            assert chart.axis
            assert own
            assert isinstance(other, Category)
            moves = chart.axis.swap(own, other)
        if own and isinstance(other, Category) and len(own.values) == len(other.values) == 1:
            if own.values[0].number == other.values[0].number:
                continue
            distance = _distance(chart, own.values[0], other.values[0])
        names = _name(first.label), _name(other.label)
        swaps.append(Swap(question, *names, None, two, moves, (), len(group), distance, not own))
    return swaps


def _by_rank(chart: Chart, own: Category | None, question: str) -> bool:
    """Whether it asks for a rank or a value, and the chart's numbers bear the answer out."""
    lowest, highest = (
        re.search(rf"\b({w})\b", question, re.IGNORECASE) for w in (_LOWEST, _HIGHEST)
    )
    if not own or not chart.axis or not own.values:
        return False
    pick = min if lowest else max
    ranked = [
        one for one in chart.axis.categories if one.values and not is_aggregate(one.label.text)
    ]
    mine, *values = (pick(v.amount for v in one.values) for one in (own, *ranked))
    rank = next((n for n, word in enumerate(_ORDINALS, 1) if f"{word} " in question.lower()), 0)
    in_order = sorted(values, reverse=not lowest)
    at_rank = bool(lowest or highest) and mine in in_order[rank : rank + 1]
    quoted = own.values[0].number in map(parse_number, re.findall(r"\d[\d.,]*\d|\d", question))
    return values.count(mine) == 1 and (at_rank or quoted)


def _named(question: str, labels: Sequence[Text]) -> Text | None:
    """The one label that a question names better than any other."""
    shares = {label: share_named(label.text, question) for label in labels}
    # Of `Korea` and `South Korea`, the longer.
    ranked = sorted(labels, key=lambda one: (shares[one], len(words_of(one.text))), reverse=True)
    if not ranked or shares[ranked[0]] < _NAMED:
        return None
    others = {word for one in ranked[1:] for word in words_of(one.text)}
    telling = " ".join(word for word in words_of(ranked[0].text) if word not in others)
    if shares[ranked[0]] < 1 and not share_named(telling, question):
        return None
    rivals = (one for one in ranked[1:] if shares[one] == shares[ranked[0]])
    return (
        ranked[0]
        if all(
            share_named(one.text, ranked[0].text) == 1 and not same_text(one.text, ranked[0].text)
            for one in rivals
        )
        else None
    )


def _check_unordered(labels: Sequence[Text]) -> None:
    if labels and have_an_order([label.text for label in labels]):
        raise UncertainError("ordered_axis", "Its labels have an order, such as years.")


def _swatches(one: ChartSeries, other: ChartSeries) -> tuple[Move, ...]:
    """In a legend the swatches move: texts of two lengths would not fit each other's place."""
    (x0, y0), (x1, y1) = one.swatch.centre, other.swatch.centre
    across, down = round(x1 - x0), round(y1 - y0)
    return (one.swatch, (across, down)), (other.swatch, (-across, -down))


def _in_one_line(category: Category) -> bool:
    return all(
        abs(one.ink.centre[1] - category.label.ink.centre[1]) <= 4 for one in category.values
    )


def _all_values(chart: Chart) -> set[float]:
    return {value.amount for one in chart.categories for value in one.values}


def _distance(chart: Chart, one: Text, other: Text) -> float:
    largest = max(map(abs, _all_values(chart))) or 1
    return abs(one.amount - other.amount) / largest


def _name(label: Text) -> str:
    """Without a footnote's stars, or a swatch that OCR took for a letter."""
    return re.sub(r"^[^\w$€£<>(\"']+|[*\s]+$", "", label.text)
