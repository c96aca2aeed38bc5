"""A study of drawn probes and triplets."""

from tests.support.studies.folder import StudyFolder


def scene_study(folder, **keys):
    """Two probes and two triplets, built."""
    scenes = [{"kind": "gauge", "count": 2}]
    content = {"probes": {"sizes": ["large"], "scenes": scenes}, "triplets": {"scenes": scenes}}
    study = StudyFolder(folder, **content | keys)
    study.build()
    return study


def change_triplets(study, change):
    """Store `change(rows)` in place of the triplets."""
    with study.workspace(write=True) as workspace:
        workspace.save_table("triplets", change(workspace.table("triplets")))
