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
class StoredJudgments:
    current: pd.DataFrame  # of the content as it is: a release's baselines, then those made here
    left_out: int  # the other rows
    stale: int  # of those, the judgments that judging again would bring back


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

    def judgments(self) -> pd.DataFrame:
        return self.stored_judgments().current

    def stored_judgments(self) -> StoredJudgments:
        stored = self.workspace.table("judgments")
        current = own = current_judgments(self.study.spec, self.study.tables, stored)
        if self.released:
            shipped = self.study.tables["judgments"]
            current = pd.concat([shipped, self.apart_from_baselines(own)], ignore_index=True)
        left_out = len(stored) - len(own)
        return StoredJudgments(current, left_out, self._count_stale(stored, own) if left_out else 0)

    def _count_stale(self, stored: pd.DataFrame, current: pd.DataFrame) -> int:
        ids = [one for name, kind in CONTENT.items() for one in self.study.tables[name][kind.id]]
        made, counting = (
            len(make_table("judgments", rows).drop_duplicates([*REQUEST_KEY, "sample"]))
            for rows in (stored[stored["item_id"].isin(ids)], current)
        )
        return made - counting
