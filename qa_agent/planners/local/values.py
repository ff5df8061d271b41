"""Tags for stored values: names, categories, lists of them, and words inside a text."""

from collections.abc import Iterator
from itertools import groupby

from qa_agent.bank import Knowledge
from qa_agent.bank.lexicon import COPY
from qa_agent.bank.senses import Sense
from qa_agent.linking import Linked
from qa_agent.linking.english import is_common
from qa_agent.linking.linker import CROWDED
from qa_agent.linking.names import FEW_VALUES
from qa_agent.linking.spelling import EXACT, PART
from qa_agent.linking.tokens import Token
from qa_agent.plan import Mention
from qa_agent.planners.local.grammar import phrases_at
from qa_agent.planners.local.tags import IT, Tag, Values
from qa_agent.planners.rivals import leaders

_JOINING = {"and", "or", "a", "an", "the", "in", "from", "by", "to", "for", "of", "with"}


def value_tags(linked: Linked, knowledge: Knowledge, schema_words: list[Tag]) -> list[Tag]:
    single = [tag for mention in leaders(linked) for tag in _of_mention(mention, linked, knowledge)]
    return [*single, *_lists(single, linked), *_inside_text(linked, knowledge, schema_words)]


def _of_mention(mention: Mention, linked: Linked, knowledge: Knowledge) -> Iterator[Tag]:
    catalog, tokens = knowledge.catalog, linked.tokens[slice(*mention.span)]
    owner = catalog.owners[mention.owner]
    held = owner.properties[mention.properties[0]]
    naming = set(mention.properties) <= set(owner.naming)
    names_one = (naming and owner.is_named_by(set(mention.properties))) or (held.unique and not owner.is_type)
    cost = 0 if mention.pointed else 1.6 if mention.score == CROWDED else 4 * (1 - mention.score)
    cost += COPY * ((owner.key, held.name) in knowledge.lexicon.copies) + 0.25 * (
        not naming and held.role != "category"
    )
    marked = mention.pointed or any(token.capital or token.quoted for token in tokens)
    if not marked and all(token.is_function for token in tokens):
        cost += 1.5
    elif not marked and all(token.is_function or knowledge.lexicon.knows(token.root) for token in tokens):
        cost += 0.3 if len(tokens) > 2 else 0.9
    elif not marked and held.distinct > FEW_VALUES and len(tokens) == 1 and is_common(tokens[0].word):
        cost += 0.9 if mention.score == EXACT else 1.9
    elif len(tokens) > 1 and mention.score > PART:
        cost -= 0.1 * min(len(tokens), 4) * marked
    if (
        any(one.unit and one.span[0] == mention.span[0] and len(tokens) == 1 for one in linked.quantities)
        and mention.text.isdigit()
    ):
        return
    if mention.text.isdigit() and len(mention.text) < 5 and held.kind != "year":
        # A small number is an identifier only after a word for what it identifies.
        before = [token.root for token in linked.tokens[max(mention.span[0] - 3, 0) : mention.span[0]]]
        before = [word for word in before if word not in ("id", "no", "nr", "number", "with", "is")][-1:] + before[
            -2:
        ] * (len(before) > 1 and before[-1] == "id")
        introduced = any(mention.owner in sense.labels for sense in knowledge.lexicon.touched(before))
        cost += (
            0.1
            if introduced or "#" in tokens[0].gap
            else 0.5
            if naming and owner.has_names and held.role != "key"
            else 2
        )
    several = mention.score <= PART and bool(linked.rivals(mention) or mention.score == CROWDED)
    cost += 1.0 * (several and not naming)
    values = Values((mention,), names_one, guessed=mention.score <= PART)
    for sense in knowledge.lexicon.of_property(owner, held.name, "value"):
        yield Tag(*mention.span, sense._replace(cost=cost, about=values, form="name" if names_one else "class"))
    for hop in catalog.hops_from(owner.name) if naming and not owner.is_type and not owner.person else ():
        classes = held.role == "category" or catalog.labels[hop.target].count >= 20 * owner.count
        if classes and catalog.labels[hop.target].count > owner.count and hop.way == "<" and not mention.pointed:
            member = Sense(
                "member",
                path=(hop.back(),),
                name=held.name,
                cost=cost
                + 0.15
                + 0.6
                * (
                    mention.span[0] > 0
                    and linked.tokens[mention.span[0] - 1].word in ("in", "from", "at")
                    and not tokens[-1].is_plural
                ),
                about=values._replace(names_one=False),
            )
            yield Tag(*mention.span, member)
    if mention.score <= PART and not owner.is_type and (linked.rivals(mention) or mention.score == CROWDED):
        start = mention.span[0]
        called = start > 0 and linked.tokens[start - 1].word in ("named", "called", "surname", "name")
        called = called and any(token.is_plural for token in linked.tokens[:start])
        text = _singular(mention.text, tokens)
        if text.casefold() in mention.shown.casefold() and (called or not (naming and owner.person)):
            sense = Sense("test", owner.name, name=held.name, cost=0.3 if called else 1.3 if len(tokens) == 1 else 0.8)
            yield Tag(start - called, mention.span[1], _contains(sense, "contains", text))


def _singular(text: str, tokens: list[Token]) -> str:
    return text[:-1] if tokens[-1].is_plural and not tokens[-1].capital and not text.endswith("ies") else text


def _lists(single: list[Tag], linked: Linked) -> Iterator[Tag]:
    """X or Y, X and Y, X, Y or Z: values of one property."""
    said = {token.word for token in linked.tokens}

    def place(tag: Tag) -> str:
        return repr(tag.sense._replace(cost=0, about=None, form=""))

    for _, group in groupby(sorted(single, key=lambda tag: (place(tag), tag.start)), key=place):
        alike = [tag for tag in group if tag.sense.kind != "test"]
        runs = list(alike)
        for run in runs:
            for tag in alike:
                between = [token.word for token in linked.tokens[run.end : tag.start]]
                joined = {"and", "or"} & set(between) or (
                    not between and "," in linked.tokens[min(tag.start, len(linked.tokens) - 1)].gap
                )
                if (
                    run.end > tag.start
                    or len(between) > 3
                    or not set(between) <= _JOINING
                    or not joined
                    or len(runs) > 60
                ):
                    continue
                first, last = run.sense.about, tag.sense.about
                values = Values(first.mentions + last.mentions, first.names_one, guessed=first.guessed or last.guessed)
                longer = Tag(run.start, tag.end, run.sense._replace(cost=run.sense.cost + tag.sense.cost, about=values))
                runs.append(longer)
                if "or" in between:
                    yield longer
                elif between:
                    yield longer._replace(sense=longer.sense._replace(about=values._replace(every=True)))
                    if not said & {"both", "together", "same", "common", "share", "shared"}:
                        yield longer._replace(sense=longer.sense._replace(cost=longer.sense.cost + 0.3))


def _inside_text(linked: Linked, knowledge: Knowledge, schema_words: list[Tag]) -> Iterator[Tag]:
    """titles with "sauce" in them; names that start with B."""
    tokens = linked.tokens
    texts = [tag.sense._replace(kind="test", cost=0.3) for tag in schema_words if tag.sense.kind == "property"]
    for label in {tag.sense.label for tag in schema_words if tag.sense.kind == "label"}:
        texts += [Sense("test", label, name=name, cost=0.6) for name in knowledge.catalog.labels[label].naming[:1]]
    texts = [sense for sense in texts if knowledge.catalog.owners[sense.owner].properties[sense.name].kind == "text"]
    for start in range(len(tokens)):
        for cue, name in phrases_at(tokens, start, "words"):
            if name not in ("contain", "start", "end"):
                continue
            first = next(
                (
                    at
                    for at in range(cue, len(tokens))
                    if tokens[at].quoted or tokens[at].capital or tokens[at].word not in ("the", "word", "letter")
                ),
                0,
            )
            last = next(
                (at for at in range(first + 1, len(tokens)) if not (tokens[at].quoted and tokens[first].quoted)),
                len(tokens),
            )
            after = [token.word for token in tokens[last : last + 2]]
            inside = after[:1] == ["in"] and after[1:] in (["it"], ["the"], ["their"], ["its"], ["them"])
            if first and (name != "contain" or inside or (tokens[first].quoted and not tokens[start].is_function)):
                function = {"contain": "contains", "start": "starts", "end": "ends"}[name]
                end = last + 2 * (after[1:] in (["it"], ["them"]) and inside)
                for sense in texts:
                    sense = sense._replace(cost=sense.cost - 0.7 * inside)
                    yield Tag(start, end, _contains(sense, function, linked.typed((first, last))))


def _contains(sense: Sense, function: str, text: str) -> Sense:
    return sense._replace(form="text", about=f"{function}({IT}, {text!r})")
