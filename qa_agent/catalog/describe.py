"""The catalog as a model sees it: names, shapes and category values. Never a sample answer."""

import json
from dataclasses import replace

from qa_agent.catalog import Catalog, ElementType, Property
from qa_agent.catalog.schema_words import listed
from qa_agent.catalog.stored import stored_value, value_of
from qa_agent.cypher.text import literal

LONGEST_VALUE = 80
LONGEST_SHAPE = 30
FEWEST_FOR_A_RANGE = 10
_ROLES = {"key": "identifier", "prose": "long text or link"}


def describe_owner(owner: ElementType) -> str:
    facts = [f"{owner.count:,}"]
    if owner.stored_type:
        facts.append(f"in raw Cypher it is {_stored_relation(owner)}")
    if owner.superseded_by:
        facts.append(f"one with {owner.superseded_by.name} in the past no longer holds")
    if owner.within:
        facts.append(f"each is also {' and '.join(owner.within)}")
    elif owner.overlaps:
        facts.append(f"some are also {', '.join(owner.overlaps[:6])}")
    return f"{owner.name} ({'; '.join(facts)})"


def describe_property(owner: ElementType, prop: Property, values: bool, most: int = 40, cypher: bool = True) -> str:
    """With `values` false, nothing stored is given. With `cypher`, it says how Cypher must read a stored form."""
    if prop.formula:
        quotes_stored_values = "'" in prop.formula or '"' in prop.formula
        return f"{prop.name} = {prop.formula}" if values or not quotes_stored_values else f"{prop.name}: {prop.kind}"
    facts = [f"list of {prop.kind}" if prop.is_list else prop.kind]
    if prop.unit:
        facts.append(f"in {prop.unit}")
    if prop.name in owner.naming and prop.role != "key":
        facts.append("its name")
    if prop.role in _ROLES:
        facts.append(_ROLES[prop.role])
    if contents := _contents(prop, values, most):
        facts.append(contents)
    if prop.present < 0.95 * owner.count:
        facts.append(f"on {max(1, round(100 * prop.present / owner.count))}%")
    if prop.unordered:
        facts.append("cannot be ranked or totalled")
    if cypher and (reading := _cypher_reading(prop)):
        facts.append(reading)
    return f"{prop.name}: {', '.join(facts)}"


def quoted(value: object) -> str:
    return json.dumps(value[:LONGEST_VALUE] if isinstance(value, str) else value, ensure_ascii=False)


def describe_schema(catalog: Catalog) -> str:
    """The whole catalog, for a reader."""
    lines = []
    for owner in catalog.owners.values():
        if owner.stored_type or (owner.is_type and not owner.properties):
            continue
        lines.append(f"relationship {describe_owner(owner)}" if owner.is_type else describe_owner(owner))
        own = [prop for prop in owner.properties.values() if not catalog.inherits(owner, prop.name)]
        lines += [f"  {describe_property(owner, prop, True)}" for prop in own]
        if owner.hidden:
            lines.append(f"  hidden: {', '.join(owner.hidden)}")
    for edge in catalog.edges:
        arrow = "-" if edge.mutual else "->"
        type_ = catalog.types.get(edge.type)
        inside = _stored_relation(type_) if type_ and type_.stored_type else f"[:{edge.type}]"
        lines.append(f"({edge.start})-{inside}{arrow}({edge.end})  {edge.count:,}")
    return "\n".join(lines)


def _stored_relation(relation: ElementType) -> str:
    return f"[r:{relation.stored_type} WHERE r.{relation.selector} IN {literal(list(relation.selected))}]"


def _contents(prop: Property, values: bool, most: int) -> str:
    """A category's values, a code's shape, or a number's scale."""
    if values and prop.values:
        shown = [quoted(value) for value in prop.values[:most]]
        return " ".join([*shown, "..."] if len(shown) < prop.distinct else shown)
    if prop.role == "key":
        return ""
    if "9" in prop.shape and len(prop.shape) < LONGEST_SHAPE:
        return f"shaped {prop.shape}"
    if values and prop.low is not None and prop.present >= FEWEST_FOR_A_RANGE:
        return f"{_rough(prop, prop.low)} to {_rough(prop, prop.high)}"
    return ""


def with_usual_blanks(prop: Property) -> Property:
    """A blank that is not one of the usual placeholders is somebody's stored value, which a model is not shown."""
    usual = {*listed("blank"), *listed("gap"), "0", "-1", "0000-00-00"}
    return replace(prop, blanks=tuple(blank for blank in prop.blanks if str(blank).strip().lower() in usual))


def _cypher_reading(prop: Property) -> str:
    """A Plan reads a property as its real kind. Whoever writes Cypher meets it as it is stored."""
    prop = with_usual_blanks(prop)
    if value_of("n", prop) != stored_value("n", prop):
        return f"stored as {prop.stored} (raw Cypher must read it as {value_of('n', prop)})"
    missing = [quoted(blank) for blank in prop.blanks]
    if prop.has_nan:
        missing.append("NaN")
    return f"stored as {' or '.join(missing)} where missing" if missing else ""


def _rough(prop: Property, bound: object) -> str:
    """The scale of a range. Its exact ends would be somebody's stored values."""
    if prop.kind == "year" or isinstance(bound, str):
        return str(bound)[:4]
    assert isinstance(bound, int | float)
    return f"~{float(f'{bound:.1g}'):,.10g}"
