"""What a stage's rows are grouped by, and what each of its aggregates counts once."""

from collections.abc import Iterator

from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.terms import AGGREGATES, THINGS, Term

_WHOLE = (*THINGS, "property", "defined", "earlier", "has", "is", "hops", "chain", "similar")


def group_of(stage: CheckedStage) -> list[Term]:
    """A node groups by identity and a property by value, but a naming property means its node."""
    plain = [term for term in stage.columns.values() if not term.aggregates()]
    plain += [part for term in (*stage.columns.values(), *stage.having) if term.aggregates() for part in _beside(term)]
    nodes = [term for term in plain if term.op == "node"]
    nodes += [arg for term in plain if term.op == "shared" for arg in term.args]
    shown: dict[Term, set[str]] = {}
    for term in plain:
        if term.op == "property" and term.args[0].op == "node":
            shown.setdefault(term.args[0], set()).add(term.about.name)
    nodes += [node for node, names in shown.items() if node.owner and node.owner.is_named_by(names)]
    fixed = {node.name for node in nodes}
    keys = list(dict.fromkeys([*nodes, *(term for term in plain if not stage.needs(term) <= fixed)]))
    return keys if keys or stage.totals() else plain[:1]


def _beside(term: Term) -> Iterator[Term]:
    """The values that stand beside an aggregate, as the mean does in `count(o) > mean`."""
    if term.op in _WHOLE:
        yield term
    elif term.op not in AGGREGATES:
        for arg in term.args:
            yield from _beside(arg)


def counts_repeats(total: Term) -> bool:
    """Whether seeing a thing twice would change the result."""
    subject = total.args[0]
    if total.op != "count":
        return total.op in ("sum", "avg", "median")
    if subject.op == "earlier" or (subject.kind == "boolean" and not subject.is_list):
        return True
    return subject.op == "if" and subject.args[1].op == "literal"


def counts_rows(total: Term) -> bool:
    """Whether it must see each row of the stage before once."""
    return counts_repeats(total) and any(part.op == "earlier" for part in total.walk())


def named_node(term: Term) -> Term | None:
    """The node that the term names, if it is a naming property."""
    if term.op != "property":
        return None
    thing = term.args[0]
    return thing if thing.op == "node" and thing.owner and thing.owner.is_named_by({term.about.name}) else None
