"""Tags for stored values: names, categories, lists of them, and words inside a text."""

from collections import defaultdict
from collections.abc import Iterator

from qa_agent.catalog import ElementType, Property
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import is_common
from qa_agent.linking.linker import CROWDED
from qa_agent.linking.names import FEW_VALUES
from qa_agent.linking.spelling import EXACT, PART, WHOLE
from qa_agent.plan import Mention
from qa_agent.planners.alternatives import leaders
from qa_agent.planners.voter.grammar import phrases_at
from qa_agent.planners.voter.meanings import COPY, Meanings, meanings_of
from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.tags import IT, Tag, Values
from qa_agent.planners.voter.words import Words, listed

LONGEST_LISTS = 60
_FUNCTIONS = {"contain": "contains", "start": "starts", "end": "ends"}


def value_tags(linked: Linked, graph_index: GraphIndex, phrases: list[Tag]) -> list[Tag]:
    words = Words(linked.tokens)
    single = [
        tag for mention in leaders(linked) for tag in _of_mention(mention, linked, words, meanings_of(graph_index))
    ]
    return [*single, *_lists(single, words), *_inside_text(linked, words, graph_index, phrases)]


def _of_mention(mention: Mention, linked: Linked, words: Words, lexicon: Meanings) -> Iterator[Tag]:
    (start, end), catalog = mention.span, lexicon.catalog
    owner, last = catalog.owners[mention.owner], words.tokens[end - 1]
    held, naming = owner.properties[mention.properties[0]], set(mention.properties) <= set(owner.naming)
    if mention.text.isdigit() and any(one.unit and one.span[0] == start for one in linked.quantities):
        return  # $25 is no identifier
    several = mention.score <= PART and bool(linked.rivals(mention) or mention.score == CROWDED)
    # Part of a title is a poor match where the same words are the whole of something else.
    whole = any(other.span == mention.span and other.score >= WHOLE for other in linked.mentions)
    outdone = 1.2 * (mention.score <= PART and whole and naming and not owner.person)
    cost = 0.0 if mention.pointed else _doubt(mention, owner, held, words, lexicon) + outdone + (several and not naming)
    names_one = owner.is_named_by(set(mention.properties)) or (held.unique and not owner.is_type)
    values = Values((mention,), names_one)
    for sense in lexicon.of_property(owner, held.name, "value"):
        yield Tag(start, end, sense._replace(cost=cost, about=values, form="name" if names_one else "class"))
    for hop in catalog.hops_from(owner.name) if naming and not owner.person and not mention.pointed else ():
        if hop.way == "<" and catalog.labels[hop.target].count > owner.count * (1 if held.role == "category" else 20):
            placed = 0.6 * (words.is_(start - 1, "in from at") and not last.is_plural)
            member = Sense("member", path=(hop.back(),), name=held.name, cost=cost + 0.15 + placed)
            yield Tag(start, end, member._replace(about=values._replace(names_one=False)))
    text = mention.text[:-1] if last.is_plural and not last.capital and not last.word.endswith("ies") else mention.text
    called = words.is_(start - 1, "named called surname name") and any(one.is_plural for one in words.tokens[:start])
    if (
        several
        and not owner.is_type
        and text.casefold() in mention.shown.casefold()
        and (called or not (naming and owner.person))
    ):
        cost = 0.3 if called else outdone + (1.3 if end == start + 1 else 0.8)
        yield Tag(
            start - called, end, _text_test(Sense("test", owner.name, name=held.name, cost=cost), "contains", text)
        )


def _doubt(mention: Mention, owner: ElementType, held: Property, words: Words, lexicon: Meanings) -> float:
    """How likely it is that the words only happen to fit this value."""
    start, tokens = mention.span[0], words.tokens[slice(*mention.span)]
    cost = 1.6 if mention.score == CROWDED else 4 * (1 - mention.score)
    cost += COPY * ((owner.key, held.name) in lexicon.copies) + 0.25 * (
        held.name not in owner.naming and held.role != "category"
    )
    if any(token.capital or token.quoted for token in tokens):
        cost -= 0.1 * min(len(tokens), 4) * (len(tokens) > 1 and mention.score > PART)
    elif all(token.is_function for token in tokens):
        cost += 1.5
    elif all(token.is_function or lexicon.knows(token.root) for token in tokens):
        cost += 0.3 if len(tokens) > 2 else 0.9
    elif held.distinct > FEW_VALUES and len(tokens) == 1 and is_common(tokens[0].word):
        cost += 0.9 if mention.score == EXACT else 1.9
    if mention.score <= PART:
        # "A Russian bank" describes, and a few plain words fit some long title or other.
        describes = not tokens[-1].capital and any(one.kind == "label" for one in lexicon.senses((tokens[-1].root,)))
        lost = len(mention.shown.split()) > len(tokens) + 4 and not tokens[0].capital
        cost += 1.5 * (describes and (tokens[-1].is_plural or words.is_(start - 1, "a an any"))) + 0.8 * lost
    cost += 1.0 * (held.role == "key" and mention.score < WHOLE)
    cost += 1.2 * (owner.is_type and words.is_(start - 1, "do does did"))  # a relationship's property does nothing
    if mention.text.isdigit() and len(mention.text) < 5 and held.kind != "year":
        # A small number is an identifier only after a word for what it identifies.
        noun = start - 1 - words.is_(start - 1, "id no nr number is")
        introduced = "#" in tokens[0].gap or any(
            owner.name in one.labels for one in lexicon.touched(list(words.roots(noun, start)))
        )
        cost += 0.1 if introduced else 0.5 if owner.is_named_by({held.name}) and held.role != "key" else 2
    return cost


def _lists(single: list[Tag], words: Words) -> Iterator[Tag]:
    """X or Y; X and Y; X, Y or Z: values of one property."""
    alike = defaultdict(list)
    for tag in (one for one in single if one.sense.kind != "test"):
        alike[tag.sense._replace(cost=0, about=None, form="")].append(tag)
    for tags in alike.values():
        runs = list(tags)
        for run, tag in ((run, tag) for run in runs for tag in tags if 0 <= tag.start - run.end <= 3):
            between = set(words.all[run.end : tag.start])
            joined = between & {"and", "or"} if between else "," in words.tokens[tag.start].gap
            if (
                not joined
                or not between <= listed("and or a an the in from by to for of with")
                or len(runs) > LONGEST_LISTS
            ):
                continue
            first, last = run.sense.about, tag.sense.about
            values = Values(first.mentions + last.mentions, first.names_one)
            sense = run.sense._replace(cost=run.sense.cost + tag.sense.cost, about=values)
            runs.append(Tag(run.start, tag.end, sense))
            if "and" in between:
                yield Tag(run.start, tag.end, sense._replace(about=values._replace(every=True)))
            if "or" in between or (between and not words.has("both together same common share shared")):
                yield Tag(run.start, tag.end, sense._replace(cost=sense.cost + 0.3 * ("and" in between)))


def _inside_text(linked: Linked, words: Words, graph_index: GraphIndex, phrases: list[Tag]) -> Iterator[Tag]:
    """titles with "sauce" in them; names that start with B."""
    catalog, tokens = graph_index.catalog, words.tokens
    texts = [tag.sense._replace(kind="test", cost=0.3) for tag in phrases if tag.sense.kind == "property"]
    for label in sorted({tag.sense.label for tag in phrases if tag.sense.kind == "label"}):
        texts += [Sense("test", label, name=name, cost=0.6) for name in catalog.labels[label].naming[:1]]
    texts = [sense for sense in texts if catalog.owners[sense.owner].properties[sense.name].kind == "text"]
    for start in range(len(words)):
        for cue, name in (found for found in phrases_at(tokens, start, "words") if found[1] in _FUNCTIONS):
            plain = (at for at in range(cue, len(words)) if tokens[at].quoted or not words.is_(at, "the word letter"))
            first = next(plain, 0)
            last = next(
                (at for at in range(first + 1, len(words)) if not (tokens[at].quoted and tokens[first].quoted)),
                len(words),
            )
            inside = words.at(last) == "in" and words.is_(last + 1, "it the their its them")
            if first and (name != "contain" or inside or (tokens[first].quoted and not tokens[start].is_function)):
                end = last + 2 * (inside and words.is_(last + 1, "it them"))
                for sense in (one._replace(cost=one.cost - 0.7 * inside) for one in texts):
                    yield Tag(start, end, _text_test(sense, _FUNCTIONS[name], linked.typed((first, last))))


def _text_test(sense: Sense, function: str, text: str) -> Sense:
    return sense._replace(form="text", about=f"{function}({IT}, {text!r})")
