"""Step 3: decides what a parse asks for, and gives every tag its part in that."""

from qa_agent.planners.voter.columns import ask_whether, find_columns
from qa_agent.planners.voter.conditions import add_conditions, bind_words
from qa_agent.planners.voter.grammar import table
from qa_agent.planners.voter.leftovers import QUESTION_WORDS, explain_leftovers
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.ranking import find_having, find_order, find_rank
from qa_agent.planners.voter.sketch import DATES, Sketch, require
from qa_agent.planners.voter.totals import find_groups, find_totals
from qa_agent.planners.voter.words import ASKERS


def shape(sketch: Sketch) -> None:
    """Raises Misfit if the parse makes no question."""
    bind_words(sketch)
    lead = next((one for one in sketch.tags if _leads(sketch, one)), None)
    whether = lead is None and _is_yes_no(sketch)
    sketch.target = _unprompted(sketch) if lead is None else _prompted(sketch, lead)
    sketch.subject = _subject(sketch)
    add_conditions(sketch, find_having(sketch))
    find_rank(sketch)
    find_order(sketch)
    find_totals(sketch)
    find_groups(sketch)
    (ask_whether if whether else find_columns)(sketch)
    explain_leftovers(sketch)
    _check_reflexives(sketch)


def _check_reflexives(sketch: Sketch) -> None:
    """The words "their own" and "themselves" need a step that is the same as another."""
    own = any(
        word == "own" and sketch.words.is_(at - 1, "their his her its") for at, word in enumerate(sketch.words.all)
    )
    require(not (own or sketch.words.has(table("words")["selves"])) or any(node.twin >= 0 for node in sketch.nodes))


def _leads(sketch: Sketch, tag: Placed) -> bool:
    """Whether the tag is the one that makes it a question."""
    if tag.kind != "op":
        return tag.kind == "asker" or (tag.kind in ("property", "label", "role") and tag.about in QUESTION_WORDS)
    if not tag.is_op("which", "when", "where", "count", "times", "amount", "percent"):
        return False
    if tag.is_op("count") and sketch.follows(tag, "each", "max", "min", "sort"):
        return False
    return sketch.words.is_(tag.start, f"{ASKERS} how") or not any(
        one.is_noun and one.start < tag.start for one in sketch.tags
    )


def _is_yes_no(sketch: Sketch) -> bool:
    words = sketch.words
    at = int(words.is_(0, "and so but"))
    goes_on = any(set(token.gap) & set("?.") and " " in token.gap and not token.capital for token in words.tokens[1:])
    verb = words.is_(at, "is are was were am do does did has have had can could would will")
    return verb and not words.is_(at + 1, "you i") and not goes_on


def _unprompted(sketch: Sketch) -> Placed | None:
    head, first = sketch.head(0), sketch.tags[0]
    if first.kind == "verb" and not sketch.nouns(first.spot[0]) and not sketch.words.tokens[first.start].is_past:
        return first._replace(
            sense=first.sense._replace(kind="role", head=0)
        )  # "Describe X" asks for what describes it.
    if head and sketch.earlier and sketch.follows(head, "each", "sort"):
        return sketch.earlier
    if head and sketch.tags[0].is_op("each") and sketch.preceding(head) is sketch.tags[0]:  # "For each X, list Y"
        return next((sketch.head(one.start) for one in sketch.tags if one.start >= head.end), head)
    return head


def _prompted(sketch: Sketch, lead: Placed) -> Placed | None:
    if lead.kind != "op":
        sketch.cost += 0.3 * (lead.kind == "asker" and lead not in (sketch.tags[0], sketch.tags[-1]))
        return lead
    head = sketch.head(lead.end)
    if not lead.is_op("which"):
        return head if lead.is_op("count", "percent") else None
    sketch.use(lead)
    if lead.about == "who":
        texts = [one for one in sketch.properties("text") if one is head or one.sense.form == "verb"]
        texts = [one for one in texts if one is head or one.sense.name not in sketch.owner(one).naming]
        require(texts)
        return texts[0]
    verbs = [one for one in sketch.properties() if one.sense.form == "verb" and one.start > lead.end]
    verbs = [one for one in verbs if sketch.held(one).kind not in DATES]
    require(head or verbs or sketch.earlier)
    return head or (verbs[0] if verbs else sketch.earlier)


def _subject(sketch: Sketch) -> int:
    anchor = sketch.target or sketch.earlier
    if anchor and anchor.spot:
        return anchor.node if anchor.node >= 0 else max(anchor.spot, key=lambda node: node not in sketch.pinned)
    spoken = [one.node for one in sketch.tags if one.node >= 0]
    nodes = [*spoken, *(at for at, node in enumerate(sketch.nodes) if node.twin < 0)]
    return next((node for node in nodes if node not in sketch.pinned), 0)
