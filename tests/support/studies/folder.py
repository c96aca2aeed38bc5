"""The base of every study that tests write to disk."""

import shutil
from copy import deepcopy
from pathlib import Path

import yaml

import venire
from tests.support.files import write_yaml
from venire.specs.loader import load_spec
from venire.study.assemble import assemble_study
from venire.validation.images.measures_table import with_measures
from venire.workspace.call_ledger import CallLedger
from venire.workspace.pseudonyms import people_by_pseudonym, pseudonyms
from venire.workspace.records.annotation import OPAQUE_ID_KEY
from venire.workspace.store import open_workspace


class StudyFolder(venire.Benchmark):
    """The public API, with ways to edit the spec and to look into the workspace.

    Given keys, it writes a new spec with them. Given none, it opens the study that is there.
    `data` is the spec as plain data.
    """

    def __init__(self, folder, **keys):
        super().__init__(Path(folder) / "venire.yaml")
        if keys:
            self.data = {"name": "tiny", "version": "1.0.0"}
            self.edit(**keys)
        elif self.spec.exists():
            self.data = yaml.safe_load(self.spec.read_bytes())

    @property
    def folder(self):
        return self.spec.parent

    def edit(self, **keys):
        """Set top-level keys of the spec, or with None remove them, and save it."""
        self.data = {key: value for key, value in (self.data | keys).items() if value is not None}
        return self.save()

    def save(self):
        """Write the spec, after a change within `data`."""
        write_yaml(self.spec, self.data)
        return self

    def workspace(self, write=False):
        return open_workspace(self.folder / "workspace", write=write)

    def stored_table(self, name):
        """A table as the workspace holds it."""
        with self.workspace() as workspace:
            return workspace.table(name)

    def assembled(self, measures=False):
        """The `Study` that the gates see. Its image measures take time, so they are optional."""
        with self.workspace(write=measures) as workspace:
            study = assemble_study(load_spec(self.spec), workspace)
            return with_measures(study, workspace) if measures else study

    def pseudonym(self, rater):
        """Of the one rater with this id."""
        with self.workspace() as workspace:
            (found,) = (alias for (_, who), alias in pseudonyms(workspace).items() if who == rater)
        return found

    def counted_ratings(self):
        """The ratings that count, by who gave them, the item and the question."""
        with self.workspace() as workspace:
            people = people_by_pseudonym(workspace)
        rows = self.assembled().ratings.itertuples()
        return {(people[row.rater][1], row.item_id, row.question): row.value for row in rows}

    def spent(self):
        with self.workspace() as workspace:
            return CallLedger(workspace, None).spent_usd

    def with_fixed_secret(self):
        """Two studies give their raters the same pseudonyms only if they share the secret."""
        with self.workspace(write=True) as workspace:
            workspace.put_single(OPAQUE_ID_KEY, "ab" * 32)
        return self

    def copy(self, folder):
        """As a co-author would get it."""
        shutil.copytree(self.folder, folder)
        twin = deepcopy(self)
        twin.spec = Path(folder) / self.spec.name
        return twin

    def gates(self):
        return {gate.gate: gate for gate in self.validate().gates}

    def blocking(self):
        return {name: gate for name, gate in self.gates().items() if gate.blocks}

    def waive_blocking(self):
        waivers = [{"gate": gate, "reason": "A tiny study."} for gate in self.blocking()]
        return self.edit(waivers=waivers)
