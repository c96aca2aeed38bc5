"""What a judge is run on and audited against: a spec's workspace, or a release."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from venire.study.judgment_status import current_judgments
from venire.study.study import Study
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class EvalTarget:
    """A study to be judged, and where its judgments and reports are stored."""

    study: Study
    workspace: Workspace  # holds the images, the calls and new judgments; never inside a release
    reports: Path
    released: bool

    def judgments(self) -> pd.DataFrame:
        """The judgments of the current content: a release's baselines, then those made here."""
        stored = self.workspace.table("judgments")
        own = current_judgments(self.study.spec, self.study.tables, stored)
        if not self.released:
            return own
        shipped = self.study.tables["judgments"]
        run = ["judge", "condition", "task", "item_id"]
        rerun = pd.MultiIndex.from_frame(shipped[run]).isin(pd.MultiIndex.from_frame(own[run]))
        return pd.concat([shipped[~rerun], own], ignore_index=True)
