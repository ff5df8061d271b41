"""Noun phrases, built outward from a named thing.

A condition stands next to its own noun, before any clause about another step, so that it can attach to nothing else.
"""

from dataclasses import replace

from training.chains import conditions
from training.chains.draft import Condition, Draft, Phrase, require
from training.chains.english import (
    either_number,
    finite,
    inverted,
    passive,
    plural,
    possessive,
    reduced,
    settle,
    with_article,
)
from training.chains.schema import Link, Owner, Words


def definite(phrase: Phrase) -> str:
    return phrase.name or settle(phrase.possessed or f"the {phrase.text}", phrase.is_plural)


def bare(phrase: Phrase) -> str:
    return settle(phrase.text, True)


def mention(draft: Draft, phrase: Phrase) -> str:
    """The phrase as a verb's subject or object."""
    has_article = (draft.chance(0.7) or phrase.ends_in_verb) and phrase.link
    return definite(phrase) if has_article or phrase.name or phrase.possessed or not phrase.is_plural else bare(phrase)


def tense_of(draft: Draft, link: Link, verb: str = "") -> str:
    if link.is_past and not verb.startswith(("be ", "have")):
        return draft.weighted({"past": 6, "perfect": 3, "present": 1})
    return draft.weighted({"past": 1, "perfect": 0, "present": 6})


def verb_from_end(draft: Draft, link: Link) -> str:
    """A verb, active or passive, for "END verb START"."""
    passives = Words(*([*filter(None, map(passive, verbs))] for verbs in (link.forward.everyday, link.forward.stored)))
    prefers_active = draft.chance(0.7 if len(link.backward.all) > len(passives.all) else 0.3)
    return draft.word(link.backward if link.backward.all and (prefers_active or not passives.all) else passives)


def relative(draft: Draft, label: Owner, predicate: str, tense: str) -> str:
    if draft.chance(0.5):
        return reduced(predicate, tense)
    return f"{_pronoun(draft, label)} {finite(predicate, tense)}"


def _pronoun(draft: Draft, label: Owner) -> str:
    return draft.pick(["who", "who", "that"] if label.is_person else ["that", "that", "which"])


def modifier(draft: Draft, label: Owner, condition: Condition) -> str:
    if condition.predicate.startswith("have ") and draft.chance(0.6):
        return reduced(condition.predicate, condition.tense)
    return relative(draft, label, condition.predicate, condition.tense)


def things(draft: Draft, label: Owner, step: str = "") -> Phrase:
    return Phrase(step or draft.start(label), label, either_number(draft.word(label.nouns)))


def narrowed(draft: Draft, phrase: Phrase) -> Phrase:
    """The phrase with one more condition on its step."""
    condition = conditions.condition_on(draft, phrase.step, phrase.label)
    if condition.adjective and draft.chance(0.75):
        return replace(phrase, noun=f"{condition.adjective} {phrase.noun}")
    if phrase.tail:
        return _extended(phrase, f"{_pronoun(draft, phrase.label)} {finite(condition.predicate, condition.tense)}")
    return _extended(phrase, modifier(draft, phrase.label, condition))


def _extended(phrase: Phrase, clause: str) -> Phrase:
    has_clause = phrase.tail.startswith(("that ", "who ", "which "))
    is_parallel = clause.split()[0] == phrase.tail.partition(" ")[0]
    joint = " and " if has_clause or is_parallel else " "
    return replace(phrase, tail=(phrase.tail + joint + clause).strip(), depth=max(phrase.depth, 1))


def anchor(draft: Draft) -> Phrase:
    """A named thing, or either of two."""
    label = draft.pick(draft.schema.labels)
    named = conditions.name(draft, draft.start(label), label)
    if named.depth == 0 and len(label.naming) == 1 and draft.chance(0.06):
        other = conditions.name(draft, named.step, label, plainly=True)
        second, first = draft.where.pop(), draft.where.pop()
        draft.add(f"{first.expressions[0]} or {second.expressions[0]}")
        return replace(named, name=draft.say("either", first=named.name, second=other.name))
    return named


def onward(draft: Draft, phrase: Phrase) -> Link:
    """A link from the phrase that does not cross the edge just walked in reverse."""
    links = draft.schema.links_from(phrase.label)
    if phrase.link:
        way_back = draft.schema.back(phrase.link).hops[0]
        links = [link for link in links if link.hops[0] != way_back]
    link = draft.pick(links)
    return draft.contrast([link, *draft.schema.rivals(link)] if not phrase.link else [link])


def on_relationship(draft: Draft, step: str, link: Link) -> str:
    """Sometimes a condition on the relationship that reached the step, as words to follow the clause."""
    owner = link.relationship
    if not owner or not owner.having("date", "number", "category") or draft.chance(0.6):
        return ""
    item = draft.pick(owner.having("date", "number", "category"))
    if item.kind == "date" and len(owner.having("date")) == 1 and item.key not in ("until", "expires", "due"):
        return " " + conditions.when(draft, f"{step}_", item)[0]
    condition = conditions.condition_on(draft, f"{step}_", owner)
    require(condition.predicate.startswith("have ") and condition.property)
    require(condition.property and not _is_shared_noun(condition.property.nouns, link))
    return " " + reduced(condition.predicate, condition.tense)


def _is_shared_noun(nouns: Words, link: Link) -> bool:
    return any(noun in item.nouns.all for item in link.start.properties + link.end.properties for noun in nouns.all)


def walk(draft: Draft, inner: Phrase, narrowing: float) -> Phrase:
    """The things one link further on. `narrowing` is the chance that they get a condition."""
    link = onward(draft, inner)
    head = replace(things(draft, link.end, draft.follow(inner.step, link)), link=link)
    text = mention(draft, inner)
    is_narrowed = draft.chance(narrowing)
    if is_narrowed:
        head = narrowed(draft, head)
    can_be_subject = link.backward.all or any(map(passive, link.forward.all))
    style = draft.weighted(
        {
            "subject": 10 if can_be_subject else 0,
            "object": {0: 9, 1: 3}.get(inner.depth, 0) if link.forward.all and not inner.ends_in_verb else 0,
            "role": 9 if link.roles.all and not is_narrowed else 0,
            "of": 3 if draft.schema.is_obvious(link) and not head.tail else 0,
            "none": 1,
        }
    )
    require(style != "none")
    if style in ("role", "of"):
        noun = either_number(draft.word(link.roles)) if style == "role" else head.noun
        head = replace(head, noun=noun, tail=f"of {text}", is_plural=inner.is_plural or draft.chance(0.7))
        if inner.depth == 0 and " or " not in text and draft.chance(0.55):
            return replace(head, possessed=f"{possessive(text)} {noun}")
        return replace(head, depth=inner.depth + 1, ends_in_verb=inner.ends_in_verb)
    detail = on_relationship(draft, head.step, link) if inner.name else ""
    if style == "subject":
        verb = verb_from_end(draft, link)
        tense = tense_of(draft, link, "" if verb.endswith(" by") else verb)
        clause = relative(draft, head.label, f"{verb} {text}", tense)
        if head.tail:
            clause = f"{_pronoun(draft, head.label)} {finite(f'{verb} {text}', tense)}"
    else:
        verb = draft.word(link.forward)
        pronoun = "that" if head.tail or inner.depth else draft.pick(["that", "", "", "which"])
        clause = f"{pronoun} {text} {settle(finite(verb, tense_of(draft, link, verb)), inner.is_plural)}".strip()
    ends_in_verb = style == "object" or inner.ends_in_verb
    return replace(_extended(head, clause + detail), depth=inner.depth + 1, ends_in_verb=ends_in_verb)


def peers(draft: Draft, named: Phrase) -> tuple[Phrase, str]:
    """Out along a link and back again: the phrase, and the verb phrase that says what they have in common."""
    link = onward(draft, named)
    require(len(link.hops) <= 2)
    home = draft.schema.back(link)
    require(home is not link)
    head = replace(things(draft, named.label, draft.follow(draft.follow(named.step, link), home)), link=home)
    middle = draft.word(link.end.nouns)
    shared = middle if draft.schema.is_obvious(link) else ""
    if link.roles.all and (not shared or draft.chance(0.5)):
        shared = draft.word(link.roles)
    verb = draft.word(link.forward) if link.forward.all else ""
    tense = tense_of(draft, link, verb)
    predicate = draft.say(
        "in common",
        name=definite(named),
        verb=verb,
        verbs=settle(finite(verb, tense), named.is_plural) if verb else "",
        middle=draft.pick([middle, plural(middle)]),
        middles=plural(middle),
        a_middle=with_article(middle),
        shared=shared,
        a_shared=with_article(shared) if shared else "",
    )
    if not verb or not predicate.startswith(verb):
        tense = "present"
    roles = [role for role in home.roles.all if " " not in role and role.endswith(("er", "or"))]
    if roles and link.start is not link.end and link.start.is_person and draft.chance(0.4):
        noun = draft.pick(["co-", "co-", "fellow "]) + either_number(draft.pick(roles))
        possessed = f"{possessive(definite(named))} {noun}" if draft.chance(0.6) else ""
        return replace(head, noun=noun, tail=f"of {definite(named)}", possessed=possessed), finite(predicate, tense)
    noun = draft.pick(["", "other "]) + head.noun
    return replace(head, noun=noun, tail=relative(draft, head.label, predicate, tense), depth=1), finite(
        predicate, tense
    )


def chain(draft: Draft, links: int, narrowing: float = 0.12) -> Phrase:
    """The things that many links from a named one."""
    phrase = anchor(draft)
    if links >= 2 and " or " not in phrase.name and draft.chance(0.3):
        phrase, links = peers(draft, phrase)[0], links - 2
    for _ in range(links):
        phrase = walk(draft, phrase, narrowing)
    return phrase


def _negated(draft: Draft, verb: str, tense: str) -> str:
    auxiliary, rest = inverted(verb, tense)
    if tense != "present" and draft.chance(0.5):
        return f"never {finite(verb, tense)}" if auxiliary == "did" else f"{auxiliary} never {rest}"
    return auxiliary + draft.pick([" not ", "n't "]) + rest


def branch(draft: Draft, head: Phrase) -> str:
    """A finite verb phrase on what the head is, or is not, linked to."""
    link = onward(draft, head)
    verb = verb_from_end(draft, draft.schema.back(link))
    tense = tense_of(draft, link, verb)

    def follow() -> tuple[str, str]:
        known = len(draft.steps)
        last = draft.follow(head.step, link)
        return list(draft.steps)[known], last

    first, last = follow()
    kind = draft.weighted({"named": 3, "described": 5, "any": 4, "both": 3, "but not": 2, "further": 2})
    if kind in ("both", "but not"):
        one = conditions.name(draft, last, link.end, plainly=True).name
        other_first, other_last = follow()
        other = conditions.name(draft, other_last, link.end, plainly=True).name
        kind = draft.contrast(["both", "but not", "both", "neither"])
        if kind == "neither":
            draft.add(f"not has({first})")
        if kind != "both":
            draft.add(f"not has({other_first})")
        return f"{finite(verb, tense)} {draft.say(kind, first=one, second=other)}"

    target = replace(things(draft, link.end, last), link=link)
    if kind == "named":
        target = conditions.name(draft, last, link.end)
    elif kind == "described":
        target = narrowed(draft, target)
    elif kind == "further":
        second = onward(draft, target)
        named = conditions.name(draft, draft.follow(last, second), second.end)
        second_verb = verb_from_end(draft, draft.schema.back(second))
        clause = relative(draft, link.end, f"{second_verb} {named.name}", tense_of(draft, second, second_verb))
        target = _extended(target, clause)
    a_target = with_article(settle(target.text, False))
    if not draft.contrast([True, False]):
        if kind == "any":
            draft.add(f"has({first})")
        return f"{finite(verb, tense)} {target.name or draft.say('some', things=bare(target), a_thing=a_target)}"
    draft.add(f"not has({first})")
    if target.name:
        return f"{_negated(draft, verb, tense)} {target.name}"
    lacked = plural(draft.word(link.roles)) if link.roles.all and kind == "any" else ""
    return draft.say(
        "none",
        negated=_negated(draft, verb, tense),
        verb=finite(verb, tense),
        things=bare(target),
        a_thing=a_target,
        lacked=lacked or (bare(target) if draft.schema.is_obvious(link) else ""),
        have=finite("have", "present"),
    )


def described(draft: Draft, most: int = 2) -> Phrase:
    """Plural things of any sort: all of a label, some by their properties, or some by their links."""
    kind = draft.weighted({"all": 3, "narrowed": 4, "chain": 5, "branch": 1} if most > 1 else {"all": 3, "narrowed": 1})
    if kind == "chain":
        return replace(chain(draft, draft.pick([1, 1, 2]), 0.25), is_plural=True)
    phrase = things(draft, draft.pick(draft.schema.labels))
    if kind == "branch":
        return _extended(phrase, _with_pronoun(draft, phrase, branch(draft, phrase)))
    for _ in range(draft.pick([1, 1, most]) if kind == "narrowed" else 0):
        phrase = narrowed(draft, phrase)
    return phrase


def _with_pronoun(draft: Draft, phrase: Phrase, clause: str) -> str:
    lacking = finite("have no ", "present")
    if clause.startswith(lacking):
        return draft.pick(["with no ", "without ", "without any "]) + clause.removeprefix(lacking)
    return f"{_pronoun(draft, phrase.label)} {clause}"


def slots(phrase: Phrase) -> dict[str, str]:
    """The wordings of a plural phrase, for frames."""
    is_whole_label = not phrase.tail and not phrase.link
    return {
        "things": bare(phrase),
        "the_things": bare(phrase) if is_whole_label else definite(replace(phrase, is_plural=True)),
        "thing": settle(phrase.text, False),
        "simple": "" if phrase.tail else bare(phrase),
    }
