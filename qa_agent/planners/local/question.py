"""A question as the parser reads it: its words, and the items that a Plan for it can be made of."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from qa_agent.catalog import Catalog
from qa_agent.linking import Linked
from qa_agent.linking.quantities import Quantity
from qa_agent.models.encoder import Encoder, normalized
from qa_agent.plan import Mention
from qa_agent.plan.periods import bounds
from qa_agent.planners.alternatives import leaders
from qa_agent.planners.local import trees
from qa_agent.planners.local.items import Item, Kind, Literal
from qa_agent.planners.local.matching import (
    CHANNELS,
    GUESSED_VALUES,
    Channel,
    Embed,
    Guess,
    Matcher,
    Words,
    mark_best,
)
from qa_agent.planners.local.schema import spoken, traits
from qa_agent.planners.local.trees import Tree

MOST_SCHEMA_ITEMS = 100
MOST_LABELS = 16
MOST_MENTIONS = 10


@dataclass
class Question:
    linked: Linked
    catalog: Catalog
    today: date
    pieces: list[int]  # the encoder's word pieces
    word_of_piece: list[int]  # -1 for punctuation and the marks at each end
    items: list[Item]
    nearest_phrases: list[str]
    fits: np.ndarray  # (word, item, channel)
    previous: Tree | None = None
    parts: dict[int, set[int]] = field(default_factory=dict)  # for each clause of `previous`, the items in it


def read_words(linked: Linked, encoder: Encoder, embed: Embed) -> tuple[list[int], list[int], Words]:
    """The word pieces, the word that each belongs to, and the words' vectors."""
    encoding = encoder.tokenizer.encode(linked.text)
    word_of_piece = [
        next((at for at, token in enumerate(linked.tokens) if token.start < end and start < token.end), -1)
        for start, end in encoding.offsets
    ]
    belongs = np.arange(len(linked.tokens))[:, None] == np.array(word_of_piece)
    (states,) = encoder.states([encoding.ids])
    alone, in_context = embed([token.word for token in linked.tokens]), normalized(belongs.astype(np.float32) @ states)
    return encoding.ids, word_of_piece, Words(linked.tokens, alone, in_context)


def read_question(
    linked: Linked,
    read: tuple[list[int], list[int], Words],
    matcher: Matcher,
    previous: Tree | None,
    today: date,
    allows: Callable[[Item], bool] = lambda item: True,
) -> Question:
    """`read` is from `read_words`. Training uses `allows` to take away what a question needs."""
    pieces, word_of_piece, words = read
    catalog = matcher.catalog
    fits, nearest, guesses = matcher.match(words)
    own = [*_mentions(linked, guesses, catalog), *_literals(linked)]
    if previous:
        own += [*_earlier_values(previous, catalog), *_clauses(previous)]
    own = list(filter(allows, own))
    chosen = [number for number in _relevant(matcher, fits, own, previous) if allows(matcher.items[number])]
    items = [matcher.items[number] for number in chosen]
    owners = {item.owner for item in items}
    own = [item for item in own if not item.owner or item.owner in owners]
    fits = np.concatenate([fits[:, chosen], _spans(own, len(linked.tokens))], axis=1)
    mark_best(fits, linked.tokens)
    nearest = [nearest[number] for number in chosen] + [item.wording or item.name for item in own]
    question = Question(linked, catalog, today, pieces, word_of_piece, items + own, nearest, fits, previous)
    if previous:
        _mark_earlier(question, previous)
    return question


def _mentions(linked: Linked, guesses: list[Guess], catalog: Catalog) -> Iterator[Item]:
    def worth(mention: Mention) -> float:
        tokens = linked.tokens[slice(*mention.span)]
        stands_out = any(token.capital or token.quoted for token in tokens)
        return mention.pointed + mention.score + 0.05 * len(tokens) + 0.2 * stands_out

    best = sorted(leaders(linked), key=worth, reverse=True)[:MOST_MENTIONS]
    for mention in sorted(best, key=lambda mention: mention.span):
        yield _mention(mention, catalog, traits(has_rivals=linked.rivals(mention)))
    known = {(mention.owner, name, value) for mention in best for name, values in mention.tests for value in values}
    new = [guess for guess in guesses if (guess.item.owner, _name(guess), guess.value) not in known]
    for guess in new[:GUESSED_VALUES]:
        span = guess.word, guess.word + 1
        tests = ((_name(guess), (guess.value,)),)
        prop = guess.item.property
        assert prop is not None
        count = max(1, prop.present // max(1, prop.distinct))
        mention = Mention(linked.typed(span), guess.item.owner, tests, count, guess.score, span)
        yield _mention(mention, catalog, traits(guess=True))


def _name(guess: Guess) -> str:
    assert guess.item.property is not None
    return guess.item.property.name


def _mention(mention: Mention, catalog: Catalog, facts: frozenset[str]) -> Item:
    owner = catalog.owners[mention.owner]
    prop = owner.properties[mention.properties[0]]
    facts |= {prop.role, prop.kind} | traits(
        exact=mention.score >= 0.97,
        whole=mention.score >= 0.9,
        single=mention.count == 1,
        naming=prop.name in owner.naming,
        two_names=len(mention.tests) > 1,
        pointed=mention.pointed,
        of_link=owner.is_type,
    )
    item = Item(
        Kind.MENTION, mention.shown.lower()[:60], spoken(owner.name), owner.key, facts, wording=spoken(prop.name)
    )
    return replace(item, property=prop, mention=mention, span=mention.span, score=mention.score)


def _literals(linked: Linked) -> Iterator[Item]:
    by_span: dict[tuple[object, ...], list[Quantity]] = defaultdict(list)
    for quantity in sorted(linked.quantities, key=lambda quantity: quantity.span):
        by_span[quantity.span, quantity.doubtful and quantity.value].append(quantity)
    for quantities in by_span.values():
        span, literal = quantities[0].span, Literal()
        for quantity in quantities:
            if isinstance(quantity.value, str):
                text = {str(quantity.kind): quantity.value}
                literal = replace(literal, last=quantity.last, doubtful=quantity.doubtful, **text)  # type: ignore[arg-type]
            else:
                after = linked.tokens[span[1]].root if span[1] < len(linked.tokens) else ""
                literal = replace(literal, number=quantity.value, unit=quantity.unit or after)
        yield replace(_literal(literal, linked.typed(span).lower()), span=span, score=1)


def _literal(literal: Literal, name: str, earlier: bool = False) -> Item:
    facts = traits(
        number=literal.number is not None,
        period=literal.period,
        run=literal.last,
        yearless=literal.yearless,
        clock=literal.clock,
        percent=literal.unit == "%",
        money=literal.unit == "$",
        day=len(literal.period) == 10,
        month=len(literal.period) == 7,
        earlier=earlier,
    )
    return Item(Kind.LITERAL, name, name, traits=facts, literal=literal)


def _earlier_values(previous: Tree, catalog: Catalog) -> Iterator[Item]:
    for mention in previous.mentions.values():
        yield replace(_mention(mention, catalog, traits(earlier=True)), span=(0, 0), score=0)
    parts = [part for clause in previous.clauses for part in ast.walk(trees.parse(clause))]
    values = [part.value for part in parts if isinstance(part, ast.Constant)]
    for value in dict.fromkeys([*values, previous.top]):
        period = str(value) if re.match(r"[12]\d{3}\b", str(value)) and bounds(str(value)) else ""
        number = value if isinstance(value, int | float) and not isinstance(value, bool) and value else None
        if period or number:
            yield _literal(Literal(number, period), str(value), earlier=True)


def _clauses(previous: Tree) -> Iterator[Item]:
    names = {name: repr(mention.shown[:40]) for name, mention in previous.mentions.items()}
    for number, node in enumerate(previous.nodes):
        names[f"s{number}"] = repr(spoken(node.label))
        names[f"s{number}_"] = repr(spoken(node.hop.types[0]) if node.hop and node.hop.types else "")
    order = [previous.order] if previous.order else []
    for place, clauses in (("column", previous.show), ("condition", previous.where), ("order", order)):
        for clause in clauses:
            name = " ".join(map(spoken, re.findall(r"\w+|[<>]", trees.renamed(clause, names))))
            facts = {place} | traits(
                descending=place == "order" and previous.descending,
                cut=place == "order" and previous.top,
                aggregate=trees.aggregates(clause),
                negated=re.search(r"\bnot\b|!=", clause),
                above=">" in clause,
                below="<" in clause,
            )
            yield Item(Kind.CLAUSE, name, place, traits=frozenset(facts), clause=clause)


def _relevant(matcher: Matcher, fits: np.ndarray, own: list[Item], previous: Tree | None) -> list[int]:
    """The numbers of the schema's items, or on a wide schema of those nearest to the question."""
    items, catalog = matcher.items, matcher.catalog
    if len(items) <= MOST_SCHEMA_ITEMS:
        return list(range(len(items)))
    fit = fits[..., [Channel.BEST_FOR_WORD, Channel.LIKE_PHRASE_IN_CONTEXT, Channel.LIKE_WORDING_IN_CONTEXT]].max(0)
    scores = fit.sum(1) + 0.5 * fits[..., Channel.EXACT :].max((0, 2)) + 0.1 * fits[..., Channel.IN_NAME].sum(0)
    votes: dict[str, float] = defaultdict(float)
    for item, score in zip(items, scores, strict=True):
        for owner in (item.hop.source, item.hop.target) if item.hop else (item.owner,):
            votes[owner] = max(votes[owner], score - 0.2 * (item.kind != Kind.LABEL))
    for item in own:
        votes[item.owner] += item.score
    for node in previous.nodes if previous else ():
        votes[node.label] += 3
    foremost = sorted(catalog.labels, key=lambda label: -votes[label])[:4]
    for neighbour in {hop.target for label in foremost for hop in catalog.hops_from(label)}:
        votes[neighbour] += 0.5
    labels = set(sorted(catalog.labels, key=lambda label: -votes[label])[:MOST_LABELS])

    def worth(number: int) -> float:
        item = items[number]
        if item.hop:
            within = {item.hop.source, item.hop.target} <= labels
            return 0.7 + scores[number] + 0.1 * (votes[item.hop.source] + votes[item.hop.target]) if within else -9
        if item.owner in catalog.labels and item.owner not in labels:
            return -9
        if item.kind == Kind.LABEL:
            return 99
        return scores[number] + 0.2 * votes[item.owner] + 0.3 * bool(item.traits & {"naming", "main_date"})

    worths = {number: worth(number) for number in range(len(items))}
    best = sorted(worths, key=lambda number: -worths[number])[:MOST_SCHEMA_ITEMS]
    return sorted(number for number in best if worths[number] > -9)


def _spans(items: list[Item], length: int) -> np.ndarray:
    fits = np.zeros((length, len(items), CHANNELS), np.float32)
    for number, item in enumerate(items):
        start, end = item.span
        if end:
            fits[start:end, number, Channel.IN_SPAN] = item.score
            fits[max(start - 2, 0) : start, number, Channel.BEFORE_SPAN] = 1
            fits[end : end + 1, number, Channel.AFTER_SPAN] = 1
    return fits


def _mark_earlier(question: Question, previous: Tree) -> None:
    """Ties each clause of the last Plan to the items that it reads, and marks those items."""
    items = question.items
    marks: dict[int, set[str]] = defaultdict(set)
    for number, item in enumerate(items):
        if item.kind == Kind.CLAUSE:
            question.parts[number] = set(_items_in(item.clause, question, previous))
            question.fits[:, number] = question.fits[:, list(question.parts[number])].max(1, initial=0)
            for part in question.parts[number]:
                marks[part].add("was_shown" if "column" in item.traits else "was_tested")
        for node in previous.nodes:
            walked = item.hop and node.hop and item.hop.types == node.hop.types
            if walked or (item.kind == Kind.LABEL and item.owner == node.label):
                marks[number].add("earlier")
    for number, marked in marks.items():
        items[number] = replace(items[number], traits=items[number].traits | marked)


def _items_in(clause: str, question: Question, previous: Tree) -> Iterator[int]:
    def belongs(item: Item, expression: ast.AST) -> bool:
        found = trees.reference(expression)
        if not found or item.owner not in question.catalog.owners:
            return False
        node = previous.nodes[found[0]]
        if found[1]:
            return node.hop is not None and item.owner.strip("[]") in node.hop.types
        return question.catalog.overlap(node.label, item.owner)

    for part in ast.walk(trees.parse(clause)):
        read = trees.property_read(part)
        for number, item in enumerate(question.items):
            if item.kind == Kind.PROPERTY and item.property:
                found = read is not None and read[1] == item.property.name and belongs(item, read[0])
            elif item.kind == Kind.MENTION:
                found = isinstance(part, ast.Name) and previous.mentions.get(part.id) == item.mention
            elif item.kind == Kind.LITERAL:
                found = isinstance(part, ast.Constant) and "earlier" in item.traits and item.name == str(part.value)
            else:
                found = belongs(item, part)
            if found:
                yield number
