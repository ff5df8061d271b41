"""Chooses the properties that name, show and date a label's nodes."""

from dataclasses import replace

from qa_agent.catalog.model import TIMES, ElementType, Property
from qa_agent.catalog.schema_words import ends_as, listed, suggests
from qa_agent.morphology import singular
from qa_agent.text import name_words

MOST_SHOWN = 3
_OPAQUE_KEY = 30  # A key this long, such as a UUID, tells a reader nothing.


def with_naming(label: ElementType) -> ElementType:
    common = [prop for prop in label.properties.values() if 2 * prop.present >= label.count and _is_data(prop)]
    usual = [prop for prop in common if not prop.is_list]
    dates = sorted((prop for prop in usual if prop.kind in (*TIMES, "year")), key=_date_rank)
    label = replace(label, date=dates[0].name if dates else "")
    if label.is_type:
        return label

    keys = [prop for prop in usual if prop.role == "key"]
    keys.sort(key=lambda prop: (suggests(prop.name, "contact"), not _is_own(label, prop), -prop.present))
    text_lists = [prop for prop in common if prop.is_list and prop.kind == "text" and prop.role != "category"]
    naming = _two_names(label, usual) or _name(label, usual) or _name(label, text_lists) or _identifier(usual, keys)
    naming = naming or tuple(prop.name for prop in text_lists if ends_as(singular(prop.name), "name"))[:1]
    label = replace(label, naming=naming, person=len(naming) > 1 or ends_as(label.name, "person"))

    show = list(naming)
    if keys and (len(naming) != 1 or not label.has_names):
        show.append(keys[0].name)
    if naming and all(label.properties[name].kind == "integer" for name in show):
        show += _telling_text(label, usual)
    if all(_is_opaque(label.properties[name]) for name in naming):
        categories = [prop for prop in usual if prop.role == "category"]
        show += [prop.name for prop in (*dates[:1], *categories, *usual) if prop.role != "prose"]
    return replace(label, show=tuple(dict.fromkeys(show))[:MOST_SHOWN])


def _telling_text(label: ElementType, usual: list[Property]) -> list[str]:
    """A serial number tells a reader little, so a text of its own that differs from node to node goes beside it."""
    texts = [prop for prop in usual if prop.kind == "text" and prop.role in ("", "key") and _tells_apart(prop)]
    own = [prop for prop in texts if _is_prefixed(label, prop) and not _is_opaque(prop)]
    return [prop.name for prop in own if not suggests(prop.name, "contact")][:1]


def _is_prefixed(label: ElementType, prop: Property) -> bool:
    """Whether its name opens as the label's key does, like `apt_number` beside `apt_id`."""
    return name_words(prop.name)[:-1] == name_words(label.naming[0])[:-1]


def _is_data(prop: Property) -> bool:
    return not (prop.formula or prop.kind == "vector" or prop.name.startswith("qa_"))


def _is_opaque(prop: Property) -> bool:
    return prop.role == "key" and len(prop.shape) >= _OPAQUE_KEY


def _date_rank(prop: Property) -> tuple[bool, bool, int]:
    """A thing's own date comes before that of its record, and both before one that ends or changes it."""
    return suggests(prop.name, "closing"), suggests(prop.name, "recording"), -prop.present


def _is_own(label: ElementType, prop: Property) -> bool:
    """Whether the property speaks of the label itself (`id`, `orderId`), and not of another thing (`customerId`)."""
    own = (*name_words(label.name), "full", "display", "screen")
    # A label's word is often cut short, as in `facId`.
    return all(word in own or (len(word) >= 3 and own[0].startswith(word)) for word in name_words(prop.name)[:-1])


def _two_names(label: ElementType, usual: list[Property]) -> tuple[str, ...]:
    """`firstName` and `lastName`, `Fname` and `LName`, or `stu_fname` and `stu_lname` on a student."""
    texts: dict[str, str] = {}
    for prop in (prop for prop in usual if prop.kind == "text"):
        words = name_words(prop.name)
        if len(words) > 1 and len(words[0]) >= 3 and label.noun.startswith(words[0]):
            texts.setdefault("".join(words[1:]), prop.name)
        texts["".join(words)] = prop.name
    first = [texts[name] for name in listed("first_name") if name in texts]
    last = [texts[name] for name in listed("last_name") if name in texts]
    return (first[0], last[0]) if first and last and first[0] != last[0] else ()


def _name(label: ElementType, candidates: list[Property]) -> tuple[str, ...]:
    def rank(prop: Property) -> tuple[bool, bool, int]:
        mostly_repeats = 2 * prop.distinct <= prop.present
        return not _is_own(label, prop), mostly_repeats, listed("name").index(name_words(prop.name)[-1])

    names = [prop for prop in candidates if ends_as(prop.name, "name") and (_is_own(label, prop) or prop.unique)]
    if names:
        return (min(names, key=rank).name,)
    namesakes = (prop for prop in candidates if name_words(prop.name) == name_words(label.name))
    return tuple(prop.name for prop in namesakes if prop.kind != "text" or _tells_apart(prop))[:1]


def _tells_apart(prop: Property) -> bool:
    """What is not called a name serves as one only if it seldom repeats. Otherwise it is something to group by."""
    return prop.distinct >= 0.9 * prop.present


def _identifier(usual: list[Property], keys: list[Property]) -> tuple[str, ...]:
    texts = [prop for prop in usual if prop.kind == "text" and not prop.role and _tells_apart(prop)]
    texts.sort(key=lambda prop: (ends_as(prop.name, "identifier"), -prop.distinct))
    # A telephone number or an address names a thing only where nothing else does.
    candidates = sorted([*keys, *texts], key=lambda prop: suggests(prop.name, "contact"))
    return tuple(prop.name for prop in candidates[:1])
