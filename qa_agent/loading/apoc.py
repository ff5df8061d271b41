"""APOC's JSON lines. The format writes dates, durations and points as text and maps, so a types file restores them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from qa_agent import progress
from qa_agent.cypher.text import quote
from qa_agent.errors import UsageError
from qa_agent.files import read_lines, read_text
from qa_agent.graph.faults import QueryError
from qa_agent.graph.graph import Graph

Types = dict[tuple[str, str], dict[str, list[str]]]
"""For ("nodes", label) or ("relationships", type): each property's Cypher types."""
BATCH = 20_000
_BATCH_CHARACTERS = 8_000_000
_MAKERS = {
    "DATE": "date",
    "DATE_TIME": "datetime",
    "ZONED_DATETIME": "datetime",
    "LOCAL_DATE_TIME": "localdatetime",
    "LOCAL_DATETIME": "localdatetime",
    "TIME": "time",
    "ZONED_TIME": "time",
    "LOCAL_TIME": "localtime",
    "DURATION": "duration",
    "POINT": "point",
    "FLOAT": "toFloat",
}
# Rows that one statement can create: their section, labels or type, and each (property, function) to restore.
_Shape = tuple[str, tuple[str, ...], tuple[tuple[str, str], ...]]
_Row = tuple[int, Any, Any, dict[str, Any]]  # line, id or start, end, properties


def read_types(path: Path | None) -> Types:
    if path is None:
        return {}
    try:
        sections = json.loads(read_text(path))
        if not sections.keys() <= {"nodes", "relationships"}:
            raise ValueError
        return {
            (section, owner): {
                name: [kind.upper().replace(" NOT NULL", "").replace(" ", "_") for kind in _listed(kinds)]
                for name, kinds in properties.items()
            }
            for section, owners in sections.items()
            for owner, properties in owners.items()
        }
    except (ValueError, AttributeError, RecursionError):
        example = '{"nodes": {"Person": {"born": ["DATE"]}}}'
        raise UsageError(f"{path} is not a types file. It should look like {example}.") from None


def fill(path: Path, types: Types, graph: Graph) -> None:
    # One thread writes a batch while this one reads the next.
    pool = ThreadPoolExecutor(1)
    try:
        writer = _Writer(path, graph)
        writing: Future[None] = pool.submit(lambda: None)
        with progress.bar(
            f"Loading {path.name}", path.stat().st_size if path.suffix.lower() != ".gz" else None
        ) as step:
            for batch, size in _batches(path, types):
                writing.result()
                writing = pool.submit(writer.write, batch)
                step(size)
            writing.result()
            writer.finish()
    finally:
        pool.shutdown(wait=False)


def _batches(path: Path, types: Types) -> Iterator[tuple[dict[_Shape, list[_Row]], int]]:
    batch: dict[_Shape, list[_Row]] = defaultdict(list)
    parse, size = _parser(types), 0
    for number, line in enumerate(read_lines(path), 1):
        size += len(line)
        if line.isspace():
            continue
        try:
            shape, row = parse(number, line)
        except json.JSONDecodeError as error:
            raise _bad(path, number, f"not one JSON object ({error.msg}, column {error.colno})") from None
        except KeyError as error:
            raise _bad(path, number, f'"{error.args[0]}" is missing') from None
        except ValueError as error:
            raise _bad(path, number, str(error)) from None
        except (TypeError, AttributeError, RecursionError):
            raise _bad(path, number, "not a node or relationship as APOC writes them, one to a line") from None
        batch[shape].append(row)
        if number % BATCH == 0 or size > _BATCH_CHARACTERS:
            yield batch, size
            batch, size = defaultdict(list), 0
    yield batch, size


def _parser(types: Types) -> Callable[[int, str], tuple[_Shape, _Row]]:
    special: dict[tuple[str, tuple[str, ...]], dict[str, list[str]]] = {}
    decode = json.JSONDecoder().decode

    def parse(number: int, line: str) -> tuple[_Shape, _Row]:
        item = decode(line)
        kind, properties = item["type"].lower(), item.get("properties") or {}
        row: _Row
        if kind == "node":
            owner = "nodes", tuple(_listed(item.get("labels") or []))
            row = number, _id(item), None, properties
        elif kind == "relationship":
            owner = "relationships", (item["label"],)
            row = number, _id(item["start"]), _id(item["end"]), properties
        else:
            raise ValueError('"type" is neither "node" nor "relationship"')
        if owner not in special:
            special[owner] = _special(types, *owner)
        makers = []
        for name, value in properties.items():
            if value is not None and (name in special[owner] or type(value) is dict):
                if maker := _maker(value, special[owner].get(name, [])):
                    makers.append((name, maker))
                if maker == "point":
                    properties[name] = _point(name, value)
        return (*owner, tuple(makers)), row

    return parse


def _special(types: Types, section: str, names: tuple[str, ...]) -> dict[str, list[str]]:
    """The properties of these labels that JSON may not have kept as they were."""
    if not all(name.strip() for name in names):
        raise ValueError("a label or type is empty")
    kinds: dict[str, list[str]] = defaultdict(list)
    for name in names:
        for key, listed in types.get((section, name), {}).items():
            kinds[key] += listed
    return {key: listed for key, listed in kinds.items() if any(_element(kind) in _MAKERS for kind in listed)}


def _maker(value: Any, kinds: list[str]) -> str | None:
    """The Cypher function that restores this value. One whose JSON type is also listed stays as it is."""
    if isinstance(value, list):
        kinds = [_element(kind) for kind in kinds if kind.startswith("LIST")]
        return _maker(value[0], kinds) if value else None
    if isinstance(value, dict):
        return "point"
    if isinstance(value, str) and "STRING" not in kinds:
        makers = {_MAKERS[kind] for kind in kinds if kind in _MAKERS} - {"point", "toFloat"}
        return min(makers, key=lambda maker: (maker != _look(value), maker), default=None)
    return "toFloat" if type(value) is int and "FLOAT" in kinds and "INTEGER" not in kinds else None


def _look(text: str) -> str:
    """Which temporal type the text is written as, for a property that holds several."""
    if ":" not in text:
        return "duration" if "P" in text else "date"
    day, _, clock = text.partition("T") if text[4:5] == "-" else ("", "", text)
    return ("" if set(clock) & set("Z+-[") else "local") + ("datetime" if day else "time")


def _point(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_point(name, item) for item in value]
    if "crs" not in value:
        raise ValueError(f'"{name}" is a map, which Neo4j cannot store')
    return {key: item for key, item in value.items() if item is not None}


class _Writer:
    """Creates rows, and remembers each node's new id, so that the graph needs no helper property or index."""

    def __init__(self, path: Path, graph: Graph) -> None:
        self._path, self._graph = path, graph
        self._ids: dict[str, int] = {}
        self._early: dict[_Shape, list[_Row]] = defaultdict(list)

    def write(self, batch: dict[_Shape, list[_Row]]) -> None:
        for shape, rows in sorted(batch.items(), key=lambda entry: entry[0][0]):
            if shape[0] == "relationships":
                self._early[shape] += [row for row in rows if row[1] not in self._ids or row[2] not in self._ids]
                rows = [row for row in rows if row[1] in self._ids and row[2] in self._ids]
            self._create(shape, rows)

    def finish(self) -> None:
        """Create the relationships that came before their nodes."""
        for shape, rows in self._early.items():
            for line, *ends, _ in rows:
                for end in ends:
                    if end not in self._ids:
                        raise _bad(self._path, line, f'no node has the id "{end}"')
            for start in range(0, len(rows), BATCH):
                self._create(shape, rows[start : start + BATCH])

    def _create(self, shape: _Shape, rows: list[_Row]) -> None:
        ids = self._ids
        try:
            if shape[0] == "nodes":
                made = self._graph.write(_statement(shape), {"rows": [[row[3]] for row in rows]}).rows[0][0]
                for (line, name, _, _), new in zip(rows, made, strict=True):
                    if ids.setdefault(name, new) != new:
                        raise _bad(self._path, line, f'a second node has the id "{name}"')
            elif rows:
                self._graph.write(_statement(shape), {"rows": [[row[3], ids[row[1]], ids[row[2]]] for row in rows]})
        except QueryError as error:
            if len(rows) == 1:
                raise _bad(self._path, rows[0][0], str(error).replace("the query", "it").rstrip(".")) from error
            # Halving finds the line at fault.
            self._create(shape, rows[: len(rows) // 2])
            self._create(shape, rows[len(rows) // 2 :])


def _statement(shape: _Shape) -> str:
    section, names, makers = shape
    labels = "".join(f":{quote(name)}" for name in names)
    restored = "".join(
        f", {quote(name)}: CASE WHEN {value} IS :: LIST<ANY> THEN [item IN {value} | {maker}(item)]"
        f" ELSE {maker}({value}) END"
        for name, maker in makers
        for value in [f"p.{quote(name)}"]
    )
    start, setting = (
        "UNWIND $rows AS row WITH row, row[0] AS p",
        f"SET made = {f'p {{.*{restored}}}' if makers else 'p'}",
    )
    if section == "nodes":
        return f"{start} CREATE (made{labels}) {setting} RETURN collect(id(made))"
    ends = "MATCH (a) WHERE id(a) = row[1] MATCH (b) WHERE id(b) = row[2]"
    return f"{start} {ends} CREATE (a)-[made{labels}]->(b) {setting}"


def _id(item: dict[str, Any]) -> str:
    if type(item["id"]) not in (str, int):
        raise TypeError
    return str(item["id"])


def _element(kind: str) -> str:
    return kind.removeprefix("LIST<").removesuffix(">")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _bad(path: Path, line: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {line}: {cause}. Nothing was loaded.")
