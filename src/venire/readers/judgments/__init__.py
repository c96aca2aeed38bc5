"""Judgments from a user's own harness."""

from venire.readers.judgments.columns import JudgmentLayout
from venire.readers.judgments.judgments import JudgmentFile, read_judgments

__all__ = ["JudgmentFile", "JudgmentLayout", "read_judgments"]
