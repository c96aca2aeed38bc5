"""What a judge is run on and audited against: a spec's workspace, or a release."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from venire.study.judgment_status import current_judgments
from venire.study.study import Study
from venire.tables import CONTENT, make_table
from venire.tables.judgments import REQUEST_KEY
from venire.workspace.store import Workspace

OWN_RUN = " (yours)"


@dataclass(frozen=True)
class EvalTarget:
    """A study to be judged, and where its judgments and reports are stored."""

    study: Study
    workspace: Workspace  # holds the images, the calls and new judgments; never inside a release
    reports: Path
    released: bool
    neighbours: tuple[Path, ...] = ()  # other workspaces, whose replies need not be bought again

    @property
    def baselines(self) -> set[str]:
        """The judges that a release ships."""
        return set(self.study.tables["judgments"]["judge"]) if self.released else set()

    def apart_from_baselines(self, judgments: pd.DataFrame) -> pd.DataFrame:
        """With another name for each judge that has a baseline's, in any letter case."""
        taken = judgments["judge"].str.casefold().isin({name.casefold() for name in self.baselines})
        return judgments.assign(judge=judgments["judge"].mask(taken, judgments["judge"] + OWN_RUN))

    def stale_judgments(self) -> int:
        """How many of the stored ones no longer count, and could be made again."""
        stored = make_table("judgments", self.workspace.table("judgments"))
        ids = [one for name, kind in CONTENT.items() for one in self.study.tables[name][kind.id]]
        stored = stored[stored["item_id"].isin(ids)]
        current = current_judgments(self.study.spec, self.study.tables, stored)
        key = [*REQUEST_KEY, "sample"]
        return len(stored.drop_duplicates(key)) - len(current.drop_duplicates(key))

    def judgments(self) -> pd.DataFrame:
        """The judgments of the current content: a release's baselines, then those made here."""
        stored = self.workspace.table("judgments")
        own = current_judgments(self.study.spec, self.study.tables, stored)
        if not self.released:
            return own
        shipped = self.study.tables["judgments"]
        return pd.concat([shipped, self.apart_from_baselines(own)], ignore_index=True)
