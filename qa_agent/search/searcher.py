"""Keyword search over one graph. What it learns is kept under the home until the graph changes."""

import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from qa_agent.algorithms.array_files import load_arrays, save_arrays
from qa_agent.algorithms.arrays import GraphArrays, read_arrays
from qa_agent.algorithms.reading import Reader
from qa_agent.algorithms.writes import SEARCH_RANK, SEARCH_SCORE, SEARCH_VECTOR, Writer, Written
from qa_agent.errors import UsageError
from qa_agent.graph import Graph
from qa_agent.home import Home
from qa_agent.search import METHODS, MOST_KEYWORDS, MOST_RESULTS, MOST_WORDS
from qa_agent.search.exact import Exact, Method, best
from qa_agent.search.index import Index, keyword
from qa_agent.search.likeness import Likeness
from qa_agent.search.links import Links
from qa_agent.search.meaning import MOST_WORDS_FOR_A_QUESTION, MOST_WORDS_UNASKED, Meaning, NoMeaning, open_meaning
from qa_agent.search.ranked import MOST_WORDS_FOR_DISTANCE, Query, Ranked, weightiest
from qa_agent.search.results import Found
from qa_agent.search.robust import Robust
from qa_agent.search.transformer import Transformer
from qa_agent.search.why import explain, passage, shared_words
from qa_agent.secrecy import Secrecy
from qa_agent.text import words

VERSION = 2
INDEX_VERSION = 5
LONGEST_QUERY = 10_000


class BadQuery(UsageError):
    """The words cannot be searched for, in any graph."""


@dataclass
class _State:
    """All that is known of the graph at one fingerprint."""

    reader: Reader
    index: Index
    methods: dict[str, Method] = field(default_factory=dict)
    meaning: Meaning | None = None
    why_no_meaning: str = ""
    most_words_tried: int = 0  # the highest limit on encoding under which there was no meaning

    @cached_property
    def arrows(self) -> Links:
        arrays = self.reader.arrays
        return Links.along(arrays.count, arrays.source, arrays.target)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.reader.arrays, self.index)


class Searcher:
    """What `secrecy` hides is neither searched nor shown."""

    def __init__(self, graph: Graph, home: Path, secrecy: Secrecy | None = None) -> None:
        self.graph, self.writer = graph, Writer(graph, home)
        self.secrecy = secrecy or Secrecy()
        self._home, self._folder = home, Home(home).search(graph.login_key)
        self._state: _State | None = None
        self._lock = threading.Lock()

    def search(
        self, query: str, top: int = 10, labels: Iterable[str] = (), method: str = METHODS[0], directed: bool = False
    ) -> Found:
        """The `top` nodes that best match the words, among those with any of the labels.

        With `directed`, a path must follow the arrows from the word's holder to the result.
        """
        typed = _keywords(query, MOST_WORDS if method == "ranked" else MOST_KEYWORDS)
        if not 1 <= top <= MOST_RESULTS:
            raise UsageError(f"Cannot give {top} results. Ask for 1 to {MOST_RESULTS:,}.")
        if method not in METHODS:
            raise UsageError(f'There is no search method "{method}". Choose from: {", ".join(METHODS)}.')
        state = self._current()
        index, arrays = state.index, state.reader.arrays
        labels = [labels] if isinstance(labels, str) else list(labels)
        allowed = arrays.having(labels) if labels else np.ones(arrays.count, bool)
        links = state.arrows if directed else index.links
        if method == "ranked":
            return self._ranked(state, Query.parse(query), allowed, links, top)
        known = {word: number for word in typed if (number := index.find(word)) is not None}
        unknown = _near_spellings(index, [word for word in typed if word not in known])
        if not known:
            return Found(query, method, (), unknown, arrays)
        ranking = self._method(state, method).rank(list(known.values()), links, allowed, top)
        return Found(query, method, explain(ranking, list(known), allowed, links, state.reader), unknown, arrays)

    def about(self, topic: str, labels: Iterable[str]) -> tuple[dict[str, float], str]:
        """The score of each node that is about the topic, by element id, and why meaning played no part, if so."""
        state = self._current()
        arrays, meaning = state.reader.arrays, self._meaning(state, MOST_WORDS_FOR_A_QUESTION)
        cosines = meaning.cosines(topic) if meaning else None
        nodes, scores = Ranked(state.index).about(Query.parse(topic), cosines, arrays.having(list(labels)))
        rounded = [round(score, 3) for score in scores.tolist()]
        return dict(zip(arrays.ids_of(nodes), rounded, strict=True)), state.why_no_meaning

    def alike(self, element_id: str, labels: Iterable[str], top: int) -> dict[str, float]:
        """The nodes with any of the labels that are most like the given one, by element id, each with its score."""
        state = self._current()
        arrays = state.reader.arrays
        node, allowed = int(arrays.positions([element_id])[0]), arrays.having(list(labels))
        if node < 0:
            return {}
        scores = state.likeness.scores(node, allowed)
        nodes = best(scores, allowed & (scores > 0), top)
        return dict(zip(arrays.ids_of(nodes), (float(f"{score:.4g}") for score in scores[nodes].tolist()), strict=True))

    def words_in_common(self, element_id: str, others: Iterable[str]) -> dict[str, list[str]]:
        """The words that each of the other nodes shares with the given one, property by property."""
        reader = self._current().reader
        nodes = reader.arrays.positions([element_id, *others])
        properties = reader.properties(nodes[nodes >= 0].tolist())
        own = properties.pop(int(nodes[0]), {})
        return {reader.arrays.id_of(node): shared_words(own, values) for node, values in properties.items()}

    def passages(self, topic: str, element_ids: Iterable[str]) -> dict[str, str]:
        """For each of these nodes, the stretch of its text that holds most of the topic."""
        state = self._current()
        arrays = state.reader.arrays
        weights = Ranked(state.index).weights(Query.parse(topic), np.ones(arrays.count, bool))
        nodes = arrays.positions(element_ids)
        properties = state.reader.properties(nodes[nodes >= 0].tolist())
        found = {node: passage(values, weights, longer_than=0) for node, values in properties.items()}
        return {arrays.id_of(node): best.text for node, best in found.items() if best}

    def encode(self) -> None:
        """Encode the meaning of every text, however long that takes. A search does so only for a small graph."""
        state = self._current()
        with self._lock:
            state.meaning = open_meaning(state.reader, state.index, self._folder / "meaning.npz", math.inf)
            state.why_no_meaning = ""

    def _ranked(self, state: _State, query: Query, allowed: np.ndarray, links: Links, top: int) -> Found:
        index, ranked = state.index, Ranked(state.index)
        weights = ranked.weights(query, allowed)
        unknown = _near_spellings(index, [word for word in query.counts if word not in weights])
        meaning = self._meaning(state, MOST_WORDS_UNASKED)
        if not (weights or (meaning and any(map(meaning.knows, unknown)))):
            return Found(query.text, "ranked", (), unknown, state.reader.arrays)

        notes = [state.why_no_meaning] if state.why_no_meaning else []
        for phrase in query.phrases:
            holding = allowed & index.holding_phrase(phrase)
            if holding.any():
                allowed = holding
            else:
                notes.append(f'No result has the phrase "{" ".join(phrase)}", so its words were searched one by one.')
        cosines = meaning.cosines(query.text) if meaning else None
        uses_graph = 0 < len(weights) <= MOST_WORDS_FOR_DISTANCE
        if uses_graph:
            ranking = ranked.rank_with_graph(weights, cosines, allowed, top, self._method(state, "robust"), links)
        else:
            ranking = ranked.rank_by_text(weights, cosines, allowed, top)
        results = []
        for result in explain(ranking, weightiest(weights), allowed, links, state.reader):
            why = result.why if uses_graph else tuple(match for match in result.why if match.stored)
            results.append(replace(result, why=why, passage=passage(result.properties, weights)))
        found = Found(query.text, "ranked", tuple(results), unknown, state.reader.arrays)
        return replace(found, notes=tuple(notes), by_meaning=meaning is not None)

    def _meaning(self, state: _State, most_words: int) -> Meaning | None:
        with self._lock:
            if not state.meaning and most_words > state.most_words_tried and state.index.stems:
                try:
                    state.meaning = open_meaning(state.reader, state.index, self._folder / "meaning.npz", most_words)
                    state.why_no_meaning = ""
                except NoMeaning as reason:
                    state.why_no_meaning = f"Meaning was not searched, only words. {reason}"
                    state.most_words_tried = most_words
            return state.meaning

    def knows(self, text: str) -> bool:
        """Whether every word is in the graph's text. Like a search, this builds the index if it has to."""
        index = self._current().index
        return bool(typed := words(text)) and all(index.find(word) is not None for word in typed)

    def arrays(self) -> GraphArrays:
        return self._current().reader.arrays

    def write(self, found: Found) -> Written:
        """Store the results' ranks and scores in place of an earlier search's. The caller asks the user first."""
        nodes = found.arrays.positions(result.element_id for result in found.results)
        columns = {
            SEARCH_RANK: np.array([result.rank for result in found.results]),
            SEARCH_SCORE: np.array([result.score for result in found.results]),
        }
        origin = f"search {' '.join(found.query.split())} --method {found.method}"
        return self.writer.replace(found.arrays, nodes, columns, origin)

    def write_vectors(self) -> Written:
        """Store the transformer's vector on every node. The caller asks the user first."""
        state = self._current()
        transformer, arrays = self._method(state, "transformer"), state.reader.arrays
        assert isinstance(transformer, Transformer)
        columns = {SEARCH_VECTOR: transformer.vectors}
        return self.writer.replace(arrays, np.arange(arrays.count), columns, "search --method transformer")

    def _current(self) -> _State:
        with self._lock:
            old = self._state
            unchanged = old and old.reader.arrays.fingerprint == self.graph.fingerprint()
            arrays = old.reader.arrays if old and unchanged else read_arrays(self.graph, self._home)
            reader = Reader(self.graph, arrays, self.secrecy)
            if not (old and unchanged and _agrees(reader, old.reader.decisions.copy())):
                old = self._state = _State(reader, self._index(reader))
            old.reader.secrecy = self.secrecy
            return old

    def _index(self, reader: Reader) -> Index:
        path = self._folder / "index.npz"
        stamp = {"version": INDEX_VERSION, "fingerprint": reader.arrays.fingerprint}
        if saved := load_arrays(path, **stamp):
            meta, parts = saved
            if _agrees(reader, meta["left_out"]):
                return Index.from_arrays(parts)
        index = Index.build(reader.arrays, reader.texts())
        save_arrays(path, stamp | {"left_out": reader.decisions}, **index.to_arrays())
        return index

    def _method(self, state: _State, name: str) -> Method:
        with self._lock:
            if name not in state.methods:
                state.methods[name] = open_method(name, state.index, self._folder)
            return state.methods[name]


def open_method(name: str, index: Index, folder: Path | None = None) -> Method:
    """With a folder, what the method learns is kept there for as long as the index has the same content."""
    if name == "exact":
        return Exact(index)
    kind = Robust if name == "robust" else Transformer
    if folder is None:
        return kind(index, kind.learn(index))
    path, stamp = folder / f"{name}.npz", {"version": VERSION, "index": index.digest}
    if saved := load_arrays(path, **stamp):
        return kind(index, saved[1])
    learnt = kind.learn(index)
    save_arrays(path, stamp, **learnt)
    return kind(index, learnt)


def _agrees(reader: Reader, decisions: dict[str, bool]) -> bool:
    """Whether the same properties are hidden now as when these decisions were made."""
    return all(reader.leaves_out(name) == left_out for name, left_out in decisions.items())


def _keywords(query: str, most: int) -> list[str]:
    if len(query) > LONGEST_QUERY:
        raise BadQuery(f"The search has over {LONGEST_QUERY:,} characters. Keep the words that matter most.")
    typed = list({keyword(word): word for word in words(query)}.values())
    if not typed:
        raise BadQuery("There is no word to search for. Give one or more, with letters or digits.")
    if len(typed) > most:
        raise BadQuery(f"The search has {len(typed)} words. Keep the {most} that matter most.")
    return typed


def _near_spellings(index: Index, unknown: list[str]) -> dict[str, tuple[str, ...]]:
    """Each look-up reads the whole vocabulary, so a long query gets them for only its first unknown words."""
    near = {word: tuple(index.near_spellings(word)) for word in unknown[:MOST_KEYWORDS]}
    return {word: near.get(word, ()) for word in unknown}
