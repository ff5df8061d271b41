"""The name index: every short stored value, in local files that forgive misspellings."""

import json
import marshal
import operator
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder

from qa_agent import progress
from qa_agent.catalog import Catalog
from qa_agent.catalog.scan import LONGEST_NAME, Column, Scan, items_of
from qa_agent.linking import spelling
from qa_agent.morphology import root
from qa_agent.secrecy import credentials_among
from qa_agent.text import words

CANDIDATES = 40
FEW_VALUES = 300
SEEK_FROM = 5000  # below this many nodes a scan is as quick as a seek
SEEK_IDS = 50
UPDATED_FROM = 5000  # With fewer values, building the index again is as quick as updating it.
_COLUMNS = "columns.bin"  # what was indexed, so that an update can tell what has changed

Tests = tuple[tuple[str, tuple[Any, ...]], ...]


class Entry(NamedTuple):
    """The stored values that differ only in case and outer spaces. `count` is that of the commonest."""

    owner: str
    tests: Tests
    count: int  # type: ignore[assignment]
    ids: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(str(values[0]).strip() for _, values in self.tests)


class Field(NamedTuple):
    """A property whose values a question may name, or a first and a last name together."""

    owner: str
    properties: tuple[str, ...]
    has_few_values: bool
    keeps_ids: bool


class Names:
    """Raises ValueError or OSError if the files are damaged. `id_prefix` turns a node's id into its element id."""

    def __init__(self, folder: Path, id_prefix: str | None) -> None:
        index = Index.open(str(folder))
        self.folder, self._id_prefix = folder, id_prefix
        self._schema, self._searcher = index.schema, index.searcher()

    def exact(self, key: str, typos: int = 0) -> list[Entry]:
        query = self._term("key", key)
        if typos:
            query = Query.boolean_query(
                [(Occur.Should, Query.boost_query(query, 9)), (Occur.Should, self._near("key", key, typos))]
            )
        return self._search(query, 3 * CANDIDATES)

    def holding(self, parts: list[str], every: bool = True) -> list[Entry]:
        """Values with all (or any) of the words, or near spellings of them. Those of small sets come first."""
        clauses = [(Occur.Must if every else Occur.Should, self._word(word)) for word in parts]
        if every:
            clauses.append((Occur.Should, Query.boost_query(self._term("few", "y"), 5)))
        return self._search(Query.boolean_query(clauses), CANDIDATES)

    def entry_for(self, owner: str, tests: Tests) -> Entry | None:
        """The entry that now stands for a mention's values, if they are indexed."""
        values = tuple(values[0] for _, values in tests)
        [group] = _groups([values if len(values) > 1 else values[0]])
        identity = _identity_prefix(owner, [name for name, _ in tests]) + group
        return next(iter(self._search(self._term("identity", identity), 1)), None)

    def _word(self, word: str) -> Query:
        forms = [self._term("word", form) for form in sorted({word, root(word)})]
        forms += [self._near("word", word, distance) for distance in range(1, spelling.typos_allowed(word) + 1)]
        if len(word) >= 3 and word.isalpha():
            forms.append(Query.fuzzy_term_query(self._schema, "word", word, 0, prefix=True))
        return Query.boolean_query([(Occur.Should, form) for form in forms])

    def _term(self, field: str, text: str) -> Query:
        return Query.term_query(self._schema, field, text, "freq")

    def _near(self, field: str, text: str, typos: int) -> Query:
        return Query.fuzzy_term_query(self._schema, field, text, typos)

    def _search(self, query: Query, limit: int) -> list[Entry]:
        entries = []
        for _, address in self._searcher.search(query, limit, count=False).hits:
            owner, tests, count, ids = marshal.loads(self._searcher.doc(address)["entry"][0])
            element_ids = tuple(f"{self._id_prefix}{id_}" for id_ in ids) if self._id_prefix else ()
            entries.append(Entry(owner, tests, count, element_ids))
        return entries


def build_names(scan: Scan, catalog: Catalog, folder: Path, earlier: Path | None = None) -> None:
    """Index the scan's names in an empty folder. Of a large `earlier` index, only what has changed is done again."""
    fields = list(_fields(catalog))
    header = json.dumps(fields).encode() + b"\n"
    total = sum(catalog.owners[field.owner].properties[field.properties[0]].distinct for field in fields)
    if earlier and total >= UPDATED_FROM:
        with (earlier / _COLUMNS).open("rb") as old_columns:
            if old_columns.readline() == header:
                shutil.copytree(earlier, folder, ignore=shutil.ignore_patterns(_COLUMNS), dirs_exist_ok=True)
                _write(Index.open(str(folder)), scan, catalog, folder, old_columns)
                return
    schema = SchemaBuilder()
    for name in ("key", "word", "few"):
        schema.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    schema.add_text_field("identity", tokenizer_name="raw", index_option="freq")
    schema.add_bytes_field("entry", stored=True)
    _write(Index(schema.build(), str(folder)), scan, catalog, folder, None)


def _write(index: Index, scan: Scan, catalog: Catalog, folder: Path, old_columns: BinaryIO | None) -> None:
    fields = list(_fields(catalog))
    writer = index.writer(heap_size=100_000_000, num_threads=1)
    with (folder / _COLUMNS).open("wb") as columns, progress.bar("Indexing names", len(fields)) as advance:
        columns.write(json.dumps(fields).encode() + b"\n")
        for field in fields:
            old = Column(*marshal.loads(marshal.load(old_columns))) if old_columns else Column([], [])
            column = _column(scan, catalog, field)
            unseen = _rows_not_in(old, column)
            # What is in the index has passed these tests already.
            if unwanted := _unwanted(field, unseen.values):
                column, unseen = _without(column, unwanted), _without(unseen, unwanted)
            marshal.dump(marshal.dumps(tuple(column)), columns)
            _add(writer, field, _drop_changed(writer, field, old, column, unseen) if old.ids else column)
            advance(1)
    writer.commit()
    writer.wait_merging_threads()


def _fields(catalog: Catalog) -> Iterator[Field]:
    """A narrower label's values are found under its wider one."""
    selectors = {(type_.stored_type, type_.selector) for type_ in catalog.types.values()}
    for owner in catalog.owners.values():
        if owner.within or owner.stored_type:
            continue
        keeps_ids = owner.count >= SEEK_FROM and not owner.is_type
        for prop in owner.properties.values():
            if owner.is_type and (owner.name, prop.name) in selectors:
                continue  # Its values are the names of edges.
            if prop.name in owner.naming or prop.role == "key" or (prop.kind == "text" and prop.role != "prose"):
                yield Field(owner.key, (prop.name,), prop.distinct <= FEW_VALUES, keeps_ids)
        if len(owner.naming) == 2:
            yield Field(owner.key, owner.naming, owner.properties[owner.naming[0]].distinct <= FEW_VALUES, keeps_ids)


def _column(scan: Scan, catalog: Catalog, field: Field) -> Column:
    """The stored values, without placeholders. Each is a pair where the field has two properties."""
    if len(field.properties) == 2:
        first, last = (_column(scan, catalog, field._replace(properties=(name,))) for name in field.properties)
        last_names = dict(zip(*last, strict=True))
        return _of_rows([(id_, (name, last_names[id_])) for id_, name in zip(*first, strict=True) if id_ in last_names])
    prop = catalog.owners[field.owner].properties[field.properties[0]]
    column = scan.column(field.owner, prop.name)
    if prop.has_nan or list in set(map(type, column.values)):
        rows = [(id_, item) for id_, value in zip(*column, strict=True) for item in dict.fromkeys(items_of(value))]
        column = _of_rows([(id_, item) for id_, item in rows if item == item])  # NaN differs from itself.
    return _without(column, set(prop.blanks)) if prop.blanks else column


def _unwanted(field: Field, values: list[Any]) -> set[Any]:
    """The values that hold a credential, or text too long for a name."""
    is_pair = len(field.properties) == 2
    texts = [part for part in set(chain.from_iterable(values) if is_pair else values) if isinstance(part, str)]
    found = credentials_among(texts) | {text for text in texts if len(text) > LONGEST_NAME}
    return {pair for pair in values if not found.isdisjoint(pair)} if is_pair and found else found


def _of_rows(rows: list[tuple[int, Any]]) -> Column:
    return Column([id_ for id_, _ in rows], [value for _, value in rows])


# A column may have a million rows, so the next four make no Python call for each.


def _chosen(column: Column, choices: Iterable[object]) -> Column:
    flags = list(choices)
    return Column(list(compress(column.ids, flags)), list(compress(column.values, flags)))


def _without(column: Column, values: set[Any]) -> Column:
    return _chosen(column, map(operator.not_, map(values.__contains__, column.values)))


def _rows_not_in(other: Column, column: Column) -> Column:
    """All such rows. Where an id has several values, it may also give some that are in both."""
    if not other.ids:
        return column
    if other.ids == column.ids:
        counterparts: Iterable[Any] = other.values
    else:
        counterparts = map(dict(zip(*other, strict=True)).get, column.ids)
    return _chosen(column, map(operator.ne, column.values, counterparts))


def _groups(values: Sequence[Any]) -> Iterator[str]:
    """Equal for the values that one entry stands for. A first and a last name are matched exactly."""
    if values and type(values[0]) is tuple:
        return map(repr, values)
    return map(str.casefold, map(str.strip, map(str, values)))


def _drop_changed(writer: IndexWriter, field: Field, old: Column, new: Column, unseen: Column) -> Column:
    """Delete each entry that any change touches, and give the rows from which to make those again."""
    gone = _rows_not_in(new, old)
    differing = set(zip(*gone, strict=True)).symmetric_difference(zip(*unseen, strict=True))
    groups = set(_groups([value for _, value in differing]))
    if not groups:
        return Column([], [])
    prefix = _identity_prefix(field.owner, field.properties)
    for group in groups:
        writer.delete_documents_by_term("identity", prefix + group)
    return _chosen(new, map(groups.__contains__, _groups(new.values)))


def _add(writer: IndexWriter, field: Field, column: Column) -> None:
    prefix = _identity_prefix(field.owner, field.properties)
    groups = list(_groups(column.values))
    sizes = Counter(groups)
    repeated: dict[str, Column] = defaultdict(lambda: Column([], []))
    for group, id_, value in zip(groups, *column, strict=True):
        if sizes[group] == 1:
            writer.add_document(_document(field, prefix + group, (value,), 1, [id_]))
        else:
            repeated[group].ids.append(id_)
            repeated[group].values.append(value)
    for group, (ids, values) in repeated.items():
        counts = Counter(values)
        spellings = tuple(sorted(counts, key=lambda value: (-counts[value], len(str(value)), str(value))))
        writer.add_document(_document(field, prefix + group, spellings, counts[spellings[0]], ids))


def _identity_prefix(owner: str, properties: Sequence[str]) -> str:
    return "\0".join([owner, *properties, ""])


def _document(field: Field, identity: str, spellings: tuple[Any, ...], count: int, ids: list[int]) -> Document:
    if len(field.properties) == 1:
        tests: Tests = ((field.properties[0], spellings),)
        text = str(spellings[0]).strip()
    else:
        tests = tuple((name, (part,)) for name, part in zip(field.properties, spellings[0], strict=True))
        text = " ".join(str(part).strip() for part in spellings[0])
    document, parts = Document(), words(text)
    if field.has_few_values:
        document.add_text("few", "y")
        parts = [*parts, *map(root, parts)]
    document.add_text("identity", identity)
    document.add_text("key", " ".join(spelling.keys(text)))
    document.add_text("word", " ".join(set(parts)))
    kept_ids = ids if field.keeps_ids and len(ids) <= SEEK_IDS else []
    document.add_bytes("entry", marshal.dumps((field.owner, tests, count, kept_ids)))
    return document
