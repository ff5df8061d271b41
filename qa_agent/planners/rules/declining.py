"""Says which words could not be placed, and what to do next."""

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import is_common, root
from qa_agent.text import name_words

NEXT_STEP = "Reword it, add the words to qa-agent.yaml, or name a model with QA_AGENT_MODEL."


def unknown_name(linked: Linked, graph_index: GraphIndex, unplaced: list[int]) -> str:
    """The message for the first run of words that looks like a name and fits nothing, if there is one."""
    tokens = linked.tokens

    def nameish(at: int) -> bool:
        token = tokens[at]
        rare = not is_common(token.word) and not graph_index.lexicon.knows(token.root) and not token.word.isdigit()
        return token.quoted or (token.capital and not graph_index.lexicon.knows(token.root)) or rare

    linked_to = {at for one in linked.mentions for at in range(*one.span)}
    start = end = next((at for at in unplaced if nameish(at) and at not in linked_to), -1)
    if start < 0:
        return ""
    while start and nameish(start - 1):
        start -= 1
    while end + 1 < len(tokens) and (
        nameish(end + 1) or (tokens[end + 1].is_function and end + 2 in unplaced and tokens[end + 2].capital)
    ):
        end += 1
    text = linked.typed((start, end + 1))
    nearest = graph_index.linker.nearest(text)
    marked = any(token.capital or token.quoted for token in tokens[start : end + 1])
    return (
        f'Nothing in the graph is called "{text}".' + f" Nearest: {', '.join(nearest)}." * bool(nearest)
        if marked or nearest
        else ""
    )


def hidden_name(linked: Linked, graph_index: GraphIndex) -> str:
    said = {token.root for token in linked.tokens}
    asked = sorted(name for name in graph_index.hidden_names if said >= set(map(root, name_words(name))))
    return f"The property {asked[0]} is hidden from questions. `qa-agent cypher` can read it." if asked else ""


def unplaced_words(linked: Linked, unplaced: list[int]) -> str:
    listed = ", ".join(dict.fromkeys(f'"{linked.typed((at, at + 1))}"' for at in unplaced[:6]))
    return f"I could not place {listed}." if listed else "I know these words, but not what they ask for together."
