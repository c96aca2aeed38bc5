"""The audit's summary for a terminal: as much of it as fits on a screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from venire._util.text import pluralize
from venire.cards.audit.views import TableView, brief_views
from venire.validation.audits.audit import Audit
from venire.validation.audits.leaderboard import Leaderboard, Standing
from venire.validation.audits.schema import Extras

_LINES, _WIDTH, _MOST_JUDGES = 60, 110, 12


@dataclass(frozen=True)
class Block:
    """A heading, perhaps a table, and some sentences."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    sentences: Sequence[str] = ()
    view: TableView | None = None

    @property
    def lines(self) -> int:
        wrapped = sum(ceil(len(one) / _WIDTH) for one in self.sentences)
        return 2 + bool(self.header) + len(self.rows) + wrapped


def terminal_blocks(audit: Audit, by: Sequence[str], full: bool) -> tuple[list[Block], bool]:
    """The blocks, and whether some were left out."""
    boards = [_of_board(audit, board) for board in audit.leaderboards]
    views = [Block(v.title, v.header, v.cells, v.reasons, v) for v in brief_views(audit, by)]
    judges = [
        Block(name, sentences=[f"{topic}: {text}" for topic, text in audit.summary(name).items()])
        for name in audit.judges
    ]
    others = [
        one for one in views if one.view and {"pool", "first"}.isdisjoint(one.view.table.keys)
    ]
    choices = [[*boards, *views, *judges], [*boards, *others, *judges], [*boards, *others]]
    for blocks in choices:
        if full or by or sum(block.lines for block in blocks) <= _LINES:
            return blocks, blocks is not choices[0]
    return [*(_of_question(audit, name) for name in audit.panels), *others], True


def _of_board(audit: Audit, board: Leaderboard) -> Block:
    tests = audit.leading("alt_test", question=board.question, pool=board.pool)
    results = {row.keys["judge"]: row.extras for row in tests}
    rows = [
        (one.rank, one.judge, one.items, one.score, alt_test_result(results[one.judge]))
        for one in board.standings
    ]
    best = board.standings[0].judge
    sentences = [*board.sentences[:2], f"{best}: {results[best]['conclusion']}"]
    title = f"Leaderboard: {board.question}, against {board.pool}"
    return Block(title, ("rank", "judge", "items", board.metric, "alt-test"), rows, sentences)


def alt_test_result(found: Extras) -> str:
    if found["reason"]:
        return "-"
    return (
        ("passes" + ", like a constant" * bool(found["constant_passed"]))
        if found["passed"]
        else "fails"
    )


def _of_question(audit: Audit, name: str) -> Block:
    """One line for each judge, over all pools."""
    boards = [board for board in audit.leaderboards if board.question == name]
    standings: dict[str, list[Standing]] = {}
    for one in (one for board in boards for one in board.standings if one.score.value is not None):
        standings.setdefault(one.judge, []).append(one)
    telling = [
        row.keys["judge"]
        for row in audit.leading("alt_test", question=name)
        if row.extras["passed"] and not row.extras["constant_passed"]
    ]

    def rows() -> Iterator[tuple[str, int, int, str, int]]:
        for judge, own in standings.items():
            scores = sorted(one.score.value or 0 for one in own)
            span = " to ".join(dict.fromkeys(f"{one:.2f}" for one in (scores[0], scores[-1])))
            best, open_ = (
                sum(one == 1 for one in ranks)
                for ranks in zip(*((s.rank_high, s.rank_low) for s in own), strict=True)
            )
            yield judge, best, open_, span, telling.count(judge)

    ranked = sorted(
        rows(),
        key=lambda row: (-row[1], -row[2], -sum(s.score.value or 0 for s in standings[row[0]])),
    )
    header = (
        "judge",
        "clearly best",
        "may be best",
        boards[0].metric,
        "passes the alt-test, unlike a constant",
    )
    more = [f"{pluralize(len(ranked) - _MOST_JUDGES, 'further judge')}."] * (
        len(ranked) > _MOST_JUDGES
    )
    sentences = boards[0].sentences[:1] if len(boards) == 1 else ()
    title = f"Leaderboard: {name}, in how many of {pluralize(len(boards), 'pool')}"
    return Block(title, header, ranked[:_MOST_JUDGES], [*sentences, *more])
