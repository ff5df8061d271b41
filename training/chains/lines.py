"""Mixes questions, minimal pairs, follow-ups and declines into the lines of one graph."""

import copy
import random
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from training.chains import declines, follow_ups, questions
from training.chains.draft import DeadEnd, Draft
from training.chains.schema import Schema

DECLINE_CHANCE = 0.1
PAIR_CHANCE = 0.3
FOLLOW_UP_CHANCE = 0.26
ATTEMPTS = 30  # at one kind of question, which the graph may not allow at all
MOST_WORDS = 30
MOST_STEPS = 6
PAIR_LIKENESS = 0.6


def generate(schema: Schema, corpus: list[Schema], count: int) -> list[str]:
    """`count` lines, or fewer for a graph too small to give so many."""
    rng = random.Random(schema.name)
    lines: list[str] = []
    seen: set[str] = set()
    for _ in range(count * ATTEMPTS):
        if len(lines) >= count:
            break
        batch = _decline(schema, corpus, rng) if rng.random() < DECLINE_CHANCE else list(_conversation(schema, rng))
        if batch and batch[0][0] not in seen:
            seen.update(question for question, _ in batch)
            style = rng.random()
            lines += [f"{_typed(question, style)} || {notation}" for question, notation in batch]
    return lines[:count]


def _typed(question: str, style: float) -> str:
    """As people type: with or without a capital letter and a question mark."""
    marker, text = ("+ ", question[2:]) if question.startswith("+ ") else ("", question)
    text = text.replace("?,", ",").replace(" ,", ",").replace(" ?", "?")
    if style < 0.5:
        text = text[0].upper() + text[1:]
    return marker + (text.rstrip("?") if 0.4 < style < 0.85 else text)


def _decline(schema: Schema, corpus: list[Schema], rng: random.Random) -> list[tuple[str, str]]:
    is_foreign = rng.random() < 0.45
    for _ in range(ATTEMPTS):
        draft = Draft(schema, rng.random())
        with suppress(DeadEnd):
            question = declines.foreign(draft, rng.choice(corpus)) if is_foreign else declines.unsupported(draft)
            return [(question, "DECLINE")]
    return []


def _attempt(build: questions.Builder, draft: Draft) -> str:
    """Empty if the draft came to nothing."""
    with suppress(DeadEnd):
        question = build(draft)
        if len(question.split()) <= MOST_WORDS and len(draft.steps) <= MOST_STEPS:
            return question
    return ""


def _conversation(schema: Schema, rng: random.Random) -> Iterator[tuple[str, str]]:
    build = rng.choices(list(questions.KINDS), list(questions.KINDS.values()))[0]
    for _ in range(ATTEMPTS):
        draft = Draft(schema, rng.random())
        if question := _attempt(build, draft):
            break
    else:
        return
    yield question, draft.notation()

    if rng.random() < PAIR_CHANCE:
        for flipped in rng.sample(range(draft.contrasts), draft.contrasts):
            twin = Draft(schema, draft.seed, flipped)
            other = _attempt(build, twin)
            is_close = SequenceMatcher(None, question.split(), other.split()).ratio() >= PAIR_LIKENESS
            if is_close and other != question and twin.notation() != draft.notation():
                draft = twin
                yield other, draft.notation()
                break

    while rng.random() < FOLLOW_UP_CHANCE:
        for edit in rng.choices(list(follow_ups.KINDS), list(follow_ups.KINDS.values()), k=ATTEMPTS):
            edited = copy.copy(draft)
            edited.steps, edited.show = dict(draft.steps), list(draft.show)
            edited.where = [copy.copy(condition) for condition in draft.where]
            question = _attempt(edit, edited)
            if question and edited.notation() != draft.notation():
                draft = edited
                yield f"+ {question}", draft.notation()
                break
