"""The bank as a graph: (:Label)<-[:FROM]-(:Pair)-[:TO]->(:Label), with words and kept questions as (:Entry)."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from qa_agent import progress
from qa_agent.bank.pairs import Pair
from qa_agent.bank.purging import quotes_hidden_values
from qa_agent.catalog import Catalog
from qa_agent.errors import QaError, UsageError
from qa_agent.files import write_whole
from qa_agent.graph import Graph, open_bank
from qa_agent.home import Home
from qa_agent.settings import Settings
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, entries
from qa_agent.vocabulary.validation import ValidationError, normalize

VERSION = 1
_LISTS = ("ignore", "covered")
# Every node of ours has this label, so that nothing else on a user's own server is ever matched.
_OURS = "QaBank {graph: $graph}"
_DELETE_ENTRIES = f"MATCH (n:Entry:{_OURS}) WHERE [n.section, n.key] IN $keys DELETE n"


class Bank:
    """One graph's part of the bank: the user's own server if one is named, and else the home's managed one."""

    def __init__(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings = graph, settings
        self._key = {"graph": graph.name.lower()}  # In the bank, a graph is the same whoever logs in to it.
        # The mark lists the properties that were hidden when the pairs were last written.
        self._mark = Home(settings.home).bank_mark(graph.key)

    def fetch(self) -> tuple[Vocabulary, dict[str, Any]]:
        """The vocabulary and the kept questions that the bank holds."""
        if self._settings.no_bank or not (self._settings.bank_uri or self._mark.exists()):
            return {}, {}
        found: dict[str, Any] = {}
        with self._opened() as bank:
            for section, name, entry in self._entries(bank):
                if section in _LISTS:
                    found[section] = list(dict.fromkeys(found.get(section, []) + entry))
                elif section in SECTIONS or (section == "approved" and ("plan" in entry or "cypher" in entry)):
                    found.setdefault(section, {})[name] = entry
        approved = found.pop("approved", {})
        # Only a team's bank hands on kept questions. Otherwise one deleted from the file would come back.
        return found, approved if self._settings.bank_uri else {}

    def share(self, approved: dict[str, Any]) -> None:
        """Add or replace kept questions."""
        if self._settings.no_bank:
            return
        with progress.bar("Writing the bank"), self._opened() as bank:
            self._write_entries(bank, {}, approved, [])
        if not self._settings.bank_uri and not self._mark.exists():
            write_whole(self._mark, "")

    def publish(self, pairs: list[Pair], vocabulary: Vocabulary, approved: dict[str, Any], catalog: Catalog) -> None:
        """Replace the pairs, and add or replace entries.

        Another home may own an entry, so only those that quote hidden values are removed.
        """
        if self._settings.no_bank:
            return
        with progress.bar("Writing the bank"), self._opened() as bank:
            [[had_nodes]] = bank.read(f"RETURN EXISTS {{ (:{_OURS}) }}", self._key).rows
            quoting = [entry[:2] for entry in self._entries(bank) if quotes_hidden_values(*entry, catalog)]
            self._write_entries(bank, vocabulary, approved, quoting)
            self._write_pairs(bank, pairs)
            if self._settings.bank_uri:
                return
            hidden = sorted(f"{owner.key}.{name}" for owner in catalog.owners.values() for name in owner.hidden)
            hidden_before = self._mark.read_text(encoding="utf-8").splitlines() if self._mark.exists() else []
            if had_nodes and not set(hidden) <= set(hidden_before):
                _move_to_new_store(bank, self._settings)
            write_whole(self._mark, "\n".join(hidden))

    @contextmanager
    def _opened(self) -> Iterator[Graph]:
        with open_bank(self._settings) as bank:
            identity = "CALL db.info() YIELD id, name RETURN id, name"
            if self._settings.bank_uri and bank.read(identity).rows == self._graph.read_piece(identity):
                raise UsageError(
                    "QA_AGENT_BANK_URI names the graph's own database, and the bank would be written among your data. "
                    "Name another server, or set QA_AGENT_BANK_DATABASE."
                )
            for (version,) in bank.read(f"MATCH (n:Bank:{_OURS}) RETURN n.version", self._key).rows:
                if version != VERSION:
                    raise QaError(
                        f"The bank has format {version}, and this qa-agent reads format {VERSION}. Upgrade qa-agent."
                    )
            yield bank

    def _entries(self, bank: Graph) -> Iterator[tuple[str, str, Any]]:
        query = f"MATCH (n:Entry:{_OURS}) RETURN n.section, n.key, n.json ORDER BY n.section, n.key"
        for section, name, text in bank.read(query, self._key).rows:
            try:
                # Others can write to a shared bank, so an entry is checked like a file's.
                yield section, str(name), normalize("ignore" if section == "covered" else section, json.loads(text))
            except (ValidationError, ValueError, TypeError, KeyError):
                progress.tell(f"The bank's entry {section} {name} is damaged, and is left out.")

    def _write_entries(
        self, bank: Graph, vocabulary: Vocabulary, approved: dict[str, Any], removed: list[tuple[str, str]]
    ) -> None:
        rows = [[part, name, json.dumps(entry)] for part in SECTIONS for name, entry in entries(vocabulary, part)]
        rows += [[part, "", json.dumps(vocabulary[part])] for part in _LISTS if part in vocabulary]
        for name, entry in approved.items():
            # What an answer held stays in the user's file: even a digest of a short answer can be guessed.
            rows.append(["approved", name, json.dumps({key: entry[key] for key in entry if key != "expect"})])
        given = self._key | {"version": VERSION, "rows": rows, "keys": [*removed, *(row[:2] for row in rows)]}
        with bank.transaction() as transaction:
            transaction.write(f"MERGE (n:Bank:{_OURS}) SET n.version = $version, n.updated = datetime()", given)
            if not self._settings.bank_uri and not self._mark.exists():
                # `doctor --remove vocabulary` takes the mark away, and the words must not come back.
                transaction.write(f"MATCH (n:Entry:{_OURS}) DELETE n", given)
            transaction.write(_DELETE_ENTRIES, given)
            transaction.write(
                f"UNWIND $rows AS row CREATE (n:Entry:{_OURS}) SET n.section = row[0], n.key = row[1], n.json = row[2]",
                given,
            )

    def _write_pairs(self, bank: Graph, pairs: list[Pair]) -> None:
        given = self._key | {"pairs": [asdict(pair) for pair in pairs]}
        with bank.transaction() as transaction:
            transaction.write(f"MATCH (n:{_OURS}) WHERE n:Pair OR n:Label DETACH DELETE n", given)
            transaction.write(
                f"""UNWIND $pairs AS pair
                    MERGE (a:Label:QaBank {{graph: $graph, name: pair.source}})
                    MERGE (b:Label:QaBank {{graph: $graph, name: pair.target}})
                    CREATE (a)<-[:FROM]-(p:Pair:{_OURS})-[:TO]->(b)
                    SET p += pair {{.via, .question, .subject, .answer}}""",
                given,
            )


def _move_to_new_store(bank: Graph, settings: Settings) -> None:
    """Neo4j leaves deleted text in its files and its log, so the managed bank is copied and the old files removed."""
    from qa_agent.graph.local import LocalGraph
    from qa_agent.server import Managed

    managed = Managed.bank(settings.home)
    with managed.loading(), managed.replacement() as store:
        store.start(managed.title)
        nodes = bank.read("MATCH (n) RETURN elementId(n), labels(n), properties(n)").rows
        places = {element_id: place for place, (element_id, _, _) in enumerate(nodes)}
        links = bank.read("MATCH (a)-[r]->(b) RETURN elementId(a), type(r), elementId(b)").rows
        with LocalGraph(managed.name, lambda: (store, store.start(managed.title)), settings.timeout) as copy:
            copy.write(
                """UNWIND $nodes AS node CREATE (n:$(node[1])) SET n = node[2] WITH collect(n) AS made
                   UNWIND $links AS link WITH made[link[0]] AS a, link[1] AS type, made[link[2]] AS b
                   CREATE (a)-[:$(type)]->(b)""",
                {"nodes": nodes, "links": [[places[start], type_, places[end]] for start, type_, end in links]},
            )
