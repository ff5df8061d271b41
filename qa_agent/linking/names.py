"""The name index: every short stored value, in a local file that forgives misspellings."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tantivy import Document, Index, Occur, Query, SchemaBuilder

from qa_agent import progress
from qa_agent.catalog import Catalog, ElementType, Property
from qa_agent.catalog.properties import LONGEST_NAME, pattern, shares_queries, stored_values
from qa_agent.graph import Graph
from qa_agent.linking import spelling
from qa_agent.linking.english import root
from qa_agent.text import words

CANDIDATES = 40
FEW_VALUES = 300
SEEK_FROM = 5000  # below this many nodes a scan is as quick as a seek
SEEK_IDS = 50


class Entry(NamedTuple):
    """The stored values that differ only in case and outer spaces. `count` is that of the commonest."""

    owner: str
    tests: tuple[tuple[str, tuple[Any, ...]], ...]
    count: int  # type: ignore[assignment]
    ids: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(str(values[0]).strip() for _, values in self.tests)


def fields(catalog: Catalog) -> Iterator[tuple[ElementType, Property]]:
    """The properties whose values a question may name. A narrower label's are found under its wider one."""
    for owner in catalog.owners.values():
        for one in owner.properties.values():
            named = one.name in owner.naming or one.role == "key" or (one.kind == "text" and one.role != "prose")
            if named and not owner.within and not one.formula:
                yield owner, one


def build_names(graph: Graph, catalog: Catalog, folder: Path) -> None:
    schema = SchemaBuilder()
    for name in ("key", "word", "few"):
        schema.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    schema.add_bytes_field("entry", stored=True)
    writer = Index(schema.build(), str(folder)).writer(heap_size=100_000_000, num_threads=1)
    chosen, shared = list(fields(catalog)), shares_queries(catalog)
    with progress.bar("Indexing names", sum(max(one.distinct, 1) for _, one in chosen)) as advance:
        for owner, one in chosen:
            for number, entry in enumerate(_entries(graph, owner, one, shared), 1):
                writer.add_document(_document(entry, one.distinct <= FEW_VALUES))
                if number % 1000 == 0:
                    advance(1000)
    writer.commit()
    writer.wait_merging_threads()


def _document(entry: Entry, few: bool) -> Document:
    text, document = entry.text, Document()
    parts = words(text)
    document.add_text("key", " ".join(spelling.keys(text)))
    document.add_text("word", " ".join({*parts, *(root(word) for word in parts if few)}))
    if few:
        document.add_text("few", "y")
    document.add_bytes("entry", json.dumps(entry).encode())
    return document


def _entries(graph: Graph, owner: ElementType, one: Property, shared: bool) -> Iterator[Entry]:
    match, kept = pattern(owner.name, owner.is_type), SEEK_IDS * (owner.count >= SEEK_FROM and not owner.is_type)
    alike = defaultdict(list)
    for value, count, ids in stored_values(graph, owner, one, kept, shared):
        if value not in one.blanks and len(str(value)) <= LONGEST_NAME:
            alike[str(value).strip().casefold()].append((value, count, *ids))
    for rows in alike.values():
        rows.sort(key=lambda row: (-row[1], len(str(row[0])), str(row[0])))
        ids = tuple(id_ for row in rows for id_ in row[2:])
        whole = len(ids) == sum(row[1] for row in rows)
        yield Entry(owner.key, ((one.name, tuple(row[0] for row in rows)),), rows[0][1], ids if whole else ())
    if len(owner.naming) == 2 and one.name == owner.naming[0]:
        query = f"MATCH {match} WITH n[$a] AS a, n[$b] AS b, count(*) AS c WHERE a <> '' AND b <> '' RETURN a, b, c"
        for first, last, count in graph.stream(query, dict(zip("ab", owner.naming, strict=True))):
            yield Entry(owner.key, ((owner.naming[0], (first,)), (owner.naming[1], (last,))), count)


class Names:
    """Raises ValueError or OSError if the files are damaged."""

    def __init__(self, folder: Path) -> None:
        index = Index.open(str(folder))
        self._schema, self._searcher = index.schema, index.searcher()

    def exact(self, key: str, typos: int = 0) -> list[Entry]:
        query = self._term("key", key)
        if typos:
            query = Query.boolean_query(
                [(Occur.Should, Query.boost_query(query, 9)), (Occur.Should, self._near("key", key, typos))]
            )
        return self._search(query, 3 * CANDIDATES)

    def holding(self, parts: list[str], every: bool = True, few: bool = False) -> list[Entry]:
        """Values with all (or any) of the words, or near spellings of them. Those of small sets come first."""
        clauses = [(Occur.Must if every else Occur.Should, self._word(word)) for word in parts]
        small = [(Occur.Must if few else Occur.Should, Query.boost_query(self._term("few", "y"), 5))] * every
        return self._search(Query.boolean_query(clauses + small), CANDIDATES)

    def _word(self, word: str) -> Query:
        forms = [self._term("word", form) for form in {word, root(word)}]
        if typos := spelling.typos_allowed(word):
            forms += [self._near("word", word, distance) for distance in range(1, typos + 1)]
        if len(word) >= 3 and word.isalpha():
            forms.append(Query.fuzzy_term_query(self._schema, "word", word, 0, prefix=True))
        return Query.boolean_query([(Occur.Should, form) for form in forms])

    def _term(self, field: str, text: str) -> Query:
        return Query.term_query(self._schema, field, text, "freq")

    def _near(self, field: str, text: str, typos: int) -> Query:
        return Query.fuzzy_term_query(self._schema, field, text, typos)

    def _search(self, query: Query, limit: int) -> list[Entry]:
        hits = self._searcher.search(query, limit, count=False).hits
        stored = (json.loads(self._searcher.doc(address)["entry"][0]) for _, address in hits)
        return [
            Entry(owner, tuple((k, tuple(v)) for k, v in tests), count, tuple(ids))
            for owner, tests, count, ids in stored
        ]
