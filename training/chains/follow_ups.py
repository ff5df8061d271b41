"""Follow-ups. Each edits the draft of the line above, and returns its words."""

import calendar
import re
from dataclasses import replace

from training.chains import conditions, phrases, questions
from training.chains.draft import Condition, Draft, Phrase, require
from training.chains.english import finite, graded, inverted, plural, settle


def _focus(draft: Draft, *forms: str) -> Phrase:
    require(draft.form in forms)
    assert draft.focus
    return draft.focus


def _only(candidates: list[Condition]) -> Condition:
    """A follow-up that could change either of two conditions would be ambiguous."""
    require(len(candidates) == 1)
    return candidates[0]


def _on_kind(draft: Draft, *kinds: str) -> Condition:
    return _only([c for c in draft.where if c.property and c.property.kind in kinds and c.operator])


def swap_name(draft: Draft) -> str:
    label = draft.pick([condition.named for condition in draft.where if condition.named])
    old = _only([condition for condition in draft.where if condition.named is label])
    name = conditions.name(draft, old.step, label, plainly=True).name
    draft.where[draft.where.index(old)] = draft.where.pop()
    return draft.say("swap", new=name, name=name)


def swap_number(draft: Draft) -> str:
    old = _on_kind(draft, "number")
    assert old.property
    words, _, new = conditions.bound(draft, old.step, old.property, old.operator if draft.chance(0.6) else "")
    draft.where[draft.where.index(old)] = draft.where.pop()
    is_same_test = new.operator == old.operator != "between"
    return draft.say("swap", new=new.value if is_same_test and draft.chance(0.5) else words)


def swap_category(draft: Draft) -> str:
    old = _on_kind(draft, "category")
    assert old.property
    require(old.operator == "==")
    old.value = draft.pick(old.property.values)
    old.expressions = [f"{old.property.on(old.step)} == {old.value!r}"]
    return draft.say("swap", new=conditions.category_word(draft, old.property, old.value))


def swap_period(draft: Draft) -> str:
    old = _on_kind(draft, "date", "year")
    assert old.property
    require(not re.search(r"(month|quarter)\(", draft.notation()) or len(old.value) == 4 and old.operator == "==")
    if old.operator != "==" or not re.fullmatch(r"\d{4}(-\d\d)?", old.value):
        words = conditions.when(draft, old.step, old.property)[0]
        require(not words.split()[-1].isalpha())  # a month alone would take its year from the line above
        draft.where[draft.where.index(old)] = draft.where.pop()
        return draft.say("swap", new=words)
    year, shift = int(old.value[:4]), draft.pick([-1, -1, 1])
    side = "before" if shift < 0 else "after"
    if len(old.value) == 4:
        other = year + draft.pick([-3, -2, -1, 1])
        choices = [(draft.say(side, unit="year"), year + shift), (str(other), other)]
        if year > 2020:
            choices += [("last year", 2025), ("this year", 2026)]
        words, year = draft.pick(choices)
        old.value = str(year)
    elif draft.chance(0.5):
        year, month = divmod(year * 12 + int(old.value[5:]) - 1 + shift, 12)
        words, old.value = draft.say(side, unit="month"), f"{year}-{month + 1:02}"
    else:
        month = draft.pick(range(1, 13))
        words, old.value = calendar.month_name[month], f"{year}-{month:02}"
    require(old.value <= "2026-06")
    literal = old.value if old.property.kind == "year" else repr(old.value)
    old.expressions = [f"{old.property.on(old.step)} == {literal}"]
    return draft.say("swap", new=words)


def add_condition(draft: Draft) -> str:
    focus = _focus(draft, "things", "columns", "figure", "groups")
    require(not draft.top)
    if draft.form == "things" and draft.chance(0.35):
        clause = settle(phrases.branch(draft, focus), True)
        return draft.say("narrow", clause=clause, listed=clause)
    condition = conditions.condition_on(draft, focus.step, focus.label)
    clause = settle(finite(condition.predicate, condition.tense), True)
    return draft.say(
        "narrow",
        clause=clause,
        listed=clause if draft.form == "things" else "",
        adjective=condition.adjective,
        modifier=settle(phrases.modifier(draft, focus.label, condition), True),
    )


def drop_condition(draft: Draft) -> str:
    focus = _focus(draft, "things", "columns", "figure", "groups")
    old = draft.pick([c for c in draft.where if c.step == focus.step and c.property])
    assert old.property
    require(not re.search(r"(month|quarter)\(", draft.notation()))
    draft.where.remove(old)
    return draft.say("drop", property=draft.word(old.property.nouns))


def group(draft: Draft) -> str:
    focus = _focus(draft, "figure", "groups")
    construct = "regroup" if draft.form == "groups" else "group"
    if draft.group_step:
        del draft.steps[draft.group_step]
        draft.group_step = ""
    columns, noun = questions.grouping(draft, focus)
    draft.form, draft.show = "groups", [*columns, draft.show[-1]]
    return draft.say(construct, group=noun)


def _plain_results(draft: Draft) -> Phrase:
    require(not draft.order)
    return replace(_focus(draft, "things"), name="", depth=0)


def walk_on(draft: Draft) -> str:
    focus = _plain_results(draft)
    require(len(draft.steps) <= 4)
    noun = plural(draft.word(focus.label.nouns))
    text = draft.pick(["they", "they", "those", "these", f"those {noun}", f"these {noun}"])
    if not focus.is_plural and not focus.label.is_person:
        return questions.ask_across(draft, focus, "it")
    return questions.ask_across(draft, replace(focus, is_plural=True), text)


def count(draft: Draft) -> str:
    draft.show, draft.form = [f"count({_plain_results(draft).step})"], "figure"
    return draft.say("count them")


def list_them(draft: Draft) -> str:
    focus = _focus(draft, "figure")
    require(draft.show == [f"count({focus.step})"] and focus.step in draft.steps)
    draft.show, draft.form = [focus.step], "things"
    return draft.say("list them")


def total(draft: Draft) -> str:
    expression, words = questions.aggregate(draft, _plain_results(draft))
    draft.show, draft.form = [expression], "figure"
    return draft.say("total them", aggregate=words)


def swap_figure(draft: Draft) -> str:
    focus = _focus(draft, "figure", "groups")
    draft.show[-1], words = questions.aggregate(draft, focus)
    return draft.say("swap", new=f"the {words}")


def sort(draft: Draft) -> str:
    words = questions.ordering(draft, _plain_results(draft))
    if draft.chance(0.5):
        return draft.say("sort them", **words)
    draft.top = 1
    return draft.say("best of them", **words)


def cut(draft: Draft) -> str:
    require(draft.order and not draft.per)
    is_descending = draft.order.startswith("-")
    draft.top, number = questions.small_number(draft)
    return draft.say("cut", number=number, top="top" if is_descending else "")


def flip(draft: Draft) -> str:
    require(draft.order)
    was_descending = draft.order.startswith("-")
    key = draft.order.removeprefix("-")
    draft.order = key if was_descending else f"-{key}"
    if not draft.top:
        return draft.say("reverse")
    if key.startswith("count"):
        return draft.say("swap", new="the " + (draft.say("fewest") if was_descending else "most"))
    focus = _focus(draft, "things")
    item = draft.pick([item for item in focus.label.properties if item.on(focus.step) == key])
    adjective = draft.pick(item.entry.get("less" if was_descending else "more", []))
    return draft.say("swap", new=f"the {graded(adjective, True)}")


def add_column(draft: Draft) -> str:
    focus = _focus(draft, "things", "columns")
    construct = "add column" if draft.form == "columns" or draft.chance(0.5) else "their column"
    draft.form = "columns"
    if construct == "their column" and draft.chance(0.5):
        item = draft.pick(draft.unused(focus.step, focus.label.having("date", "year")))
        verb = conditions.date_verb(draft, item)
        require(verb)
        draft.show.append(item.on(focus.step))
        auxiliary, rest = inverted(verb, "past")
        return draft.say("when", auxiliary=settle(auxiliary, True), subject="they", rest=rest)
    return draft.say(construct, properties=questions.columns(draft, focus, draft.pick([1, 1, 2])))


def swap_column(draft: Draft) -> str:
    focus = _focus(draft, "columns")
    require(len(draft.show) == 2 and draft.show[0] == focus.step)
    noun = questions.columns(draft, focus, 1)
    del draft.show[1]
    return draft.say("correct", new=noun)


def correct_link(draft: Draft) -> str:
    focus = _focus(draft, "things", "figure")
    link = focus.link
    require(link and len(link.hops) == 1 and len(draft.steps) == 2 and f"{focus.step}_" not in draft.notation())
    assert link
    rival = draft.pick([rival for rival in draft.schema.rivals(link) if len(rival.hops) == 1])
    hop, origin = rival.hops[0], draft.steps[focus.step][0]
    require(hop.type != link.hops[0].type and (link.start is not link.end or rival.roles.all))
    draft.steps[focus.step] = hop.way.join([origin, hop.type, hop.label])
    draft.focus = replace(focus, link=rival)
    if rival.roles.all and (link.start is link.end or draft.chance(0.5)):
        return draft.say("correct", new=f"the {plural(draft.word(rival.roles))}")
    verb = draft.word(rival.forward if hop.way == ">" else rival.backward)
    said = verb[3:] if verb.startswith("be ") else settle(finite(verb, "past" if rival.is_past else "present"), True)
    return draft.say("correct", new=said)


KINDS: dict[questions.Builder, int] = {
    swap_name: 4,
    swap_number: 8,
    swap_category: 5,
    swap_period: 16,
    add_condition: 4,
    drop_condition: 4,
    group: 8,
    walk_on: 7,
    count: 2,
    list_them: 2,
    total: 2,
    swap_figure: 2,
    sort: 3,
    cut: 8,
    flip: 10,
    add_column: 2,
    swap_column: 8,
    correct_link: 12,
}
