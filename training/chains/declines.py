"""Questions that are one small change away from an answerable one."""

import re

from training.chains import conditions, phrases, questions
from training.chains.draft import Draft, require
from training.chains.english import finite, inverted, plural, settle
from training.chains.schema import Schema


def unsupported(draft: Draft) -> str:
    """A question that needs something no Plan can express."""
    head = phrases.things(draft, draft.pick(draft.schema.labels))
    if draft.chance(0.4):
        number = draft.pick(head.label.having("number"))
        words = questions.ordering(draft, head) | phrases.slots(head)
        other = draft.word(number.nouns) if not draft.order.endswith(number.on(head.step)) else ""
        name = conditions.name(draft, head.step, head.label, plainly=True).name
        require(words["beyond"] in ("higher", "lower"))
        return draft.say("unsupported figure", other=other, name=name, **words)
    link = phrases.onward(draft, head)
    verb = phrases.verb_from_end(draft, draft.schema.back(link))
    tense = phrases.tense_of(draft, link, verb)
    auxiliary, rest = inverted(verb, tense)
    target = draft.word(link.end.nouns)
    question = draft.say(
        "unsupported link",
        verb=settle(finite(verb, tense), True),
        infinitive=verb,
        auxiliary=settle(auxiliary, False),
        rest=rest,
        name=conditions.name(draft, "x", head.label, plainly=True).name,
        target=target,
        targets=plural(target),
        target_name=conditions.name(draft, "y", link.end, plainly=True).name,
        **phrases.slots(head),
    )
    require("recommend" not in question or "recommend" not in draft.schema.text)
    return question


def foreign(draft: Draft, stranger: Schema) -> str:
    """A good question with one thing in it from another graph."""
    label = draft.pick(stranger.labels)
    phrase = phrases.chain(draft, draft.pick([1, 1, 2]))
    kind = draft.pick(["adjective", "phrase", "property"])
    if kind == "adjective":
        word = draft.pick([word for words in label.filters.values() for word in words if " " not in word])
        extra = word
    else:
        item = draft.pick(label.having("category") if kind == "phrase" else label.having("category", "number"))
        word = draft.pick(item.nouns.everyday)
        extra = f"{word} {draft.pick(item.values)}" if kind == "phrase" else word
    stems = [part[:4] for part in re.findall("[a-z]+", extra.lower())]
    require(len(word) > 4 and not any(stem in draft.schema.text for stem in stems))
    noun = settle(phrase.noun, True)
    return draft.say(f"foreign {kind}", extra=extra, noun=noun, tail=settle(phrase.tail, True), **phrases.slots(phrase))
