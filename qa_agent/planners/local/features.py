"""A question, and the choices that make a Plan of it, as arrays for the networks."""

from dataclasses import dataclass

import numpy as np

from qa_agent.linking.english import is_common
from qa_agent.planners.local import literals
from qa_agent.planners.local.derivation import Choice, Derivation
from qa_agent.planners.local.grammar import FIRST_ITEM, ROW, STEPS, Decision
from qa_agent.planners.local.items import Item, Kind
from qa_agent.planners.local.matching import Channel
from qa_agent.planners.local.question import Question

# The weights depend on the order of these.
TRAITS = """
    person has_names narrower taught along against mutual loop has_properties text integer float year date datetime
    boolean time duration key category prose sum avg list naming main_date formula copies of_link guess has_rivals exact
    whole single two_names pointed number period run yearless clock percent money day month earlier column condition
    order descending cut aggregate negated above below was_shown was_tested
""".split()  # noqa: SIM905
_TRAIT_COLUMNS = {trait: len(Kind) + column for column, trait in enumerate(TRAITS)}
RELATIONS = 16
UNPLACED = 200  # the position of an item that stands for no particular words
LONGEST_PLAN = 64  # choices


@dataclass
class Features:
    """Word pieces and items, which the encoder reads as one sequence. The last item is a blank."""

    pieces: np.ndarray
    piece_traits: np.ndarray
    phrases: list[tuple[str, str, str]]  # for each item: its name, its phrase nearest to the question, its context
    item_traits: np.ndarray
    positions: np.ndarray
    fits: np.ndarray  # (piece, item, channel)
    relations: np.ndarray  # (item, item), a bit for each relation
    pending: np.ndarray  # the items that a Plan would be expected to use, and how strongly


def features(question: Question) -> Features:
    items, words = question.items, np.array(question.word_of_piece)
    # Punctuation has the word -1, which is the row of zeros added here.
    fits = np.pad(question.fits, ((0, 1), (0, 1), (0, 0)))
    word_traits = [
        [1, token.capital, token.quoted, token.is_function, is_common(token.word), token.word.isdigit()]
        for token in question.linked.tokens
    ]
    kinds = np.array([*(item.kind for item in items), -1])
    best_fits = [fits[:, np.isin(kinds, group)].max(1, initial=0) for group in _GROUPS]
    piece_traits = np.concatenate([np.array([*word_traits, [0] * 6], np.float32), *best_fits], axis=1)

    item_traits = np.zeros((len(items) + 1, len(Kind) + len(TRAITS) + 3), np.float32)
    positions = np.full(len(items) + 1, UNPLACED)
    for number, item in enumerate(items):
        item_traits[number, [item.kind, *(_TRAIT_COLUMNS[name] for name in item.traits if name in _TRAIT_COLUMNS)]] = 1
        start, end = item.span
        if end:
            stands_out = np.mean([token.capital or token.quoted for token in question.linked.tokens[start:end]])
            item_traits[number, -3:] = item.score, min(end - start, 4) / 4, stands_out
            positions[number] = np.argmax(words >= start)
    phrases = [
        (item.name, nearest, item.context) for item, nearest in zip(items, question.nearest_phrases, strict=True)
    ]
    pending = [1 if "condition" in item.traits else item.score * ("guess" not in item.traits) for item in items]
    return Features(
        np.array(question.pieces),
        piece_traits[words],
        [*phrases, ("", "", "")],
        item_traits,
        positions,
        fits[words],
        np.pad(_relations(question), (0, 1)),
        np.array([*pending, 0], np.float32),
    )


_GROUPS = ([Kind.LABEL], [Kind.EDGE], [Kind.PROPERTY], [Kind.MENTION, Kind.LITERAL])


def _relations(question: Question) -> np.ndarray:
    items, catalog = question.items, question.catalog
    owners = list(dict.fromkeys(item.owner for item in items if item.owner))
    index = {owner: number for number, owner in enumerate(owners)}
    # The last row and column are for items that have no owner, source or target.
    overlap = np.zeros((len(owners) + 1, len(owners) + 1), bool)
    for name, number in index.items():
        overlap[number, [index[other] for other in (name, *catalog.owners[name].overlaps) if other in index]] = True
    owner = np.array([index.get(item.owner, -1) for item in items])
    source = np.array([index.get(item.hop.source, -1) if item.hop else -1 for item in items])
    target = np.array([index.get(item.hop.target, -1) if item.hop else -1 for item in items])
    joined = np.zeros_like(overlap)
    for ends in ((source, target), (source, owner), (owner, source)):
        joined[ends[0][source >= 0], ends[1][source >= 0]] = True

    def same(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return overlap[left[:, None], right]

    names = np.array([hash(item.property.name) if item.property else number for number, item in enumerate(items)])
    starts, ends_at = np.array([item.span for item in items]).T
    part_of, in_range = np.zeros((2, len(items), len(items)), bool)
    for clause, parts in question.parts.items():
        part_of[clause, list(parts)] = True
    for number, item in enumerate(items):
        if item.literal:
            in_range[number] = [_in_range(item, other) for other in items]
    relations = [
        np.eye(len(items), dtype=bool),
        same(owner, owner),
        names[:, None] == names,
        same(source, owner),
        same(owner, source),
        same(target, owner),
        same(owner, target),
        same(target, source),
        same(source, target),
        same(source, source),
        same(target, target),
        joined[owner[:, None], owner],
        (starts[:, None] < ends_at) & (starts < ends_at[:, None]),
        (ends_at[:, None] > 0) & (ends_at[:, None] <= starts),
        part_of | part_of.T,
        in_range | in_range.T,
    ]
    return np.tensordot(1 << np.arange(RELATIONS), np.array(relations), 1).astype(np.int32)


def _in_range(item: Item, other: Item) -> bool:
    assert item.literal is not None
    if other.kind != Kind.PROPERTY:
        return False
    number = item.literal.number
    return literals.in_range(item.literal.period, other) or (number is not None and literals.in_range(number, other))


def step_input(decision: Decision, last: Choice | None) -> list[int]:
    """What the decoder is told at a decision: the rows last chosen, the subject's row, and the kind of decision."""
    rows = last.option[1:] if last else (ROW["start"], 0, 0)
    return [*rows, decision.subject, STEPS.index(decision.step)]


def decoder_inputs(derivation: Derivation, items: int) -> tuple[np.ndarray, np.ndarray]:
    """For each choice of a whole derivation: its `step_input`, and which items were used before it."""
    choices = derivation.choices
    inputs = [step_input(choice.decision, last) for choice, last in zip(choices, [None, *choices], strict=False)]
    used = np.zeros((len(choices), items), np.float32)
    for time, (decision, _) in enumerate(choices):
        used[time, list(decision.used)] = 1
    return np.array(inputs), used


@dataclass
class Account:
    """A Plan as the verifier reads it: one part for each choice, and for each clause that a follow-up dropped."""

    items: np.ndarray  # the item that each part stands for, or the blank
    keywords: np.ndarray  # (part, 3)
    steps: np.ndarray
    quoted: list[tuple[int, int]]  # a part, and the word piece that it points at


def account(derivation: Derivation) -> Account:
    items = derivation.grammar.items
    blank, first_piece = len(items), FIRST_ITEM + len(items)
    parts: list[list[int]] = []
    quoted = []
    for decision, option in derivation.choices[:LONGEST_PLAN]:
        is_item = FIRST_ITEM <= option.row < first_piece
        if option.row >= first_piece:
            quoted.append((len(parts), option.row - first_piece))
        keyword = option.row if option.row < FIRST_ITEM else 0
        item = option.row - FIRST_ITEM if is_item else blank
        parts.append([item, keyword, option.mark, option.second_mark, STEPS.index(decision.step)])
    if derivation.keys[0] == "edit":
        dropped = [at for at, item in enumerate(items) if item.kind == Kind.CLAUSE and at not in derivation.used]
        parts += [[at, ROW["dropped"], 0, 0, 0] for at in dropped]
    table = np.array(parts[:LONGEST_PLAN])
    return Account(table[:, 0], table[:, 1:4], table[:, 4], quoted)


def of_account(whole: Features, parts: Account) -> Features:
    """The question's features, with the parts of one Plan in place of all its items."""
    chosen = parts.items
    fits = whole.fits[:, chosen]
    for part, piece in parts.quoted:
        fits[piece, part, Channel.IN_SPAN] = 1
    return Features(
        whole.pieces,
        whole.piece_traits,
        [whole.phrases[item] for item in chosen],
        whole.item_traits[chosen],
        whole.positions[chosen],
        fits,
        whole.relations[chosen[:, None], chosen],
        whole.pending[chosen],
    )
