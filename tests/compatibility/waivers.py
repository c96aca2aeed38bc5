"""What the owner of a study in format 1 adds to its spec, to release its triplets unchanged."""

from tests.support.studies.folder import StudyFolder


def waive_shared_facts(folder):
    study = StudyFolder(folder)
    waiver = {"gate": "triplets/blind", "reason": "Kept to compare with the first release."}
    study.edit(waivers=[*study.data["waivers"], waiver])
