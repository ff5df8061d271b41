"""Checks a stage's steps against the catalog."""

import re
from collections.abc import Sequence
from dataclasses import replace
from keyword import iskeyword

from qa_agent.catalog import NUMBERS, Catalog, ElementType, Hop, Property
from qa_agent.catalog.hops import read_path, unspell
from qa_agent.plan.checked import Branch, CheckedStep
from qa_agent.plan.expression_parser import ExpressionParser
from qa_agent.plan.expressions import Node, Path, Relationship
from qa_agent.plan.model import PlanError, Step
from qa_agent.plan.parser import choices

MAX_DEPTH = 100
FLAGS = ("optional", "self", "inclusive")


def check_step(step: Step, parser: ExpressionParser) -> CheckedStep:
    """Check one step, and bring its node and relationship into the parser's scope."""
    if not re.fullmatch(r"[A-Za-z](\w{0,40}[A-Za-z0-9])?", step.id, re.ASCII) or iskeyword(step.id):
        raise PlanError(f"{step.id!r} cannot be a step's id. Use a short word such as m or b2.")
    if {step.id, f"{step.id}_"} & {*parser.names, *parser.mentions}:
        raise PlanError(f"The id {step.id} is used twice.")
    if set(step.flags) - set(FLAGS) or not 0 <= step.max <= MAX_DEPTH:
        raise PlanError(f"Step {step.id}: the flags are {', '.join(FLAGS)}, and max is 0 to {MAX_DEPTH}.")
    checked = _reached(step, parser) if step.origin else _start(step, parser.catalog)
    checked.branch = Branch.OPTIONAL if "optional" in step.flags else None
    checked.allows_self = "self" in step.flags
    checked.is_inclusive = "inclusive" in step.flags
    if checked.is_inclusive and (checked.depth == 1 or checked.connects):
        raise PlanError(f"Step {step.id}: only a repeated edge can be inclusive.")
    parser.names[step.id] = checked.node
    if checked.link:
        parser.names[checked.link.name] = checked.link
    return checked


def _start(step: Step, catalog: Catalog) -> CheckedStep:
    name = step.via if step.via in catalog.labels else unspell(step.via)
    if name not in catalog.labels and read_path(step.via):
        raise PlanError(f"Step {step.id} walks an edge, so its `from` must name an earlier step.")
    return CheckedStep(_node(step.id, name if name in catalog.labels else step.via, catalog))


def _node(step: str, name: str, catalog: Catalog) -> Node:
    """`name` is a label, or several with | between them."""
    names = [name] if name in catalog.labels else dict.fromkeys(map(unspell, name.split("|")))
    labels = [_label(part, catalog) for part in names]
    return Node(step, _unite(labels), any_of=tuple(names) if len(labels) > 1 else ())


def _reached(step: Step, parser: ExpressionParser) -> CheckedStep:
    catalog, origin, path = parser.catalog, parser.names.get(step.origin), read_path(step.via)
    if not isinstance(origin, Node):
        raise PlanError(f"Step {step.id} comes from {step.origin}, which is not an earlier step.")
    source = origin.element_type.name

    def offered() -> str:
        hops = (str(hop) for label in origin.labels for hop in catalog.hops_from(label))
        return f"From {source}: {choices(step.via, hops)}."

    if len(path) != 1:
        raise PlanError(f"Step {step.id}: {step.via!r} is not one edge. {offered()}")
    hop, name = path[0], f"{step.id}_"
    node, written = _node(step.id, hop.target, catalog), _node(step.origin, hop.source, catalog)
    if not any(catalog.overlap(first, second) for first in written.labels for second in origin.labels):
        raise PlanError(f"Step {step.id}: {step.via} does not start at {source}. {offered()}")
    if hop.way == "*":
        types = _connecting_types(step, hop, catalog.without_relations())
    else:
        hop = hop._replace(source=source)
        types = tuple(dict.fromkeys(hop.types)) or catalog.types_between(hop)
        hop = hop._replace(types=types)
        if not types or set(types) != {edge.type for edge in catalog.edges_of(hop)}:
            raise PlanError(f"Step {step.id}: the graph has no edge {step.via}. {offered()}")
        types = tuple(dict.fromkeys([*types, *(other for edge in catalog.edges_of(hop) for other in edge.synonyms)]))
        hop = hop._replace(types=types)
    link_type = _unite([catalog.types[name] for name in types or catalog.types])
    if hop.way == "*" or step.max != 1:
        parser.path_links[name] = Relationship("link_", link_type)
        return CheckedStep(node, step.origin, hop, Path(name, hop, types), step.max)
    if hop.way in "<>":
        parser.ends[name] = (origin, node) if hop.way == ">" else (node, origin)
    return CheckedStep(node, step.origin, hop, Relationship(name, link_type))


def _connecting_types(step: Step, hop: Hop, catalog: Catalog) -> tuple[str, ...]:
    """The types that a connection may use. Where it names none and bans none, there is no list."""
    unknown = [name for name in hop.wanted if name not in catalog.types]
    unknown += [name for name in hop.banned if name not in catalog.types and name not in catalog.labels]
    if unknown:
        raise PlanError(f"Step {step.id}: there is no type {unknown[0]}. Known: {choices(unknown[0], catalog.types)}.")
    allowed = tuple(name for name in hop.wanted or catalog.types if name not in hop.banned)
    if not allowed:
        raise PlanError(f"Step {step.id}: {step.via} leaves no type to connect by.")
    return allowed if set(hop.banned) & set(catalog.types) else hop.wanted


def _label(name: str, catalog: Catalog) -> ElementType:
    if name not in catalog.labels:
        raise PlanError(f"There is no label {name}. Known: {choices(name, catalog.labels)}.")
    return catalog.labels[name]


def _unite(owners: Sequence[ElementType]) -> ElementType:
    """Several labels or types as one, with the properties that can be read in one way on them all."""
    if len(owners) == 1:
        return owners[0]
    names = dict.fromkeys(name for owner in owners for name in owner.properties)
    properties = {name: united for name in names if (united := _unite_property(name, owners))}
    naming = owners[0].naming
    if any(owner.naming != naming for owner in owners) or not set(naming) <= set(properties):
        naming = ()
    count = sum(owner.count for owner in owners)
    name = "|".join(owner.name for owner in owners)
    return ElementType(name, count, properties, owners[0].is_type, naming, show=naming)


def _unite_property(name: str, owners: Sequence[ElementType]) -> Property | None:
    stored = [owner.properties[name] for owner in owners if name in owner.properties]
    kinds = {prop.kind for prop in stored}
    ways = {(prop.stored, prop.rewrites, prop.is_list, prop.formula) for prop in stored}
    if any(name in owner.hidden for owner in owners) or (stored[0].formula and len(stored) < len(owners)):
        return None
    if len(ways) > 1 or (len(kinds) > 1 and not kinds <= set(NUMBERS)):
        return None
    return replace(
        stored[0],
        kind="float" if "float" in kinds else stored[0].kind,
        blanks=tuple(dict.fromkeys(blank for prop in stored for blank in prop.blanks)),
        present=sum(prop.present for prop in stored),
        distinct=sum(prop.distinct for prop in stored),
        has_nan=any(prop.has_nan for prop in stored),
        mixed_case=stored[0].kind == "text" and (len(stored) > 1 or stored[0].mixed_case),
        values=(),
        low=None,
        high=None,
    )
