"""Checks a stage's steps against the catalog."""

import re
from dataclasses import replace
from keyword import iskeyword

from qa_agent.catalog import NUMBERS, Catalog, ElementType, Hop, Property
from qa_agent.catalog.hops import read_path, unspell
from qa_agent.plan.checked import Place
from qa_agent.plan.model import PlanError, Step
from qa_agent.plan.parser import Reader, choices
from qa_agent.plan.terms import Term

MAX_DEPTH = 100


def place_step(step: Step, reader: Reader) -> Place:
    """Check one step, and bring its node and relationship into the reader's scope."""
    if not re.fullmatch(r"[A-Za-z](\w{0,40}[A-Za-z0-9])?", step.id, re.ASCII) or iskeyword(step.id):
        raise PlanError(f"{step.id!r} cannot be a step's id. Use a short word such as m or b2.")
    if {step.id, f"{step.id}_"} & {*reader.names, *reader.mentions}:
        raise PlanError(f"The id {step.id} is used twice.")
    if set(step.flags) - {"optional", "self"} or not 0 <= step.max <= MAX_DEPTH:
        raise PlanError(f'Step {step.id}: flags are "optional" and "self", and max is 0 to {MAX_DEPTH}.')
    place = _reached(step, reader) if step.origin else _start(step, reader.catalog)
    place.branch = "optional" if "optional" in step.flags else ""
    place.lifted = "self" in step.flags
    reader.names[step.id] = place.node
    if place.link and place.hop:
        reader.names[place.link.name] = place.link
        if place.hop.way in "<>":
            ends = reader.names[step.origin], place.node
            reader.ends[place.link.name] = ends if place.hop.way == ">" else (ends[1], ends[0])
    return place


def _start(step: Step, catalog: Catalog) -> Place:
    name = step.via if step.via in catalog.labels else unspell(step.via)
    if name not in catalog.labels and read_path(step.via):
        raise PlanError(f"Step {step.id} walks an edge, so its `from` must name an earlier step.")
    return Place(Term("node", "node", name=step.id, owner=_label(name, catalog)))


def _reached(step: Step, reader: Reader) -> Place:
    catalog, origin, path = reader.catalog, reader.names.get(step.origin), read_path(step.via)
    if origin is None or origin.op != "node" or origin.owner is None:
        raise PlanError(f"Step {step.id} comes from {step.origin}, which is not an earlier step.")
    source = origin.owner.name
    offered = f"From {source}: {choices(step.via, map(str, catalog.hops_from(source)))}."
    if len(path) != 1:
        raise PlanError(f"Step {step.id}: {step.via!r} is not one edge. {offered}")
    hop = path[0]
    node = Term("node", "node", name=step.id, owner=_label(hop.target, catalog))
    if not catalog.overlap(_label(hop.source, catalog).name, source):
        raise PlanError(f"Step {step.id}: {step.via} does not start at {source}. {offered}")
    if hop.way == "*":
        _check_connection(step, hop, catalog)
        return Place(node, step.origin, hop, Term("path", "path", name=f"{step.id}_", about=hop), step.max)
    hop = hop._replace(source=source)
    if not hop.types or set(hop.types) != {edge.type for edge in catalog.edges_of(hop)}:
        raise PlanError(f"Step {step.id}: the graph has no edge {step.via}. {offered}")
    link = Term("edge", "edge", name=f"{step.id}_", owner=_types(hop, catalog)) if step.max == 1 else None
    return Place(node, step.origin, hop, link, step.max)


def _check_connection(step: Step, hop: Hop, catalog: Catalog) -> None:
    unknown = [name for name in hop.wanted if name not in catalog.types]
    unknown += [name for name in hop.banned if name not in catalog.types and name not in catalog.labels]
    if unknown:
        raise PlanError(f"Step {step.id}: there is no type {unknown[0]}. Known: {choices(unknown[0], catalog.types)}.")
    if set(hop.wanted or catalog.types) <= set(hop.banned):
        raise PlanError(f"Step {step.id}: {step.via} leaves no type to connect by.")


def _label(name: str, catalog: Catalog) -> ElementType:
    if name not in catalog.labels:
        raise PlanError(f"There is no label {name}. Known: {choices(name, catalog.labels)}.")
    return catalog.labels[name]


def _types(hop: Hop, catalog: Catalog) -> ElementType:
    """Several types as one, with the properties that can be read in one way on them all."""
    types = [catalog.types[name] for name in dict.fromkeys(hop.types)]
    if len(types) == 1:
        return types[0]
    names = dict.fromkeys(name for owner in types for name in owner.properties)
    united = {name: one for name in names if (one := _united(name, types))}
    return ElementType("|".join(hop.types), sum(owner.count for owner in types), united, is_type=True)


def _united(name: str, types: list[ElementType]) -> Property | None:
    held = [owner.properties[name] for owner in types if name in owner.properties]
    kinds = {one.kind for one in held}
    ways = {(one.stored, one.is_list, one.formula) for one in held}
    if any(name in owner.hidden for owner in types) or (held[0].formula and len(held) < len(types)):
        return None
    if len(ways) > 1 or (len(kinds) > 1 and not kinds <= set(NUMBERS)):
        return None
    return replace(
        held[0],
        kind="float" if "float" in kinds else held[0].kind,
        blanks=tuple(dict.fromkeys(blank for one in held for blank in one.blanks)),
        present=sum(one.present for one in held),
        has_nan=any(one.has_nan for one in held),
        values=(),
    )
