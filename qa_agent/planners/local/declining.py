"""Says why a question has no reading, and what would work."""

import re
import tomllib
from functools import cache
from pathlib import Path

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import asking_words
from qa_agent.linking.tokens import Token
from qa_agent.morphology import root
from qa_agent.planners.local.items import Kind
from qa_agent.planners.local.matching import Channel
from qa_agent.planners.local.question import Question
from qa_agent.planners.local.schema import spoken
from qa_agent.vocabulary.model import roots

UNLIKE = 0.65  # A word that is no more like any phrase than this has no counterpart in the graph.
MOST_LISTED = 8
_FIGURES = """
    average mean median sum percent percentage share rank top bottom more most less least fewer than above below between
    before after since first last best worst different same change growth compare versus vs day week month quarter year
""".split()  # noqa: SIM905


def reason(question: Question, graph_index: GraphIndex) -> str:
    linked = question.linked
    return (
        hidden_property(linked, graph_index)
        or unknown_name(linked, graph_index)
        or _no_last_answer(question)
        or unsupported(linked)
        or _not_recorded(question)
    )


def hidden_property(linked: Linked, graph_index: GraphIndex) -> str:
    said = {token.root for token in linked.tokens}
    asked = sorted(name for name in graph_index.hidden_names if said >= set(roots(spoken(name))))
    return f"The property {asked[0]} is hidden from questions. `qa-agent cypher` can read it." if asked else ""


def unknown_name(linked: Linked, graph_index: GraphIndex) -> str:
    """For the first run of words that is written as a name and fits nothing."""
    spans = [mention.span for mention in linked.mentions] + [quantity.span for quantity in linked.quantities]
    placed = {at for span in spans for at in range(*span)}
    is_marked = [token.capital or token.quoted for token in linked.tokens]
    for at, token in enumerate(linked.tokens):
        if is_marked[at] and at not in placed and not token.is_function and not graph_index.lexicon.knows(token.root):
            start, end = at, at + 1
            while start and is_marked[start - 1]:
                start -= 1
            while any(is_marked[end : end + 1]) or (
                any(is_marked[end + 1 : end + 2]) and linked.tokens[end].word in ("of", "the")
            ):
                end += 1
            text = linked.typed((start, end))
            nearest = graph_index.linker.nearest(text)
            return f'Nothing in the graph is called "{text}".' + (f" Nearest: {', '.join(nearest)}." if nearest else "")
    return ""


@cache
def _unsupported() -> list[dict[str, str]]:
    return list(tomllib.loads(Path(__file__).with_name("unsupported.toml").read_text(encoding="utf-8"))["kind"])


def unsupported(linked: Linked) -> str:
    for kind in _unsupported():
        if re.search(rf"\b(?:{kind['pattern']})\b", linked.text, re.IGNORECASE):
            return f"Without a model I cannot work out {kind['what']}. {kind['instead']}"
    return ""


def _no_last_answer(question: Question) -> str:
    if question.previous or not question.linked.refers_back or len(question.linked.tokens) > 8:
        return ""
    return "That seems to follow an earlier answer, and there is none that I can build on. Ask it as a whole question."


def is_a_subject(token: Token) -> bool:
    """Not so a word that frames the question, or that asks for a figure or an order."""
    asks_for_a_figure = token.root in map(root, _FIGURES) or token.word.endswith("est")
    return not (token.is_function or token.root in asking_words() or asks_for_a_figure)


def _not_recorded(question: Question) -> str:
    linked, items, fits = question.linked, question.items, question.fits
    is_spelt = fits[..., [Channel.IN_SPAN, Channel.IN_NAME, Channel.IN_PHRASE]].max((1, 2)) >= UNLIKE
    likeness = fits[..., Channel.LIKE_PHRASE].max(1)
    strange = [
        at
        for at, token in enumerate(linked.tokens)
        if likeness[at] < UNLIKE and not is_spelt[at] and is_a_subject(token)
    ]
    words = " or ".join(dict.fromkeys(f'"{linked.typed((at, at + 1))}"' for at in strange[:3]))
    cause = f"I found nothing in the graph for {words}." if words else "I found no sure reading of that."

    nearness = fits[..., [Channel.LIKE_PHRASE, Channel.IN_SPAN]].max((0, 2))
    things = [
        at
        for at, item in enumerate(items)
        if item.kind in (Kind.LABEL, Kind.MENTION) and item.owner in question.catalog.labels
    ]
    label = question.catalog.labels[items[max(things, key=lambda at: nearness[at])].owner]
    stored = [prop for prop in label.properties.values() if not prop.formula]
    facts = [spoken(prop.name) for prop in stored if prop.role != "key" and prop.kind != "vector"]
    links = [spoken(hop.target) for hop in question.catalog.hops_from(label.name)]
    recorded = ", ".join(dict.fromkeys(facts[:MOST_LISTED] + links[:MOST_LISTED]))
    return (
        f"{cause} For each {label.noun} it has: {recorded}. "
        "Ask about those, teach a word in qa-agent.yaml, or name a model in QA_AGENT_MODEL."
    )
