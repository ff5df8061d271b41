"""The catalog as a model sees it: names, shapes and category values. Never a sample answer."""

import json

from qa_agent.catalog import Catalog, ElementType, Property

LONGEST_VALUE = 80


def describe_owner(owner: ElementType) -> str:
    facts = [f"{owner.count:,}"]
    if owner.within:
        facts.append(f"each is also {' and '.join(owner.within)}")
    elif owner.overlaps:
        facts.append(f"some are also {', '.join(owner.overlaps[:6])}")
    return f"{owner.name} ({'; '.join(facts)})"


def describe_property(owner: ElementType, one: Property, values: bool, most: int = 40) -> str:
    """With `values` false, nothing stored is given."""
    if one.formula:
        # A formula's quoted texts are stored values.
        told = values or not {"'", '"'} & set(one.formula)
        return f"{one.name} = {one.formula}" if told else f"{one.name}: {one.kind}"
    facts = [f"list of {one.kind}" if one.is_list else one.kind]
    facts += ["its name"] if one.name in owner.naming and one.role != "key" else []
    facts += {"key": ["identifier"], "prose": ["long text or link"]}.get(one.role, [])
    if values and one.values:
        shown = [quoted(value) for value in one.values[:most]]
        facts.append(" ".join(shown) + " ..." * (len(shown) < one.distinct))
    elif one.shape and one.role != "key" and "9" in one.shape and len(one.shape) < 30:
        facts.append(f"shaped {one.shape}")
    elif values and one.low is not None and one.role != "key" and one.present >= 10:
        facts.append(f"{_rough(one, one.low)} to {_rough(one, one.high)}")
    if one.present < 0.95 * owner.count:
        facts.append(f"on {max(1, round(100 * one.present / owner.count))}%")
    return f"{one.name}: {', '.join(facts)}"


def quoted(value: object) -> str:
    return json.dumps(value[:LONGEST_VALUE] if isinstance(value, str) else value, ensure_ascii=False)


def _rough(one: Property, bound: object) -> str:
    """The scale of a range. Its exact ends would be somebody's stored values."""
    if one.kind == "year" or isinstance(bound, str):
        return str(bound)[:4]
    assert isinstance(bound, int | float)
    return f"~{float(f'{bound:.1g}'):,.10g}"


def describe_schema(catalog: Catalog) -> str:
    """The whole catalog, for a reader."""
    lines = []
    for owner in catalog.owners.values():
        if owner.properties or not owner.is_type:
            lines.append("relationship " * owner.is_type + describe_owner(owner))
            own = [one for one in owner.properties.values() if not catalog.inherits(owner, one.name)]
            lines += [f"  {describe_property(owner, one, True)}" for one in own]
            lines += [f"  hidden: {', '.join(owner.hidden)}"] * bool(owner.hidden)
    for edge in catalog.edges:
        lines.append(f"({edge.start})-[:{edge.type}]-{'>' * (not edge.mutual)}({edge.end})  {edge.count:,}")
    return "\n".join(lines)
