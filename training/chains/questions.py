"""What is asked of a noun phrase. Each kind of question fills the draft and returns its words."""

import re
from collections.abc import Callable
from dataclasses import replace

from training.chains import conditions, phrases
from training.chains.draft import Draft, Phrase, require
from training.chains.english import WORDS, either_number, finite, graded, inverted, plural, settle, with_article
from training.chains.phrases import bare, definite, described, slots
from training.chains.schema import Link, Property

COUNT_WORDS = {2: "two", 3: "three", 4: "four", 5: "five", 10: "ten"}


def small_number(draft: Draft) -> tuple[int, str]:
    number = draft.pick([2, 3, 3, 4, 5, 5, 10, 10, 20])
    return number, draft.pick([str(number), COUNT_WORDS.get(number, str(number))])


def _list_or_count(draft: Draft, phrase: Phrase) -> str:
    kind = draft.contrast(["list", "count", "list", "list"])
    draft.focus = phrase
    draft.form, draft.show = ("things", [phrase.step]) if kind == "list" else ("figure", [f"count({phrase.step})"])
    return kind


def _ask_about(draft: Draft, phrase: Phrase) -> str:
    kind = _list_or_count(draft, phrase)
    if kind == "list" and not phrase.is_plural:
        return draft.say("single", it=definite(phrase), wh="who" if phrase.label.is_person else "what")
    return draft.say(kind, who="who" if phrase.label.is_person else "", **slots(phrase))


def _ask_which(draft: Draft, head: Phrase, clause: str, who: str = "") -> str:
    """The head is the subject of the finite clause."""
    return draft.say(
        f"{_list_or_count(draft, head)} subject",
        clause=settle(clause, True),
        singular_clause=settle(clause, False),
        who=who,
        that="who" if head.label.is_person else "that",
        **slots(head),
    )


def ask_across(draft: Draft, inner: Phrase, text: str) -> str:
    """A question whose own verb is the last link. `text` is how the inner phrase is said."""
    link = phrases.onward(draft, inner)
    head = replace(phrases.things(draft, link.end, draft.follow(inner.step, link)), link=link)
    if draft.chance(0.15):
        head = phrases.narrowed(draft, head)
        require(not re.search(r"\b(that|who|which)\b", head.tail))
    is_plain = head.text.startswith("«") and not head.tail
    others = [other for other in draft.schema.links_from(link.start) if other is not link]
    detail = phrases.on_relationship(draft, head.step, link) if inner.name else ""

    def pronoun(verb: str) -> str:
        is_shared = any(verb in other.forward.all + other.backward.all for other in others)
        return "" if is_shared or not is_plain else "who" if head.label.is_person else "what"

    if not link.forward.all or draft.chance(0.75 if link.backward.all else 0.25):
        verb = phrases.verb_from_end(draft, link)
        said = "them" if text == "they" else text
        clause = finite(f"{verb} {said}{detail}", phrases.tense_of(draft, link, verb))
        return _ask_which(draft, head, clause, pronoun(verb) if verb in link.backward.all else "")
    verb = draft.word(link.forward)
    tense = phrases.tense_of(draft, link, verb)
    auxiliary, rest = inverted(verb, tense)
    stem, _, preposition = rest.rpartition(" ")
    can_front = preposition in WORDS["open prepositions"] and not detail and len(rest.split()) <= 2
    return draft.say(
        f"{_list_or_count(draft, head)} object",
        auxiliary=settle(auxiliary, inner.is_plural),
        subject=text,
        light_subject=text if inner.depth < 2 else "",
        rest=rest + detail,
        verb="" if detail else settle(finite(verb, tense), inner.is_plural),
        stem=stem,
        preposition=preposition if can_front else "",
        who=pronoun(verb),
        **slots(head),
    )


def columns(draft: Draft, phrase: Phrase, count: int) -> str:
    """Shows more properties, and returns their names."""
    nouns = []
    for _ in range(count):
        kinds = phrase.label.having("category", "number", "year", "date", "list", "name")
        item = draft.pick([item for item in draft.unused(phrase.step, kinds) if item not in phrase.label.naming])
        draft.show.append(item.on(phrase.step))
        nouns.append(draft.word(item.nouns))
    return " and ".join(filter(None, [", ".join(nouns[:-1]), nouns[-1]]))


def _ask_properties(draft: Draft, phrase: Phrase) -> str:
    draft.form, draft.focus = "columns", phrase
    draft.show = [phrase.step] if phrase.is_plural else []
    if phrase.link and not phrase.is_plural:
        phrase = replace(phrase, is_plural=True)
        draft.show = [phrase.step]
    subject, be = definite(phrase), "are" if phrase.is_plural else "is"
    if draft.chance(0.4):
        item = draft.pick(draft.unused(phrase.step, phrase.label.having("date", "year", "number")))
        draft.show.append(item.on(phrase.step))
        if item.kind == "number":
            adjective = draft.pick(item.entry.get("more", []))
            return draft.say("how adjective", adjective=adjective, be=be, subject=subject)
        verb = conditions.date_verb(draft, item)
        require(verb)
        auxiliary, rest = inverted(verb, "past")
        return draft.say("when", auxiliary=settle(auxiliary, phrase.is_plural), subject=subject, rest=rest)
    nouns = columns(draft, phrase, draft.pick([1, 1, 1, 2, 2, 3]))
    return draft.say("properties", properties=nouns, subject=subject, many=subject if phrase.is_plural else "")


def chained(draft: Draft, links: int) -> str:
    style = draft.weighted({"across": 10, "about": 5, "properties": 4, "yes or no": 1, "peers": 5 if links == 2 else 0})
    if style == "across":
        inner = phrases.chain(draft, links - 1)
        return ask_across(draft, inner, phrases.mention(draft, inner))
    if style == "peers":
        named = phrases.anchor(draft)
        require(" or " not in named.name)
        head, clause = phrases.peers(draft, named)
        noun = draft.pick(["", "other "]) + either_number(draft.word(head.label.nouns))
        who = draft.pick(["who", "who else"]) if head.label.is_person else ""
        return _ask_which(draft, replace(head, noun=noun, tail="", possessed=""), clause, who)
    if style == "yes or no":
        return _yes_or_no(draft, phrases.chain(draft, links - 1))
    phrase = phrases.chain(draft, links)
    return _ask_about(draft, phrase) if style == "about" else _ask_properties(draft, phrase)


def _yes_or_no(draft: Draft, inner: Phrase) -> str:
    link = phrases.onward(draft, inner)
    named = conditions.name(draft, draft.follow(inner.step, link), link.end, plainly=True)
    verb = phrases.verb_from_end(draft, link)
    auxiliary, rest = inverted(verb, phrases.tense_of(draft, link, verb))
    draft.show = [f"count({named.step}) > 0"]
    target = f"any of {definite(inner)}" if inner.is_plural else definite(inner)
    return draft.say("yes or no", auxiliary=settle(auxiliary, False), subject=named.name, rest=rest, object=target)


def filtered(draft: Draft) -> str:
    phrase = described(draft)
    condition = conditions.condition_on(draft, phrase.step, phrase.label)
    clause = finite(condition.predicate, condition.tense)
    if phrase.tail:
        kind = _list_or_count(draft, phrase)
        return draft.say(f"{kind} among", clause=settle(clause, True), group=definite(phrase))
    if draft.chance(0.4):
        second = conditions.condition_on(draft, phrase.step, phrase.label)
        clause += f" and {finite(second.predicate, second.tense)}"
    return _ask_which(draft, phrase, clause)


def linked(draft: Draft) -> str:
    phrase = described(draft, 1) if draft.chance(0.75) else replace(phrases.chain(draft, 1), is_plural=True)
    clause = phrases.branch(draft, phrase)
    if phrase.tail:
        kind = _list_or_count(draft, phrase)
        return draft.say(f"{kind} among", clause=settle(clause, True), group=definite(phrase))
    return _ask_which(draft, phrase, clause)


def listed(draft: Draft) -> str:
    phrase = described(draft)
    require(draft.where)
    kind = draft.weighted({"about": 5, "properties": 2, "exists": 1, "except": 1, "across": 4})
    if kind == "exists":
        draft.show = [f"count({phrase.step}) > 0"]
        return draft.say("exists", **slots(phrase))
    if kind == "except":
        require(len(phrase.label.naming) == 1)
        name = conditions.name(draft, phrase.step, phrase.label, plainly=True).name
        draft.add(draft.where.pop().expressions[0].replace(" == ", " != ", 1))
        return draft.say("except", question=_ask_about(draft, phrase), name=name)
    if kind == "across":
        require("has(" not in draft.notation())
        return ask_across(draft, phrase, phrases.mention(draft, phrase))
    return _ask_about(draft, phrase) if kind == "about" else _ask_properties(draft, phrase)


def aggregate(draft: Draft, phrase: Phrase, only_sums: bool = False) -> tuple[str, str]:
    """An aggregate of one of the phrase's numbers, and its words: "average price"."""
    item = draft.pick(draft.unused(phrase.step, phrase.label.having("number")))
    can_sum = item.entry.get("total") == "sum"
    require(can_sum or not only_sums)
    functions = (["sum", "avg", "sum"] if can_sum else ["avg"]) + ["avg", "max", "min", "median"]
    function = "sum" if only_sums else draft.contrast(functions)
    return f"{function}({item.on(phrase.step)})", draft.say(function, property=draft.word(item.nouns))


def _figure(draft: Draft, phrase: Phrase, only_sums: bool = False) -> tuple[str, str]:
    """A count or another aggregate of the phrase, and its words: "number of books"."""
    if not phrase.label.having("number") or draft.chance(0.4):
        return f"count({phrase.step})", draft.say("number of", **slots(phrase))
    expression, words = aggregate(draft, phrase, only_sums)
    return expression, draft.say("figure of", aggregate=words, **slots(phrase))


def _relationships(draft: Draft) -> Phrase:
    """Relationships that have a name, such as "downloads", perhaps those of one named thing."""
    link = draft.pick([link for link in draft.schema.links if link.relationship and link.relationship.nouns.all])
    assert link.relationship
    start = draft.start(link.start)
    phrase = phrases.things(draft, link.relationship, draft.follow(start, link) + "_")
    if draft.chance(0.4):
        phrase = phrases.narrowed(draft, phrase)
    if link.start is link.end or draft.chance(0.4):
        return phrase
    preposition = "by" if link.hops[0].way == ">" and link.start.is_person else "for"
    return replace(phrase, tail=f"{preposition} {conditions.name(draft, start, link.start).name} {phrase.tail}".strip())


def _measured(draft: Draft) -> Phrase:
    return _relationships(draft) if draft.chance(0.25) else described(draft)


def _main_date(draft: Draft, phrase: Phrase) -> Property:
    dates = [item for item in phrase.label.properties if item.kind == "date"]
    if len(dates) == 1 and not re.search("due|exp|end|last|until|eol|renew|dob|b[io]r", dates[0].key.lower()):
        return dates[0]
    return draft.pick([item for item in dates if item.is_main_date])


def _free_date(draft: Draft, phrase: Phrase) -> Property:
    return draft.pick(draft.unused(phrase.step, [_main_date(draft, phrase)]))


def _period_columns(draft: Draft, phrase: Phrase, item: Property) -> tuple[list[str], str]:
    unit, date = draft.contrast(["year", "month", "quarter", "month"]), item.on(phrase.step)
    limits = [condition for condition in draft.where if condition.property is item]
    is_one_year = any(limit.operator == "==" and len(limit.value) == 4 for limit in limits)
    require(is_one_year or not limits)
    require(not is_one_year or unit != "year")
    return [f"{unit}({date})"] if unit == "year" or is_one_year else [f"year({date})", f"{unit}({date})"], unit


def grouping(draft: Draft, phrase: Phrase) -> tuple[list[str], str]:
    """Columns to group the phrase's things by, and the noun for them."""
    kind = draft.weighted({"category": 4, "period": 3, "neighbour": 4})
    if kind == "category":
        item = draft.pick(draft.unused(phrase.step, phrase.label.having("category")))
        return [item.on(phrase.step)], draft.word(item.nouns)
    if kind == "period":
        return _period_columns(draft, phrase, _main_date(draft, phrase))
    link = phrases.onward(draft, phrase)
    require(len(link.hops) == 1 and not any(way.endswith(link.end.name) for way in draft.steps.values()))
    noun = draft.word(link.end.nouns if draft.schema.is_obvious(link) else link.roles)
    draft.group_step = draft.follow(phrase.step, link)
    return [draft.group_step], noun


def totalled(draft: Draft) -> str:
    phrase = _measured(draft)
    expression, words = _figure(draft, phrase)
    draft.form, draft.focus, draft.show = "figure", phrase, [expression]
    if not phrase.tail and draft.chance(0.4):
        words += " " + conditions.when(draft, phrase.step, _free_date(draft, phrase))[0]
    return draft.say("figure", figure=words)


def grouped(draft: Draft) -> str:
    phrase = _measured(draft)
    expression, words = _figure(draft, phrase)
    group, noun = grouping(draft, phrase)
    draft.form, draft.focus, draft.show = "groups", phrase, [*group, expression]
    counted = bare(phrase) if expression.startswith("count") else ""
    if expression.startswith(("count", "sum")) and draft.chance(0.2):
        draft.form, draft.show = "other", [*group, f"share({expression})"]
        return draft.say("share", figure=counted or words, group=noun)
    if len(group) == 1 and draft.chance(0.25):
        direction = draft.contrast(["highest", "lowest"])
        draft.form, draft.show, draft.top = "other", group, 1
        draft.order = "-" + expression if direction == "highest" else expression
        return draft.say("best group", group=noun, figure=words, most=draft.say(direction))
    return draft.say("grouped", figure=words, group=noun, counted=counted)


def ordering(draft: Draft, phrase: Phrase) -> dict[str, str]:
    """Orders by one of the phrase's properties, and returns slots for the ways to say so."""
    item = draft.pick(draft.unused(phrase.step, phrase.label.having("number", "date", "year")))
    is_high = draft.contrast([True, False])
    draft.order = ("-" if is_high else "") + item.on(phrase.step)
    side = "more" if is_high else "less"
    rival_words = [word for p in phrase.label.properties if p is not item for word in p.entry.get(side, [])]
    adjective = draft.pick([word for word in item.entry.get(side, []) if word not in rival_words] or [""])
    extreme = ("lowest", "highest") if item.kind == "number" else ("earliest", "latest")
    return {
        "superlative": graded(adjective, True) if adjective else "",
        "comparative": graded(adjective, False) if adjective else "",
        "extreme": draft.say(extreme[is_high]),
        "beyond": (("lower", "higher") if item.kind == "number" else ("earlier", "later"))[is_high],
        "direction": "descending" if is_high else "ascending",
        "property": draft.word(item.nouns),
    }


def ranked(draft: Draft) -> str:
    phrase = described(draft)
    words = ordering(draft, phrase) | slots(phrase)
    draft.form, draft.focus, draft.show = "things", phrase, [phrase.step]
    kind = draft.weighted({"best": 5, "top": 4, "sorted": 3, "best per group": 2})
    if kind == "top":
        draft.top, words["number"] = small_number(draft)
    elif kind != "sorted":
        draft.top = 1
    if kind == "best per group":
        group, words["group"] = grouping(draft, phrase)
        require(len(group) == 1)
        draft.form, draft.show, draft.per = "other", [*group, phrase.step], group[0]
    return draft.say(kind, **words)


def compared(draft: Draft) -> str:
    phrase = described(draft, 1)
    require(not phrase.tail)
    words = ordering(draft, phrase) | slots(phrase)
    operator, value = ">" if draft.order.startswith("-") else "<", draft.order.removeprefix("-")
    draft.order = ""
    if words["beyond"] in ("higher", "lower") and not draft.where and draft.chance(0.45):
        draft.add(f"{value} {operator} overall(avg({value}))")
        predicate = draft.say("beside average", side="above" if operator == ">" else "below", **words)
    else:
        named = conditions.name(draft, draft.start(phrase.label), phrase.label, plainly=True)
        draft.add(f"{value} {operator} {named.step}{value[1:]}")
        predicate = draft.say("beside named", name=named.name, a_beyond=with_article(words["beyond"]), **words)
    return _ask_which(draft, phrase, finite(predicate, "present"))


def _counted_link(draft: Draft, head: Phrase) -> tuple[Link, Phrase, str, str]:
    """A link from the head, the things at its end, and the verb that joins them, with its tense."""
    link = phrases.onward(draft, head)
    target = phrases.things(draft, link.end, draft.follow(head.step, link))
    if link.roles.all and draft.chance(0.5):
        return link, replace(target, noun=either_number(draft.word(link.roles))), "have", "present"
    if draft.chance(0.3):
        target = phrases.narrowed(draft, target)
    if draft.schema.is_obvious(link) and draft.chance(0.25):
        return link, target, "have", "present"
    verb = phrases.verb_from_end(draft, draft.schema.back(link))
    return link, target, verb, phrases.tense_of(draft, link, verb)


def by_count(draft: Draft) -> str:
    head = described(draft, 1)
    require(not head.tail)
    link, target, verb, tense = _counted_link(draft, head)
    count = f"count({target.step})"
    auxiliary, rest = inverted(verb, tense)
    words = slots(head) | {
        "targets": bare(target),
        "plain_targets": bare(target) if verb == "have" else "",
        "verb": settle(finite(verb, tense), True),
        "verbs": settle(finite(verb, tense), False),
        "auxiliary": settle(auxiliary, False),
        "rest": rest,
    }
    kind = draft.weighted({"most": 5, "top count": 3, "threshold": 5, "rank": 2, "average count": 2, "each count": 2})
    draft.show = [head.step]
    if kind == "threshold":
        operator, (number, said) = draft.contrast([">", ">=", ">", "<", "=="]), small_number(draft)
        clause = f"{finite(verb, tense)} {draft.say(f'count {operator}', number=said)} {bare(target)}"
        question = _ask_which(draft, head, clause)
        draft.add(f"{count if draft.form == 'things' else f'each({head.step}, {count})'} {operator} {number}")
        draft.form = "other"
        return question
    if kind in ("most", "top count"):
        is_high = draft.contrast([True, False, True])
        draft.order, words["most"] = ("-" + count, "most") if is_high else (count, draft.say("fewest"))
        draft.top, words["number"] = (1, "") if kind == "most" else small_number(draft)
        words["end"] = "top" if is_high else "bottom"
    elif kind == "average count":
        draft.show = [f"avg(each({head.step}, {count}))"]
    else:
        draft.show.append(f"rank({count})" if kind == "rank" else count)
    return draft.say(kind, **words)


def by_total(draft: Draft) -> str:
    """Things ranked by a sum or mean over their neighbours or their relationships."""
    head = phrases.things(draft, draft.pick(draft.schema.labels))
    link = phrases.onward(draft, head)
    target = phrases.things(draft, link.end, draft.follow(head.step, link))
    if link.relationship and link.relationship.having("number"):
        expression, words = aggregate(draft, Phrase(f"{target.step}_", link.relationship))
        others = [item for label in draft.schema.labels for item in label.properties]
        require(not any(noun in words for item in others for noun in item.nouns.all) and link.start is not link.end)
    else:
        require(draft.schema.is_obvious(link))
        expression, words = aggregate(draft, target)
        words += f" of {bare(target)}"
    require(expression.startswith(("sum", "avg")))
    kind = draft.weighted({"best group": 3, "top total": 3, "rank total": 1, "grouped": 2})
    draft.show, direction, number = [head.step], draft.contrast(["highest", "lowest"]), ""
    if kind in ("best group", "top total"):
        draft.order = "-" + expression if direction == "highest" else expression
        draft.top, number = (1, "") if kind == "best group" else small_number(draft)
    else:
        draft.show.append(expression if kind == "grouped" else f"rank({expression})")
    noun, end = settle(head.noun, False), "top" if direction == "highest" else "bottom"
    return draft.say(
        kind, group=noun, groups=plural(noun), figure=words, most=draft.say(direction), number=number, end=end
    )


def percentage(draft: Draft) -> str:
    phrase = described(draft)
    condition = conditions.condition_on(draft, phrase.step, phrase.label)
    draft.where.pop()
    draft.show = [f"percent({phrase.step}, {' and '.join(condition.expressions)})"]
    return draft.say("percent", clause=settle(finite(condition.predicate, condition.tense), True), **slots(phrase))


def over_time(draft: Draft) -> str:
    phrase = _measured(draft)
    require(phrase.depth < 2)
    item = _free_date(draft, phrase)
    kind = draft.contrast(["change", "growth", "running", "versus"])
    expression, words = _figure(draft, phrase, only_sums=kind == "running")
    if kind == "versus":
        periods = [conditions.period(draft, item) for _ in range(2)]
        (earlier_text, earlier), (later_text, later) = sorted(periods, key=lambda period: period[1])
        require(earlier != later and re.sub(r"\d", "", earlier) == re.sub(r"\d", "", later))
        require(not any(text.isalpha() for text in (earlier_text, later_text)) or earlier[:4] == later[:4])
        draft.show = [f"versus({expression}, {item.on(phrase.step)}, {earlier!r}, {later!r})"]
        return draft.say(kind, figure=words, earlier=earlier_text, later=later_text)
    during = conditions.when(draft, phrase.step, item, "==", only_years=True)[0] if draft.chance(0.5) else ""
    group, unit = _period_columns(draft, phrase, item)
    draft.show = [*group, f"{kind}({expression})"]
    question = draft.say(kind, figure=words, unit=unit)
    return draft.say("during", question=question, when=during) if during else question


Builder = Callable[[Draft], str]
KINDS: dict[Builder, int] = {
    lambda draft: chained(draft, 1): 7,
    lambda draft: chained(draft, 2): 24,
    lambda draft: chained(draft, 3): 17,
    lambda draft: chained(draft, 4): 4,
    filtered: 4,
    linked: 9,
    listed: 6,
    totalled: 4,
    grouped: 5,
    ranked: 6,
    compared: 2,
    by_count: 5,
    by_total: 2,
    percentage: 2,
    over_time: 3,
}
