"""Checks a vocabulary against the catalog, entry by entry."""

from typing import Any, NamedTuple

from qa_agent.catalog import NUMBERS, TIMES, Catalog, ElementType, Hop
from qa_agent.catalog.hops import read_path, spell
from qa_agent.plan import Plan, PlanError, Stage, Step, check
from qa_agent.plan.parser import attribute, choices
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, applied, locate, merged

LONGEST_PATH = 4
MOST_SHOWN = 4


class Fault(NamedTuple):
    """`at` leads through the file's keys to the mistake."""

    at: tuple[Any, ...]
    message: str

    def __str__(self) -> str:
        where = " > ".join(str(part) for part in self.at if part != "")
        return f"{where}: {self.message}" if where else self.message


class ValidationError(Exception):
    def __init__(self, message: str, *at: Any) -> None:
        self.fault = Fault(at, message)


def sound(given: dict[str, Any], catalog: Catalog, known: Vocabulary | None = None) -> tuple[Vocabulary, list[Fault]]:
    """The entries that fit, with names spelt as the graph has them, and what is wrong with each of the others."""
    kept: Vocabulary = {}
    faults = []
    for section in (*SECTIONS, "ignore"):
        body = given.get(section) or {}
        if section != "ignore" and not isinstance(body, dict):
            faults.append(Fault((section,), "expected a mapping of names to entries"))
            continue
        for key, entry in [("", body or [])] if section == "ignore" else body.items():
            try:
                entry = shaped(section, {} if entry is None else entry)
                if section == "ignore":
                    kept[section] = entry
                elif (name := _key(section, str(key), entry, catalog)) in kept.get(section, {}):
                    raise ValidationError(f"{name} stands twice. Join the two")
                else:
                    kept.setdefault(section, {})[name] = entry
            except ValidationError as unfit:
                faults.append(Fault((section, key, *unfit.fault.at), unfit.fault.message))
    return kept, [*faults, *drop_bad_formulas(kept, applied(catalog, merged(known or {}, kept)))]


def shaped(section: str, entry: Any) -> Any:
    import pydantic

    from qa_agent.vocabulary import schemas as forms

    try:
        return forms.shaped(section, entry)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        message = first["msg"][0].lower() + first["msg"][1:]
        if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            message = f"no such field. The fields are: {', '.join(forms.ENTRIES[section].model_fields)}"
        elif first["type"] in ("model_type", "dict_type"):
            message = "expected fields, each written as `name: value`"
        raise ValidationError(message, *first["loc"]) from None


def spelt(name: str, known: list[str], what: str) -> str:
    """The known name that differs at most in letter case."""
    from difflib import get_close_matches

    same = [name] if name in known else [one for one in known if one.casefold() == name.strip().casefold()]
    if len(same) != 1:
        nearest = same or get_close_matches(name, known, 3, 0.4) or known[:8]
        raise ValidationError(f"the graph has no {what} {name}. Nearest: {', '.join(nearest) or 'none'}")
    return same[0]


def property_keys(catalog: Catalog) -> list[str]:
    return list(dict.fromkeys(f"{owner.name}.{name}" for owner in catalog.owners.values() for name in owner.properties))


def _key(section: str, key: str, entry: dict[str, Any], catalog: Catalog) -> str:
    if section == "labels":
        label = catalog.labels[spelt(key, list(catalog.labels), "label")]
        if "show" in entry:
            shown = [spelt(name, list(label.properties), f"{label.name} property") for name in entry["show"]]
            entry["show"] = shown[:MOST_SHOWN]
        if "date" in entry:
            dates = [one.name for one in label.properties.values() if one.kind in (*TIMES, "year")]
            entry["date"] = spelt(entry["date"], dates, f"{label.name} date")
        return label.name
    if section == "links":
        return _link(key, catalog)
    if section in ("measures", "filters"):
        owner, _, name = key.rpartition(".")
        if not owner or not name.isidentifier():
            raise ValidationError("write the name as Label.name or TYPE.name, with one word after the dot")
        key = f"{spelt(owner, list(dict.fromkeys([*catalog.labels, *catalog.types])), 'label or type')}.{name}"
        if locate(key, catalog):
            raise ValidationError(f"{key} is already a stored property. Choose another name")
        return key
    key = key if locate(key, catalog) else spelt(key, property_keys(catalog), "property")
    found = locate(key, catalog)
    assert found is not None
    one = found[0].properties[found[1]]
    if section == "values" and one.values and len(one.values) == one.distinct:
        for value in list(entry):
            entry[spelt(value, list(one.values), f"{key} value")] = entry.pop(value)
    return key


def _link(key: str, catalog: Catalog) -> str:
    hops = []
    for hop in read_path(key):
        labels = (spelt(name, list(catalog.labels), "label") for name in (hop.source, hop.target))
        hop = Hop(
            next(labels), hop.way, tuple(spelt(name, list(catalog.types), "type") for name in hop.types), next(labels)
        )
        if hop.way == "*" or set(hop.types) != {edge.type for edge in catalog.edges_of(hop)}:
            known = choices(key, map(str, catalog.hops_from(hop.source)))
            raise ValidationError(f"the graph has no edge {hop}. From {hop.source}: {known}")
        hops.append(hop)
    if not 1 <= len(hops) <= LONGEST_PATH:
        example = catalog.edges[0].hop if catalog.edges else "A>TYPE>B"
        raise ValidationError(f"write one to {LONGEST_PATH} edges in a row, such as {example}")
    return str(hops[0]) + "".join(str(hop._replace(source="")) for hop in hops[1:])


def drop_bad_formulas(kept: Vocabulary, catalog: Catalog) -> list[Fault]:
    faults = []
    for section, field, kinds in (("measures", "formula", NUMBERS), ("filters", "when", ("boolean",))):
        for key in list(kept.get(section, {})):
            found = locate(key, catalog)
            assert found is not None
            try:
                if formula_kind(*found, catalog) not in kinds:
                    raise PlanError("A measure must give a number, and a filter true or false.")
            except PlanError as error:
                del kept[section][key]
                faults.append(Fault((section, key, field), str(error).rstrip(".")))
    return faults


def formula_kind(owner: ElementType, name: str, catalog: Catalog) -> str:
    """Raises PlanError if the formula does not fit the catalog."""
    edge = next((edge for edge in catalog.edges if owner.is_type and edge.type == owner.name), None)
    steps = (
        (Step("a", "", spell(edge.start)), Step("b", "a", str(edge.hop._replace(way=">"))))
        if edge
        else (Step("b", "", spell(owner.name)),)
    )
    column = attribute("b_" if edge else "b", name)
    return check(Plan((Stage(steps, show=("b", f"value = {column}")),)), catalog).stages[0].columns["value"].kind
