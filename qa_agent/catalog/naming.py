"""Chooses the properties that name, show and date a label's nodes."""

from dataclasses import replace

from qa_agent.catalog.model import TIMES, ElementType, Property
from qa_agent.catalog.schema_words import ends_as, listed, suggests
from qa_agent.text import name_words


def with_naming(label: ElementType) -> ElementType:
    usual = [one for one in label.properties.values() if 2 * one.present >= label.count and _is_plain(one)]
    dates = sorted((one for one in usual if one.kind in (*TIMES, "year")), key=_date_rank)
    label = replace(label, date=dates[0].name if dates else "")
    if label.is_type:
        return label
    keys = sorted((one for one in usual if one.role == "key"), key=lambda one: (not _own(label, one), -one.present))
    naming = _two_names(usual) or _name(label, usual) or _identifier(usual, keys)
    label = replace(label, naming=naming, person=len(naming) > 1 or ends_as(label.name, "person"))
    show = list(naming)
    opaque = all(len(label.properties[name].shape) >= 30 and label.properties[name].role == "key" for name in naming)
    if len(naming) != 1 or not label.has_names:
        show += [one.name for one in keys[:1]]
    if opaque:
        telling = [*dates[:1], *(one for one in usual if one.role == "category"), *usual]
        show += [one.name for one in telling if one.role != "prose"]
    return replace(label, show=tuple(dict.fromkeys(show))[:3])


def _is_plain(one: Property) -> bool:
    return not (one.is_list or one.formula or one.kind == "vector" or one.name.startswith("qa_"))


def _date_rank(one: Property) -> tuple[bool, bool, int]:
    """A thing's own date comes before that of its record, and both before one that ends or changes it."""
    return suggests(one.name, "closing"), suggests(one.name, "recording"), -one.present


def _own(label: ElementType, one: Property) -> bool:
    """Whether the property speaks of the label itself (`id`, `orderId`), and not of another thing (`customerId`)."""
    return set(name_words(one.name)[:-1]) <= {*name_words(label.name), "full", "display", "screen"}


def _two_names(usual: list[Property]) -> tuple[str, ...]:
    texts = {" ".join(name_words(one.name)): one.name for one in usual if one.kind == "text"}
    first, last = ([texts[name] for name in listed(part) if name in texts] for part in ("first_name", "last_name"))
    return (first[0], last[0]) if first and last else ()


def _name(label: ElementType, usual: list[Property]) -> tuple[str, ...]:
    def rank(one: Property) -> tuple[bool, bool, int]:
        return not _own(label, one), 2 * one.distinct <= one.present, listed("name").index(name_words(one.name)[-1])

    names = [one for one in usual if ends_as(one.name, "name") and (_own(label, one) or one.unique)]
    if names:
        return (min(names, key=rank).name,)
    return tuple(one.name for one in usual if name_words(one.name) == name_words(label.name))[:1]


def _identifier(usual: list[Property], keys: list[Property]) -> tuple[str, ...]:
    texts = [one for one in usual if one.kind == "text" and not one.role and 2 * one.distinct > one.present]
    texts.sort(key=lambda one: (ends_as(one.name, "identifier"), -one.distinct))
    return tuple(one.name for one in (keys or texts)[:1])
