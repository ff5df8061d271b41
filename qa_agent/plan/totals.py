"""Compiles a stage's groups and aggregates, so that each aggregate sees each thing once."""

from qa_agent.graph.cypher import quote
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.emit import Emitter
from qa_agent.plan.terms import Term

_FUNCTIONS = {
    "sum": "sum({})",
    "avg": "avg({})",
    "median": "percentileCont({}, 0.5)",
    "count": "count(nullIf({}, false))",
}


class Totals:
    """`row` is the variable that identifies a row of the stage before."""

    def __init__(self, stage: CheckedStage, emit: Emitter, row: str) -> None:
        self.stage, self.emit, self.row = stage, emit, row
        terms = [*stage.columns.values(), *stage.having]
        self.waiting = list(dict.fromkeys(total for term in terms for total in term.aggregates()))
        self.done: list[str] = []
        self.keys = _group(stage)

    def needs(self) -> set[str]:
        return set(self.done).union(*map(self.stage.needs, self.keys), *map(self._grain, self.waiting))

    def early(self, bound: list[str], ahead: set[str]) -> tuple[list[str], list[str]] | None:
        """Aggregate finished branches now, if only the group's nodes are needed afterwards. Gives lines and variables."""
        group = [key.name for key in self.keys]
        finished = [total for total in self.waiting if self._grain(total) <= set(bound)]
        later = ahead.union(*(self._grain(total) for total in self.waiting if total not in finished))
        if not finished or not group or any(key.op != "node" for key in self.keys):
            return None
        if not set(group) <= set(bound) or not later & set(bound) <= set(group):
            return None
        return self._aggregate(finished), [*group, *self.done]

    def finish(self) -> tuple[list[str], list[str]]:
        """The lines that make one row for each group, and the variables that then hold it."""
        lines = self._aggregate(self.waiting)
        return lines, [*map(self.emit, self.keys), *map(quote, self.done)]

    def _grain(self, total: Term) -> set[str]:
        earlier = any(part.op == "earlier" for part in total.walk()) and _counts_repeats(total)
        return self.stage.needs(total) | ({self.row} if earlier else set())

    def _aggregate(self, totals: list[Term]) -> list[str]:
        emit, lines = self.emit, []
        self.waiting = [total for total in self.waiting if total not in totals]
        carried = [quote(variable) for variable in self.done]
        grains = {frozenset(self._grain(total)) for total in totals if _counts_repeats(total)}
        things = set().union(*map(self._grain, totals))
        nodes = {key.name for key in self.keys if key.op == "node"}
        keys = self._keys()
        direct = all(things <= grain | nodes for grain in grains)
        if grains and direct:
            lines.append(f"WITH DISTINCT {', '.join(dict.fromkeys([*keys, *carried, *map(quote, sorted(things))]))}")
            keys = self._keys()
        parts, unpacked = [], {}
        for total in totals:
            name = emit.fresh(next((name for name, term in self.stage.columns.items() if term == total), total.op))
            if direct or not _counts_repeats(total):
                parts.append(f"{self._call(total)} AS {name}")
            else:
                pair = ", ".join([emit(total.args[0]), *map(quote, sorted(self._grain(total)))])
                parts.append(f"collect(DISTINCT [{pair}]) AS {name}")
                unpacked[name] = (
                    f"COLLECT {{ UNWIND {name} AS item RETURN {_FUNCTIONS[total.op].format('item[0]')} }}[0] AS {name}"
                )
            emit.bound[total] = name
            self.done.append(name[1:-1].replace("``", "`") if name.startswith("`") else name)
        lines.append(f"WITH {'' if totals else 'DISTINCT '}{', '.join([*keys, *carried, *parts])}")
        if unpacked:
            lines.append(
                f"WITH {', '.join([*self._keys(), *(unpacked.get(name, name) for name in map(quote, self.done))])}"
            )
        return lines

    def _keys(self) -> list[str]:
        """The group as items of a WITH. A value gets a variable the first time."""
        items = []
        for key in self.keys:
            text = self.emit(key)
            if key.op not in ("node", "earlier") and key not in self.emit.bound:
                name = next((name for name, term in self.stage.columns.items() if term == key), "value")
                self.emit.bound[key] = self.emit.fresh(name)
                text += f" AS {self.emit.bound[key]}"
            items.append(text)
        return items

    def _call(self, total: Term) -> str:
        subject = total.args[0]
        if _counts_repeats(total):
            return _FUNCTIONS[total.op].format(self.emit(subject))
        if total.op in ("min", "max"):
            return f"{total.op}({self.emit(subject)})"
        if total.op == "list":
            return f"collect(DISTINCT {self.emit(subject)})"
        if subject.is_list:
            items = f"reduce(ms = [], item IN collect(DISTINCT {self.emit(subject)}) | ms + [part IN item WHERE NOT part IN ms])"
            return f"size({items})"
        if (node := _named_node(subject)) is not None:
            return f"count(DISTINCT CASE WHEN {self.emit(subject)} IS NOT NULL THEN {self.emit(node)} END)"
        return f"count(DISTINCT {self.emit(subject)})"


def _counts_repeats(total: Term) -> bool:
    """Whether seeing a thing twice would change the result."""
    subject = total.args[0]
    each = (
        subject.kind == "boolean" or subject.op == "earlier" or (subject.op == "if" and subject.args[1].op == "literal")
    )
    return total.op in ("sum", "avg", "median") or (total.op == "count" and each)


def _named_node(term: Term) -> Term | None:
    thing = term.args[0] if term.op == "property" else None
    return (
        thing if thing and thing.op == "node" and thing.owner and thing.owner.is_named_by({term.about.name}) else None
    )


def _group(stage: CheckedStage) -> list[Term]:
    """A node groups by identity and a property by value, but a naming property means its node."""
    plain = [term for term in stage.columns.values() if not term.aggregates()]
    for term in (*stage.columns.values(), *stage.having):
        if term.aggregates():
            plain += [part for part in term.outside_aggregates() if part.op in ("property", "earlier", "has")]
    names: dict[Term, set[str]] = {}
    for term in plain:
        if term.op == "property" and term.args[0].op == "node":
            names.setdefault(term.args[0], set()).add(term.about.name)
    nodes = [term for term in plain if term.op == "node"] + [
        arg for term in plain if term.op == "shared" for arg in term.args
    ]
    nodes += [node for node, shown in names.items() if node.owner and node.owner.is_named_by(shown)]
    known = {node.name for node in nodes}
    values = [term for term in plain if not stage.needs(term) <= known or not stage.needs(term)]
    return list(dict.fromkeys([*nodes, *values]))
