"""Checks a vocabulary against the catalog, entry by entry."""

from typing import Any, NamedTuple

from qa_agent.catalog import NUMBERS, TIMES, Catalog, ElementType, Hop
from qa_agent.catalog.hops import read_path, spell
from qa_agent.plan import Plan, PlanError, Stage, Step, check
from qa_agent.plan.parser import attribute, choices
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, applied, locate, merged

LONGEST_PATH = 4
MOST_SHOWN = 4


class Problem(NamedTuple):
    """`at` leads through the file's keys to the mistake."""

    at: tuple[Any, ...]
    message: str

    def under(self, *keys: Any) -> "Problem":
        return Problem((*keys, *self.at), self.message)

    def __str__(self) -> str:
        where = " > ".join(str(part) for part in self.at if part != "")
        return f"{where}: {self.message}" if where else self.message


class ValidationError(Exception):
    def __init__(self, message: str, *at: Any) -> None:
        self.problem = Problem(at, message)


def validate(
    given: dict[str, Any], catalog: Catalog, known: Vocabulary | None = None
) -> tuple[Vocabulary, list[Problem]]:
    """The entries that fit, with names spelt as the graph has them, and what is wrong with each of the others."""
    kept: Vocabulary = {}
    problems = []
    for section in SECTIONS:
        body = given.get(section) or {}
        if not isinstance(body, dict):
            problems.append(Problem((section,), "expected a mapping of names to entries"))
            continue
        for key, entry in body.items():
            try:
                entry = normalize(section, {} if entry is None else entry)
                name = _key(section, str(key), entry, catalog)
                if name in kept.get(section, {}):
                    raise ValidationError(f"{name} stands twice. Join the two")
                kept.setdefault(section, {})[name] = entry
            except ValidationError as error:
                problems.append(error.problem.under(section, key))
    try:
        kept["ignore"] = normalize("ignore", given.get("ignore") or [])
    except ValidationError as error:
        problems.append(error.problem.under("ignore"))
    problems += drop_bad_formulas(kept, applied(catalog, merged(known or {}, kept)))
    return kept, problems


def normalize(section: str, entry: Any) -> Any:
    """The entry as plain values, if it has its section's shape."""
    import pydantic

    from qa_agent.vocabulary import schemas

    try:
        return schemas.normalize(section, entry)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        message = first["msg"][0].lower() + first["msg"][1:]
        if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            message = f"no such field. The fields are: {', '.join(schemas.ENTRIES[section].model_fields)}"
        elif first["type"] in ("model_type", "dict_type"):
            message = "expected fields, each written as `name: value`"
        raise ValidationError(message, *first["loc"]) from None


def resolve_name(name: str, known: list[str], what: str) -> str:
    """The known name that differs at most in letter case."""
    from difflib import get_close_matches

    same = [name] if name in known else [other for other in known if other.casefold() == name.strip().casefold()]
    if len(same) != 1:
        nearest = same or get_close_matches(name, known, 3, 0.4) or known[:8]
        raise ValidationError(f"the graph has no {what} {name}. Nearest: {', '.join(nearest) or 'none'}")
    return same[0]


def property_keys(catalog: Catalog) -> list[str]:
    return list(dict.fromkeys(f"{owner.name}.{name}" for owner in catalog.owners.values() for name in owner.properties))


def _key(section: str, key: str, entry: dict[str, Any], catalog: Catalog) -> str:
    """The entry's key as the graph spells it. Names inside the entry are corrected in place."""
    if section == "labels":
        label = catalog.labels[resolve_name(key, list(catalog.labels), "label")]
        if "show" in entry:
            shown = [resolve_name(name, list(label.properties), f"{label.name} property") for name in entry["show"]]
            entry["show"] = shown[:MOST_SHOWN]
        if "date" in entry:
            dates = [name for name, stored in label.properties.items() if stored.kind in (*TIMES, "year")]
            entry["date"] = resolve_name(entry["date"], dates, f"{label.name} date")
        return label.name
    if section == "links":
        return _link(key, catalog)
    if section in ("measures", "filters"):
        owner, _, name = key.rpartition(".")
        if not owner or not name.isidentifier():
            raise ValidationError("write the name as Label.name or TYPE.name, with one word after the dot")
        key = f"{resolve_name(owner, list(dict.fromkeys([*catalog.labels, *catalog.types])), 'label or type')}.{name}"
        if locate(key, catalog):
            raise ValidationError(f"{key} is already a stored property. Choose another name")
        return key
    key = key if locate(key, catalog) else resolve_name(key, property_keys(catalog), "property")
    found = locate(key, catalog)
    assert found is not None
    owner_of_key, name = found
    stored = owner_of_key.properties[name]
    if section == "values" and stored.values and len(stored.values) == stored.distinct:
        for value in list(entry):
            entry[resolve_name(value, list(stored.values), f"{key} value")] = entry.pop(value)
    return key


def _link(key: str, catalog: Catalog) -> str:
    hops = []
    for hop in read_path(key):
        source = resolve_name(hop.source, list(catalog.labels), "label")
        types = tuple(resolve_name(name, list(catalog.types), "type") for name in hop.types)
        target = resolve_name(hop.target, list(catalog.labels), "label")
        hop = Hop(source, hop.way, types, target)
        if hop.way == "*" or set(hop.types) != {edge.type for edge in catalog.edges_of(hop)}:
            known = choices(key, map(str, catalog.hops_from(hop.source)))
            raise ValidationError(f"the graph has no edge {hop}. From {hop.source}: {known}")
        hops.append(hop)
    if not 1 <= len(hops) <= LONGEST_PATH:
        example = catalog.edges[0].hop if catalog.edges else "A>TYPE>B"
        raise ValidationError(f"write one to {LONGEST_PATH} edges in a row, such as {example}")
    return str(hops[0]) + "".join(str(hop._replace(source="")) for hop in hops[1:])


def drop_bad_formulas(kept: Vocabulary, catalog: Catalog) -> list[Problem]:
    problems = []
    for section, field, kinds in (("measures", "formula", NUMBERS), ("filters", "when", ("boolean",))):
        for key in list(kept.get(section, {})):
            found = locate(key, catalog)
            assert found is not None
            try:
                if formula_kind(*found, catalog) not in kinds:
                    raise PlanError("A measure must give a number, and a filter true or false.")
            except PlanError as error:
                del kept[section][key]
                problems.append(Problem((section, key, field), str(error).rstrip(".")))
    return problems


def formula_kind(owner: ElementType, name: str, catalog: Catalog) -> str:
    """Raises PlanError if the formula does not fit the catalog."""
    edge = next((edge for edge in catalog.edges if owner.is_type and edge.type == owner.name), None)
    steps: tuple[Step, ...] = (Step("b", "", spell(owner.name)),)
    if edge:
        steps = (Step("a", "", spell(edge.start)), Step("b", "a", str(edge.hop._replace(way=">"))))
    column = attribute("b_" if edge else "b", name)
    return check(Plan((Stage(steps, show=("b", f"value = {column}")),)), catalog).stages[0].columns["value"].kind
