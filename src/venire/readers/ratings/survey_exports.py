"""What survey tools put around the answers, and headers that join an item and a question."""

import re
from collections.abc import Sequence
from dataclasses import replace

from venire.readers.table.table import Table, header_key

# A crowd platform's id comes first: one worker can give several responses.
_RESPONDENT = (
    "PROLIFIC_PID",
    "workerId",
    "ResponseId",
    "Respondent ID",
    "Email Address",
    "Username",
)
_TIMESTAMP = (
    "Timestamp",
    "时间戳记",
    "Zeitstempel",
    "Horodateur",
    "Marca temporal",
    "提交答卷时间",
)
_METADATA = (
    "StartDate, EndDate, Status, IPAddress, Progress, Duration (in seconds), Finished, "
    "RecordedDate, RecipientLastName, RecipientFirstName, RecipientEmail, ExternalReference, "
    "ExternalDataReference, LocationLatitude, LocationLongitude, DistributionChannel, "
    "UserLanguage, Q_RecaptchaScore, Collector ID, Start time, Completion time, Email, Name, "
    "Last modified time, STUDY_ID, SESSION_ID, 序号, 所用时间, 来源, 来源详情, 来自IP, 总分"
)
_METADATA_KEYS = set(map(header_key, (*_METADATA.split(", "), *_RESPONDENT, *_TIMESTAMP)))
_QUALTRICS_EXTRA = re.compile(r".*_(First Click|Last Click|Page Submit|Click Count|DO(_.+)?)")
_BETWEEN = r"[\s_.:|/\-–—]+"


def is_survey(table: Table) -> bool:
    keys = set(map(header_key, table.cells.columns))
    marks = (
        {"startdate", "responseid"},
        {"respondentid", "collectorid"},
        {"starttime", "completiontime"},
    )
    return any(mark <= keys for mark in marks) or any(header_key(n) in keys for n in _TIMESTAMP)


def is_metadata(header: str) -> bool:
    return header_key(header) in _METADATA_KEYS or bool(_QUALTRICS_EXTRA.fullmatch(header))


def respondent_column(table: Table) -> str | None:
    headers = filter(None, map(table.column, _RESPONDENT))
    return next((header for header in headers if (table.cells[header] != "").all()), None)


def responses_only(table: Table) -> tuple[Table, dict[str, int]]:
    """The table without Qualtrics' further header rows and its authors' previews."""
    cells, notes = table.cells, table.notes
    extra = 0
    for position, row in enumerate(cells.iloc[:2, :20].itertuples(index=False), 1):
        if any(re.match(r"\{.ImportId.:", cell) for cell in row) or (
            position == 1 and {"Start Date", "Response ID", "ResponseID"}.intersection(row)
        ):
            extra = position
    if extra:
        rows = " and ".join(map(str, cells.index[:extra]))
        cells, notes = cells.iloc[extra:], (*notes, f"{table.name}: skipped row {rows} (headers).")
    previews = 0
    for header, text in (("DistributionChannel", "preview"), ("Status", "Survey Preview")):
        if header in cells and (found := cells[header] == text).any():
            cells, previews = cells[~found], previews + int(found.sum())
    return replace(table, cells=cells, notes=notes), {"preview": previews} if previews else {}


def split_header(header: str, questions: Sequence[str]) -> tuple[str, str] | None:
    """`img1_quality`, `img1 [quality]` or `quality [img1]` as ("img1", "quality")."""
    forms = (
        r"(.+?)\s*[\[(]\s*{q}\s*[\])]",
        r"{q}\s*[\[(]\s*(.+?)\s*[\])]",
        "(.+?){s}{q}",
        "{q}{s}(.+)",
    )
    for form in forms:
        for question in sorted(questions, key=len, reverse=True):
            name = r"[\s_\-]*".join(map(re.escape, re.split(r"[\s_\-]+", question)))
            if found := re.fullmatch(form.format(q=name, s=_BETWEEN), header, re.I | re.DOTALL):
                return found[1], question
    return None


def crossed_parts(headers: Sequence[str]) -> list[str]:
    """The likely questions, if the headers are every pairing of some beginnings and endings."""
    for pattern in (r"(.+?)\s*\[(.+)\]", r"(.+)[_.:|\- ](.+)", r"(.+?)[_.:|\- ](.+)"):
        pairs = [found.groups() for header in headers if (found := re.fullmatch(pattern, header))]
        starts, ends = (list(dict.fromkeys(pair[side] for pair in pairs)) for side in (0, 1))
        if min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(headers):
            return min(ends, starts, key=lambda parts: (_numbered(parts), len(parts)))
    return []


def _numbered(parts: Sequence[str]) -> bool:
    return all(re.search(r"\d", part) for part in parts)
