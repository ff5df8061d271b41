"""One load of tables: read them, choose a mapping, show what it makes, and import that."""

import shutil
from pathlib import Path

from qa_agent import progress
from qa_agent.catalog.profile import is_secret
from qa_agent.errors import QaError, UsageError
from qa_agent.files import private_folder, write_whole
from qa_agent.loading.tables import reuse
from qa_agent.loading.tables.kinds import Profile, Profiles
from qa_agent.loading.tables.mapping import Kind, Mapping
from qa_agent.loading.tables.model_names import improve_names
from qa_agent.loading.tables.proposal import propose
from qa_agent.loading.tables.sources import read_tables
from qa_agent.loading.tables.staging import Staged, stage
from qa_agent.loading.tables.workspace import Table, Workspace
from qa_agent.loading.units import MAPPING_FILE
from qa_agent.models import Model, open_model
from qa_agent.server import Store, admin
from qa_agent.settings import Settings


class TableJob:
    """It is given a mapping, as often as need be, and then run. Only running it needs Java."""

    mapping: Mapping
    is_proposal = False

    def __init__(self, files: list[Path], folder: Path) -> None:
        self._workspace = Workspace(private_folder(folder))
        self._reading_notes: list[str] = []
        self._mapping_notes: list[str] = []
        self._staged = Staged()
        with progress.bar("Reading the tables"):
            self._tables = read_tables(self._workspace, files, self._reading_notes)
            self._profiles = Profiles(self._workspace, self._tables)

    def choose_mapping(self, given: Path | None, current: Store | None, settings: Settings) -> None:
        """Follow the given mapping; else the current graph's, if it was made for tables like these; else propose."""
        kept = current.folder / MAPPING_FILE if current else None
        if given:
            self.follow_file(given)
        elif kept and kept.is_file() and reuse.pair_up(mapping := Mapping.read(kept), self._tables):
            progress.tell(f"Following the mapping kept in {kept}")
            self._follow(mapping, f"Change the tables, edit a copy of {kept} for --mapping, or use --new-mapping.")
        else:
            self.propose(open_model(settings))

    def propose(self, model: Model | None = None) -> None:
        self._mapping_notes = []
        mapping = propose(self._workspace, self._tables, self._profiles)
        if model:
            improve_names(mapping, model, self._mapping_notes)
        self._stage(mapping)
        self.is_proposal = True

    def follow_file(self, path: Path) -> None:
        self._follow(Mapping.read(path), f"Change the tables, or {path}.")

    def report(self) -> list[str]:
        """The graph that the mapping makes, and then whatever was odd in the tables."""
        findings = [*self._reading_notes, *self._mapping_notes, *self._staged.findings]
        if not findings:
            return self._staged.outline
        return [*self._staged.outline, "", "Found:", *(f"- {finding}" for finding in findings)]

    @property
    def size(self) -> tuple[int, int]:
        return self._staged.nodes, self._staged.relationships

    def run(self, store: Store) -> None:
        staged, folder = self._staged, self._workspace.folder
        if not staged.nodes:
            raise UsageError("The mapping makes no nodes, so nothing was loaded. Give a table a label.")
        self._workspace.close()  # The importer needs the memory.
        try:
            with progress.bar("Importing"):
                counts = admin.import_csv(store, folder, staged.options)
        except admin.AdminError as error:
            raise QaError(f"Neo4j's importer failed: {error}. Nothing was loaded.") from None
        if counts != self.size:
            raise QaError("Neo4j's importer did not take every row, so nothing was loaded. Try again.")
        write_whole(store.folder / MAPPING_FILE, self.mapping.as_yaml())

    def close(self) -> None:
        self._workspace.close()
        shutil.rmtree(self._workspace.folder, ignore_errors=True)

    def _follow(self, mapping: Mapping, next_step: str) -> None:
        self._mapping_notes = []
        try:
            fitted = reuse.fit(mapping, self._tables, self._profiles, self._mapping_notes)
            paired = reuse.pair_up(fitted, self._tables)
            if new_tables := [table for table in self._tables if table not in paired.values()]:
                proposed = propose(self._workspace, self._tables, self._profiles)
                reuse.add_tables(fitted, proposed, new_tables, paired, self._mapping_notes)
        except reuse.ChangedTables as error:
            raise UsageError(f"{error}. Nothing was loaded. {next_step}") from None
        self._stage(fitted)

    def _stage(self, mapping: Mapping) -> None:
        paired = reuse.pair_up(mapping, self._tables)
        self._staged = stage(self._workspace, mapping, paired)
        self._add_remarks(mapping, paired)
        self.mapping = mapping

    def _add_remarks(self, mapping: Mapping, paired: dict[str, Table]) -> None:
        """A remark on how a column is read holds only while the mapping reads it that way."""
        for name, table in paired.items():
            rules = {table.find(header): rule for header, rule in mapping.tables[name].columns.items()}
            for profile in self._profiles.of(table):
                rule = rules.get(profile.column)
                if not rule or not rule.property:
                    continue
                if profile.remark and rule.kind is profile.rule.kind:
                    self._mapping_notes.append(f"{name}, {profile.header}: {profile.remark}.")
                if self._will_be_hidden(profile, rule.property, rule.kind):
                    self._mapping_notes.append(
                        f"{name}, {profile.header}: looks like a secret, so it is loaded, but hidden from questions "
                        f"and models. To ask about it, add unhidden: [{rule.property}] to qa-agent.yaml."
                    )

    def _will_be_hidden(self, profile: Profile, property_name: str, kind: Kind | None) -> bool:
        if kind is Kind.NUMBER:
            return is_secret(property_name, list(self._profiles.range(profile)))
        return kind in (Kind.TEXT, Kind.LIST) and is_secret(property_name, self._profiles.sampled_values(profile))
