"""A ranking put into words: for each result and each word, the nearest holder, and any guess that is nearer."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from qa_agent.algorithms.reading import Reader, text_of
from qa_agent.catalog.schema_words import ends_as
from qa_agent.graph.identity import OURS
from qa_agent.morphology import function_words
from qa_agent.search.exact import Ranking, closeness, costs
from qa_agent.search.guesses import guesses
from qa_agent.search.index import keyword
from qa_agent.search.links import UNREACHED, Links
from qa_agent.search.results import Inferred, Match, Node, Passage, Result, Stored
from qa_agent.text import name_words, words, words_of

CONTEXT = 30
NAME_LENGTH = 60
PASSAGE_WORDS = 30
MOST_SHARED_WORDS = 4
_CHARACTERS_SCANNED = 50_000
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SPACED_WORD = re.compile(r"\S+")


def explain(
    ranking: Ranking, typed: list[str], allowed: np.ndarray, links: Links, reader: Reader
) -> tuple[Result, ...]:
    nodes = ranking.nodes.tolist()
    if not nodes:
        return ()
    holders = links.nearest(ranking.hops, ranking.nodes).tolist()
    guessed_for = guesses(ranking, links)
    wanted = set(nodes).union(*holders, (guess.holder for by_word in guessed_for for guess in by_word.values())) - {-1}
    properties = reader.properties(wanted)
    arrays = reader.arrays
    lifted = _lifted(ranking, allowed) if ranking.inferred is None else ranking.inferred

    @cache
    def named(node: int) -> Node:
        return Node(arrays.id_of(node), arrays.label_sets[arrays.label_set[node]], _name(properties.get(node, {})))

    @cache
    def quoted(node: int, word: str) -> tuple[str, str]:
        return _snippet(properties.get(node, {}), word)

    def match(place: int, word: int) -> Match:
        holder, hops, guess = holders[place][word], int(ranking.hops[word, nodes[place]]), guessed_for[place].get(word)
        return Match(
            typed[word],
            Stored(named(holder), hops, *quoted(holder, typed[word])) if holder >= 0 else None,
            Inferred(named(guess.holder), guess.hops, round(guess.chance, 2)) if guess else None,
        )

    def is_inferred(place: int) -> bool:
        # The default method ranks a node by its own words too, so one that holds any of them is no guess.
        if ranking.inferred is not None and (ranking.hops[:, nodes[place]] == 0).any():
            return False
        return bool(lifted[place] or guessed_for[place])

    unchanged = [place for place, node in enumerate(nodes) if node in properties]
    return tuple(
        Result(
            rank=rank,
            score=round(float(ranking.scores[place]), 6),
            **vars(named(nodes[place])),
            properties=properties[nodes[place]],
            inferred=is_inferred(place),
            why=tuple(match(place, word) for word in range(len(typed))),
        )
        for rank, place in enumerate(unchanged, 1)
    )


def passage(
    properties: Mapping[str, Any], weights: Mapping[str, float], longer_than: int = NAME_LENGTH
) -> Passage | None:
    """The stretch that holds the most weight of different words. By default, not of a text that is shown whole."""
    weight_of = {keyword(word): weight for word, weight in weights.items()}
    found, most = None, (-1.0, False, 0)
    for name, value in properties.items():
        text = text_of(value)[:_CHARACTERS_SCANNED]
        if len(text) <= longer_than or text.startswith(("http://", "https://")):
            continue
        spaced = text.split()
        roots = [weight_of.keys() & map(keyword, words(word)) for word in spaced]
        last_start = max(0, len(spaced) - PASSAGE_WORDS)
        # A stretch opens at the text's start, or a few words before a match.
        for start in sorted({0, *(min(max(0, place - 4), last_start) for place, hit in enumerate(roots) if hit)}):
            end = start + PASSAGE_WORDS
            weight = sum(weight_of[root] for root in sorted(set().union(*roots[start:end])))
            merit = weight, ends_as(name, "free_text"), len(text)
            if merit > most:
                before, after = "... " if start else "", " ..." if end < len(spaced) else ""
                found, most = Passage(name, before + " ".join(spaced[start:end])[:400] + after), merit
    return found


def shared_words(properties: Mapping[str, Any], others: Mapping[str, Any]) -> list[str]:
    """For each text property in which two nodes have words in common, its name and the first of those words."""
    shared = []
    for name, value in properties.items():
        if _DATE.match(text_of(value)):
            continue  # A date is shown as text, but is not compared.
        roots = set(map(keyword, words(text_of(others.get(name)))))
        found = [word for word in dict.fromkeys(words(text_of(value))) if keyword(word) in roots]
        if text_of(value) != text_of(others.get(name)):
            found = [word for word in found if word not in function_words()]
        if found:
            shared.append(f"{words_of(name)}: {' '.join(found[:MOST_SHARED_WORDS])}")
    return shared


def _lifted(ranking: Ranking, allowed: np.ndarray) -> np.ndarray:
    """Which results stored distances alone would leave out, or would put half a hop further from the average word."""
    cost, nodes = costs(ranking.hops), ranking.nodes
    dearest = np.partition(cost[allowed], len(nodes) - 1)[len(nodes) - 1]
    lifted = (cost[nodes] > dearest) | (ranking.hops[:, nodes] == UNREACHED).all(axis=0)
    if ranking.chances is not None:
        lifted |= ranking.scores > closeness(np.maximum(cost[nodes] / len(ranking.hops) - 0.5, 0))
    return lifted


def _name(properties: Mapping[str, Any]) -> str:
    """A name or title. Failing that, the shortest texts, and failing those, the other values."""
    texts = {name: value for name, value in properties.items() if isinstance(value, str) and text_of(value).strip()}
    names = [value for name, value in texts.items() if is_name(name)][:2]
    if len(names) == 2 and (names[0] in names[1] or names[1] in names[0]):
        names = [max(names, key=len)]
    others = [f"{name} {value}" for name, value in properties.items() if name not in OURS]
    whole = " ".join(names) or ", ".join(sorted(texts.values(), key=len) or others)
    name = " ".join(whole[: 4 * NAME_LENGTH].split())
    return name if len(name) <= NAME_LENGTH else name[: NAME_LENGTH - 3] + "..."


@cache
def is_name(name: str) -> bool:
    return "".join(name_words(name)).endswith(("name", "title"))


def _snippet(properties: Mapping[str, Any], word: str) -> tuple[str, str]:
    """The first property that holds the word, and the text around it."""
    root = keyword(word)
    for name, value in properties.items():
        text = text_of(value)
        for spaced in _SPACED_WORD.finditer(text):
            if root in map(keyword, words(spaced[0])):
                start, end = max(spaced.start() - CONTEXT, 0), min(spaced.end(), spaced.start() + 200) + CONTEXT
                around = text[start:end].split()
                if start and len(around) > 1 and not text[start : spaced.start()].isspace():
                    around[0] = "..."
                if end < len(text) and len(around) > 1 and not text[spaced.end() : end].isspace():
                    around[-1] = "..."
                return name, " ".join(around)
    return "", ""
