"""The audit's summary for a terminal: as much of it as fits on a screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil
from statistics import mean

from venire._util.text import pluralize
from venire.cards.audit.views import TableView, brief_views
from venire.validation.audits.alt_test import raters_tested
from venire.validation.audits.audit import Audit
from venire.validation.audits.leaderboard import Leaderboard, Standing
from venire.validation.audits.panel import has_many_pools
from venire.validation.audits.schema import Extras

_LINES, _WIDTH, _MOST_JUDGES = 60, 100, 12


@dataclass(frozen=True)
class Block:
    """A heading, perhaps a table, and some sentences."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    sentences: Sequence[str] = ()
    view: TableView | None = None

    @property
    def has_intervals(self) -> bool:
        return bool(self.view) or any("[" in str(c) for c in chain(self.sentences, *self.rows))

    @property
    def lines(self) -> int:
        wrapped = sum(ceil(len(one) / _WIDTH) for one in self.sentences)
        return 2 + bool(self.header) + len(self.rows) + wrapped


def terminal_blocks(audit: Audit, by: Sequence[str], full: bool) -> tuple[list[Block], bool]:
    """The blocks, and whether some were left out."""
    views = [Block(v.title, v.header, v.cells, v.reasons, v) for v in brief_views(audit, by)]
    others = [b for b in views if b.view and {"pool", "first"}.isdisjoint(b.view.table.keys)]
    if full or by or not has_many_pools(audit.panels):
        boards = [_of_board(audit, board) for board in audit.leaderboards]
        judges = [
            Block(name, sentences=[f"{key}: {text}" for key, text in audit.summary(name).items()])
            for name in audit.judges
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
        (one.rank, one.judge, f"{one.items:,}", one.score, _with_count(results[one.judge]))
        for one in board.standings
    ]
    best = board.standings[0].judge
    sentences = [*board.sentences[:2], f"{best}: {results[best]['conclusion']}"]
    title = f"Leaderboard: {board.question}, against {board.pool}"
    return Block(title, ("rank", "judge", "items", board.metric, "alt-test"), rows, sentences)


def alt_test_result(found: Extras) -> str:
    if found["reason"]:
        return "-"
    if not found["passed"]:
        return "fails"
    return "passes, like a constant" if found["constant_passed"] else "passes"


def _with_count(found: Extras) -> str:
    count = f" ({raters_tested(found)} raters)" * bool(found["untested_raters"])
    return alt_test_result(found) + count


def _of_question(audit: Audit, name: str) -> Block:
    """One line for each judge, over all pools."""
    boards = [board for board in audit.leaderboards if board.question == name]
    standings: dict[str, list[Standing]] = {}
    for one in (one for board in boards for one in board.standings if one.score.value is not None):
        standings.setdefault(one.judge, []).append(one)
    ranked = sorted(standings, key=lambda j: -mean(one.score.value or 0 for one in standings[j]))
    tests = [row for row in audit.leading("alt_test", question=name) if not row.extras["reason"]]

    def row(judge: str) -> tuple[object, ...]:
        own = standings[judge]
        scores = sorted(one.score.value or 0 for one in own)
        results = [alt_test_result(one.extras) for one in tests if one.keys["judge"] == judge]
        best = sum(one.rank_high == 1 for one in own), sum(one.rank_low == 1 for one in own)
        return (
            judge,
            len(own),
            *best * (len(ranked) > 1),
            " to ".join(dict.fromkeys(f"{one:.2f}" for one in (scores[0], scores[-1]))),
            f"{results.count('passes')} of {len(results)}" if results else "-",
        )

    passes = "passes the alt-test, unlike a constant"
    header = (
        "judge",
        "scored",
        *("clearly best", "may be best") * (len(ranked) > 1),
        boards[0].metric,
        passes,
    )
    sentences = [*boards[0].sentences[:1]] if len(boards) == 1 else []
    if (more := len(ranked) - _MOST_JUDGES) > 0:
        sentences.append(f"{pluralize(more, 'further judge')}.")
    title = f"Leaderboard: {name}, in how many of {pluralize(len(boards), 'pool')}"
    return Block(title, header, list(map(row, ranked[:_MOST_JUDGES])), sentences)
