"""Compiles a stage's groups and aggregates, so that each aggregate sees each thing once."""

from qa_agent.compiler.emit import Emitter
from qa_agent.compiler.rows import Rows
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.grouping import counts_repeats, counts_rows, group_of, named_node
from qa_agent.plan.terms import VARIABLES, Term

_OVER_EACH = {
    "sum": "sum({})",
    "avg": "avg({})",
    "median": "percentileCont({}, 0.5)",
    "count": "count(nullIf({}, false))",
}


class Totals:
    """`row` is the variable that identifies a row of the stage before."""

    def __init__(self, stage: CheckedStage, emit: Emitter, rows: Rows, row: str) -> None:
        self.stage, self.emit, self.rows, self.row, self.scope = stage, emit, rows, row, emit.scope
        self.keys = group_of(stage)
        self.nodes = [key.name for key in self.keys if key.op == "node"]
        self.waiting = stage.totals()
        self.done: list[str] = []

    def needs(self) -> set[str]:
        return set(self.done).union(*map(self.stage.needs, self.keys), *map(self._grain, self.waiting))

    def carry(self, term: Term) -> str:
        """Name a value that is the same throughout its group, and keep it from here on."""
        self.done.append(self._name(term))
        return self.done[-1]

    def early(self, ahead: set[str]) -> bool:
        """Aggregate the finished branches now, if of all that is bound only the group's nodes are needed afterwards."""
        bound, group = set(self.rows.bound), set(self.nodes)
        if not group or len(group) < len(self.keys) or not group <= bound:
            return False
        finished = [total for total in self.waiting if self._grain(total) <= bound]
        later = ahead.union(*(self._grain(total) for total in self.waiting if total not in finished))
        if not later & bound <= group or all(self._grain(total) <= group for total in finished):
            return False
        self._aggregate(finished)
        return True

    def finish(self) -> list[str]:
        """Make one row for each group. Gives the variables that hold it."""
        if self.waiting:
            self._aggregate(self.waiting)
        else:
            self._once_each(set())
        return [*self._key_names(), *self.done]

    def _grain(self, total: Term) -> set[str]:
        """The variables that tell one of an aggregate's things from another."""
        return self.stage.needs(total) | ({self.row} if counts_rows(total) else set())

    def _once_each(self, things: set[str]) -> None:
        """Leave one row for each combination of the things in each group."""
        plain = things or all(key.op in VARIABLES for key in self.keys)
        if plain and self.rows.differ_in([*self.nodes, *things]):
            return
        items = self._key_items()
        rest = [name for name in (*self.done, *sorted(things)) if name not in self._key_names()]
        if items or rest:
            line = f"WITH DISTINCT {', '.join([*items, *map(self.scope.variable, rest)])}"
            self.rows.project(line, [*self._key_names(), *rest])
        else:
            self.rows.project(f"WITH DISTINCT 1 AS {self.scope.helper('once')}", [])

    def _aggregate(self, totals: list[Term]) -> None:
        things = set().union(*map(self._grain, totals))
        repeating = [total for total in totals if counts_repeats(total)]
        one_grain = all(things <= {*self._grain(total), *self.nodes} for total in repeating)
        if repeating and one_grain:
            self._once_each(things)
        packed = {} if one_grain else {total: self.scope.helper("values") for total in repeating}
        calls = {total: self._call(total) for total in totals if total not in packed}
        collected = [f"{self._packed(total)} AS {name}" for total, name in packed.items()]
        items = [*self._key_items(), *map(self.scope.variable, self.done), *collected]
        items += [f"{call} AS {self.scope.variable(self.carry(total))}" for total, call in calls.items()]
        self.rows.project(f"WITH {', '.join(items)}", self._key_names(), self.done)
        self.waiting = [total for total in self.waiting if total not in totals]
        for total, name in packed.items():
            self._unpack(total, name)

    def _packed(self, total: Term) -> str:
        """Where grains differ, each value is collected beside its things, and added up afterwards."""
        parts = [self._subject(total), *map(self.scope.variable, sorted(self._grain(total)))]
        return f"collect(DISTINCT [{', '.join(parts)}])"

    def _unpack(self, total: Term, packed: str) -> None:
        added = f"{_over_each(total, 'item[0]')} AS {self.scope.variable(self.carry(total))}"
        self.rows.lines.append(f"CALL ({packed}) {{ UNWIND {packed} AS item RETURN {added} }}")
        self.rows.bound.append(self.done[-1])

    def _key_items(self) -> list[str]:
        """The group as items of a WITH. A value gets a variable the first time."""
        items = [self.emit(key) for key in self.keys]
        for index, key in enumerate(self.keys):
            if key.op not in VARIABLES and key not in self.emit.known:
                items[index] += f" AS {self.scope.variable(self._name(key))}"
        return items

    def _key_names(self) -> list[str]:
        return [self.emit.known.get(key, key.name) for key in self.keys]

    def _name(self, term: Term) -> str:
        other = term.op if term.op.isalpha() and term.aggregates() else "value"
        self.emit.known[term] = self.scope.value(self.stage.column_of(term) or other)
        return self.emit.known[term]

    def _subject(self, total: Term) -> str:
        """An optional step that matched nothing is no thing, though `x is None` would be true of it."""
        subject, *others = total.args
        text, doubtful = self.emit(subject), {other.name for other in others}
        if any(part.op in ("missing", "present", "has") for part in subject.walk()):
            doubtful |= self.stage.needs(subject)
        optional = [name for name in sorted(doubtful) if self.stage.branch_at(name) != CORE]
        matched = " AND ".join(f"{self.scope.variable(name)} IS NOT NULL" for name in optional)
        return f"CASE WHEN {matched} THEN {text} END" if matched else text

    def _call(self, total: Term) -> str:
        subject, text = total.args[0], self._subject(total)
        if counts_repeats(total):
            return _over_each(total, text)
        if total.op == "whether":
            return f"CASE count(*) WHEN 0 THEN false ELSE max({text}) END"
        if total.op in ("min", "max"):
            return f"{total.op}({text})"
        if subject.is_list:
            unseen = "CASE WHEN part IN ms THEN ms ELSE ms + part END"
            items = f"reduce(ms = [], item IN collect(DISTINCT {text}) | reduce(ms = ms, part IN item | {unseen}))"
            return items if total.op == "list" else f"size({items})"
        if total.op == "list":
            return f"collect(DISTINCT {text})"
        if node := named_node(subject):
            return f"count(DISTINCT CASE WHEN {text} IS NOT NULL THEN {self.emit(node)} END)"
        # Without DISTINCT, the size of a whole label comes from the server's count store.
        once = subject.op in VARIABLES and self.rows.differ_in([*self.nodes, subject.name])
        return f"count({text})" if once else f"count(DISTINCT {text})"


def _over_each(total: Term, subject: str) -> str:
    text = _OVER_EACH[total.op].format(subject)
    # The sum of no durations is the integer 0.
    return f"coalesce(nullIf({text}, 0), duration('PT0S'))" if (total.op, total.kind) == ("sum", "duration") else text
