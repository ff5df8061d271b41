"""Takes out of a question the words that the vocabulary says change nothing. The parser would seek a meaning."""

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import is_common
from qa_agent.linking.spelling import WHOLE
from qa_agent.vocabulary.model import roots

_PREPOSITIONS = {"in", "on", "at", "from", "of", "across", "within"}
_DETERMINERS = {"the", "our", "my", "your", "this", "their"}


def without_ignored_words(linked: Linked, graph_index: GraphIndex) -> Linked:
    """A word that is also part of a stored name, or means something in the schema, stays."""
    tokens = linked.tokens
    said = tuple(token.root for token in tokens)
    in_names = {at for mention in linked.mentions if mention.score >= WHOLE for at in range(*mention.span)}
    for phrase in filter(None, map(roots, graph_index.vocabulary.get("ignore", ()))):
        for start in range(len(said)):
            end = start + len(phrase)
            if said[start:end] != phrase or in_names.intersection(range(start, end)):
                continue
            if graph_index.lexicon.senses(phrase) or all(token.is_function for token in tokens[start:end]):
                continue
            first = _first_to_go(linked, start, end, graph_index)
            if first is not None and end - first < len(tokens):
                rest = linked.text[: tokens[first].start].rstrip() + linked.text[tokens[end - 1].end :]
                return without_ignored_words(graph_index.linker.link(rest), graph_index)
    return linked


def _first_to_go(linked: Linked, start: int, end: int, graph_index: GraphIndex) -> int | None:
    """The whole of "in our catalogue" goes. None where the sentence needs the word, as in "what does the shop sell"."""
    tokens = linked.tokens
    is_before_a_noun = any(
        sense.kind != "edge" for token in tokens[end : end + 1] for sense in graph_index.lexicon.senses((token.root,))
    )
    if is_before_a_noun:
        return start
    first = start - 1 if start and tokens[start - 1].word in _DETERMINERS else start
    if first and tokens[first - 1].word in _PREPOSITIONS:
        return first - 1
    # The parser knows what to make of everyday words such as "ever" and "records".
    return start if first == start and not is_common(tokens[start].word) else None
