"""Builds the model planner's request. This file and schema.py alone decide what a model sees of a question."""

import re
from collections import Counter
from datetime import date
from functools import cache
from itertools import count

from qa_agent.catalog.describe import quoted
from qa_agent.files import shipped
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.linker import CROWDED
from qa_agent.linking.quantities import COUNTED_FROM_TODAY, QuantityKind
from qa_agent.linking.spelling import EXACT, PART
from qa_agent.linking.tokens import tokenize
from qa_agent.plan import Mention, Plan
from qa_agent.plan.functions import prompt_lines
from qa_agent.plan.notation import write_stages
from qa_agent.planners.alternatives import leaders
from qa_agent.planners.model.schema import SchemaExcerpt
from qa_agent.planners.proposal import Past

# The fixed rules take 2,400 tokens of 4,000, and a token of the rest holds a little over three characters.
REQUEST_CHARACTERS = 5000
MOST_MENTIONS = 16
MOST_RIVALS_OF_A_NUMBER = 3  # A number that is a part of more values than this, such as phone numbers, means none.
MOST_EXAMPLES = 2
MOST_EARLIER_QUESTIONS = 3
CLOSE_SPELLING = 0.95
_ABOUT_THE_PRESENT = re.compile(
    r"\b(now|current(ly)?|so far|old(er)?|young(er)?|aged?|recent(ly)?|overdue|expired?|upcoming|still)\b",
    re.IGNORECASE,
)


@cache
def prompt_file(name: str) -> str:
    return (shipped("prompts") / name).read_text(encoding="utf-8")


def request(
    linked: Linked, graph_index: GraphIndex, past: Past, values: bool = True, bank: bool = True
) -> tuple[list[dict[str, str]], dict[str, Mention]]:
    """The messages, fixed part first, and the mentions that they number. Without `bank`, no pairs or examples go."""
    mentions = _numbered(linked, graph_index, past)
    parts = []
    if bank and values and (examples := _kept_examples(linked, graph_index)):
        parts.append("\n".join(["# Kept on this graph (their mentions are their own)", *examples]))
    if past.questions:
        parts.append("\n".join(["# Earlier questions", *past.questions[-MOST_EARLIER_QUESTIONS:], *_last_answer(past)]))
    lines = [_describe_mention(name, mention, linked, graph_index, values) for name, mention in mentions.items()]
    parts.append("\n".join(["# Mentions", *(lines or ["none"])]))
    today = f" (today is {date.today():%A %Y-%m-%d})" if _needs_today(linked) else ""
    parts.append(f"# Question{today}\n{linked.text}")
    about_question = "".join(f"\n\n{part}" for part in parts)
    excerpt = SchemaExcerpt(linked, graph_index, mentions.values(), past.plan, values)
    schema = excerpt.text(REQUEST_CHARACTERS - len(about_question), with_pairs=bank)
    rules = prompt_file("planner.md").replace("{functions}", "\n".join(prompt_lines()))
    if bank:
        rules += f"\n{prompt_file('examples.txt')}"
    return [{"role": "system", "content": rules}, {"role": "user", "content": schema + about_question}], mentions


def _last_answer(past: Past) -> list[str]:
    if past.plan:
        return [f"Last Plan: {write_stages(past.plan.stages)}"]
    return [f"Last Cypher: {past.cypher}"] if past.cypher else []


def _needs_today(linked: Linked) -> bool:
    """Other questions go without the date, so that their prompt is the same from day to day."""
    if any(quantity.relative or quantity.kind == QuantityKind.YEARLESS for quantity in linked.quantities):
        return True
    return bool(COUNTED_FROM_TODAY.search(linked.text.lower()) or _ABOUT_THE_PRESENT.search(linked.text))


def _numbered(linked: Linked, graph_index: GraphIndex, past: Past) -> dict[str, Mention]:
    """The last Plan's mentions under their old ids, and then the likeliest of this question's."""

    def likelihood(mention: Mention) -> float:
        words = linked.tokens[slice(*mention.span)]
        score = mention.score + 0.05 * len(words)
        if any(token.capital for token in words):
            score += 0.3
        if all(token.is_function or graph_index.lexicon.knows(token.root) for token in words):
            score -= 0.4
        return score

    def is_worth_listing(mention: Mention) -> bool:
        if mention.text.isdigit() and mention.score < EXACT and len(linked.rivals(mention)) > MOST_RIVALS_OF_A_NUMBER:
            return False
        has_content = not all(token.is_function for token in linked.tokens[slice(*mention.span)])
        return has_content or mention.score >= EXACT or mention.pointed

    found = list(filter(is_worth_listing, leaders(linked)))
    # Each further meaning of the same words counts for less, so that one word cannot fill the list.
    meanings: Counter[tuple[int, int]] = Counter()
    scores = {}
    for at in sorted(range(len(found)), key=lambda at: -likelihood(found[at])):
        scores[at] = likelihood(found[at]) - 0.1 * meanings[found[at].span]
        meanings[found[at].span] += 1
    best = sorted(scores, key=lambda at: -scores[at])[:MOST_MENTIONS]
    earlier = past.plan.mentions if past.plan else {}
    new_ids = (name for number in count(1) if (name := f"M{number}") not in earlier)
    kept = {name: mention for name, mention in earlier.items() if mention.owner in graph_index.catalog.owners}
    return kept | {next(new_ids): found[at] for at in sorted(best)}


def _describe_mention(name: str, mention: Mention, linked: Linked, graph_index: GraphIndex, values: bool) -> str:
    line = f"{name} {quoted(mention.text)}: {mention.owner.strip('[]')}.{'+'.join(mention.properties)}"
    rivals = linked.rivals(mention)
    facts = []
    if values and not mention.pointed:
        line += " = " + " or ".join(quoted(option.shown) for option in (mention, *rivals))
    elif rivals:
        facts.append(f"stands for {len(rivals)} more like it too")
    if mention.score < CLOSE_SPELLING:
        facts.append("part of it" if mention.score <= PART else "spelt otherwise")
    if mention.score == CROWDED:
        facts.append("many others fit, and the one meant may not be listed")
    if mention.count > 1:
        facts.append(f"{mention.count:,} have it")
    for label in _miscalled(mention, linked, graph_index):
        facts.append(f"no {label} is called so: take the {label} linked to it")
    return f"{line} ({'; '.join(facts)})" if facts else line


def _miscalled(mention: Mention, linked: Linked, graph_index: GraphIndex) -> list[str]:
    """In `supplier "Tea"`, where Tea is only a product, the label that the question wrongly puts before the name."""
    catalog, start = graph_index.catalog, mention.span[0]
    if not start or mention not in linked.mentions or mention.score < EXACT:
        return []
    before = linked.tokens[start - 1]
    if not linked.tokens[start].quoted or before.is_plural:
        return []
    said = {sense.label for sense in graph_index.lexicon.senses((before.root,)) if sense.kind == "label"}
    owners = [other.owner for other in linked.mentions if other.span == mention.span]
    if any(catalog.overlap(owner, label) for owner in owners for label in said):
        return []
    return sorted(said & {hop.target for hop in catalog.hops_from(mention.owner)})


def _kept_examples(linked: Linked, graph_index: GraphIndex) -> list[str]:
    """The kept questions that share the most words with this one."""
    asked = {token.root for token in linked.tokens if not token.is_function}

    def shared_words(question: str) -> int:
        return len(asked & {token.root for token in tokenize(question)})

    entries = [entry for entry in graph_index.approved.values() if "plan" in entry and shared_words(entry["question"])]
    examples = []
    for entry in sorted(entries, key=lambda entry: -shared_words(entry["question"]))[:MOST_EXAMPLES]:
        plan, question = Plan.from_dict(entry["plan"]), entry["question"]
        for name, mention in plan.mentions.items():
            if mention.text:
                question = question.replace(mention.text, f"{name} ({mention.owner})")
        written = write_stages(plan.stages)
        if not any(map(graph_index.secrecy.hides, re.findall(r"\w+", written))):
            examples.append(f"{question}\n{written}")
    return examples
