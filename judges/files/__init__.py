"""Judgments from a user's own harness."""

from venire.judges.files.columns import JudgmentLayout
from venire.judges.files.judgments import JudgmentFile, read_judgments

__all__ = ["JudgmentFile", "JudgmentLayout", "read_judgments"]
