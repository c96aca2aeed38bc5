"""What survey tools put around the answers: metadata, extra header rows and previews."""

import re
from dataclasses import replace

from venire.readers.table.table import Table, header_key

_WORKER_IDS = ("PROLIFIC_PID", "workerId")
_RESPONSE_IDS = ("ResponseId", "Respondent ID", "Email Address", "Username")
_RESPONDENT = (*_WORKER_IDS, *_RESPONSE_IDS)  # in this order: a worker can give several responses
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
# Pairs of headers that identify Qualtrics, SurveyMonkey and Microsoft Forms.
_MARKS = (
    {"startdate", "responseid"},
    {"respondentid", "collectorid"},
    {"starttime", "completiontime"},
)
_QUALTRICS_EXTRA = re.compile(r".*_(First Click|Last Click|Page Submit|Click Count|DO(_.+)?)")


def is_survey(table: Table) -> bool:
    keys = set(map(header_key, table.cells.columns))
    return any(pair <= keys for pair in _MARKS) or any(header_key(n) in keys for n in _TIMESTAMP)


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
