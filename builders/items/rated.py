"""Finds the images that have ratings, which a build must not replace by accident."""

import pandas as pd

from venire.specs.spec import Spec
from venire.study.build_state import known_versions
from venire.workspace.store import Workspace


def stored_answers(workspace: Workspace) -> pd.DataFrame:
    """Ratings and norms alike, each row with `n`, the number of ratings that it stands for."""
    columns = ["item_id", "question", "pool", "round", "shown", "status", "simulated", "n"]
    tables = [workspace.table("ratings").assign(n=1), workspace.table("norms")]
    return pd.concat([table[columns] for table in tables], ignore_index=True)


def rated_images(spec: Spec, workspace: Workspace) -> set[tuple[str, str]]:
    """Item and image of whatever is rated. Simulated ratings protect only a rehearsal."""
    answers = stored_answers(workspace)
    shown = set(answers.loc[~answers["simulated"] | answers["round"].isin(spec.rounds), "shown"])
    return {
        (version.item_id, version.image)
        for version in known_versions(workspace).values()
        if any(not shown.isdisjoint(hashes.values()) for hashes in version.shown.values())
    }
