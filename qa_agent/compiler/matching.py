"""Compiles a stage's steps and conditions: one MATCH for each hop, keeping only what is still needed."""

from textwrap import indent

from qa_agent.compiler.aggregation import Totals
from qa_agent.compiler.emit import Emitter, has_vectors
from qa_agent.compiler.patterns import arrow, shortest
from qa_agent.compiler.rows import Rows
from qa_agent.cypher.text import quote
from qa_agent.plan.checked import CORE, CheckedStage, Place
from qa_agent.plan.terms import Term


class Walk:
    """The walk over one branch, which adds to `rows`. `wanted` holds the variables that are needed afterwards."""

    def __init__(
        self,
        stage: CheckedStage,
        emit: Emitter,
        rows: Rows,
        branch: str = CORE,
        wanted: frozenset[str] = frozenset(),
        totals: Totals | None = None,
    ) -> None:
        self.stage, self.emit, self.rows, self.branch = stage, emit, rows, branch
        self.wanted, self.totals, self.scope = wanted, totals, emit.scope
        self.unseen = {place.id: place for place in stage.within(branch)}
        self.hops = [place for place in self.unseen.values() if place.hop]
        self.tests = stage.tests(branch)
        self.optional = stage.optional_in(branch)

    def compile(self) -> list[str]:
        if self.branch == CORE and (self.rows.bound or not self.unseen):
            self._filter()
        while self.unseen or self.hops:
            self._prune()
            if ready := [place for place in self.hops if self._can_walk(place)]:
                self._hop(min(ready, key=self._urgency))
            else:
                self._start(min(self.unseen.values(), key=self._rarity))
        while self.optional:
            self._prune()
            self._branch_off(self.optional.pop(0))
        return self.rows.lines

    def _can_walk(self, place: Place) -> bool:
        ends = place.id in self.rows.bound, place.parent in self.rows.bound
        return all(ends) if place.connects else any(ends)

    def _rarity(self, place: Place) -> tuple[float, bool]:
        """Begin where the fewest matches are likely."""
        if mentions := self.stage.mentions_of(place.id):
            return sum(one.count for one in mentions) / max(place.label.count, 1), False
        return 2, not any(term.variables() == {place.id} for term in self.tests)

    def _urgency(self, place: Place) -> tuple[bool, bool]:
        """Branches that filter go first, and a branch once begun is finished before the next."""
        down = place.id not in self.rows.bound
        beyond = {step for step in self.unseen if (place.id in self.stage.lineage(step)) == down}
        filters = any(self.stage.step_of(one) in beyond for term in self.tests for one in self.stage.needs(term))
        return not filters, (place.parent if down else place.id) != self.rows.bound[-1]

    def _start(self, place: Place) -> None:
        if likeness := self._likeness(place):
            self._start_from_neighbours(place, likeness)
        else:
            self.rows.lines.append(f"MATCH {self._arrive(place)}{self._where()}")
        self.rows.multiply(by=place.id)

    def _arrive(self, place: Place) -> str:
        del self.unseen[place.id]
        self.rows.bound.append(place.id)
        return f"({self.scope.variable(place.id)}:{quote(place.label.name)})"

    def _likeness(self, place: Place) -> Term | None:
        """The shown likeness of this step to a bound one, if only nodes that share a neighbour can have any."""
        score = self.stage.likeness
        if not score or not self.totals or self.stage.totals() or has_vectors(score):
            return None
        pair = score.variables()
        grouped = len(pair) == 2 and pair <= set(self.totals.nodes)
        return score if grouped and pair - set(self.rows.bound) == {place.id} else None

    def _start_from_neighbours(self, place: Place, likeness: Term) -> None:
        assert self.totals is not None
        known = self.scope.listed(sorted(likeness.variables() - {place.id}))
        found, score = self.scope.variable(place.id), self.scope.variable(self.totals.carry(likeness))
        self.rows.lines += [
            f"CALL ({known}) {{",
            f"  MATCH ({known})--(via_)--{self._arrive(place)} WHERE via_ <> {known} AND via_ <> {found}",
            f"  RETURN {found}, count(DISTINCT via_) AS {score}",
            "}",
        ]
        self.rows.bound.append(self.emit.known[likeness])
        self._filter()

    def _hop(self, place: Place) -> None:
        self.hops.remove(place)
        if place.connects:
            self._connect(place)
            return
        assert place.hop is not None
        down = place.id not in self.rows.bound
        here, there = (place.parent, place) if down else (place.id, self.stage.places[place.parent])
        self._reuse(there)
        link = place.link.name if place.link and place.link.name in self._needed() else ""
        self.rows.bound += [link] if link else []
        start, end = self.scope.variable(here), self.scope.variable(there.id)
        way = arrow(place.hop if down else place.hop.back(), link and self.scope.variable(link), place.depth)
        pattern = f"({start}){way}{self._arrive(there)}"
        self.rows.lines.append(f"MATCH {pattern}{self._where(*[f'{end} <> {start}'] * (place.depth != 1))}")
        if link and place.hop.way != "~":
            self.rows.multiply(by=link, fixing=here)
        else:
            self.rows.multiply()

    def _reuse(self, place: Place) -> None:
        """Walking to a node that is already known is a check between two nodes, not an expansion."""
        for term in self.tests if self.branch == CORE else ():
            known = [arg for arg in term.args if arg.op == "node" and arg.name in self.rows.bound]
            if term.op == "==" and place.node in term.args and known:
                self.rows.lines.append(f"WITH *, {self.emit(known[0])} AS {self.emit(place.node)}")
                self.tests.remove(term)
                return

    def _connect(self, place: Place) -> None:
        assert place.hop is not None and place.link is not None
        path, start, end = map(self.scope.variable, (place.link.name, place.parent, place.id))
        self.rows.lines.append(f"WITH * WHERE {start} <> {end}")
        self.rows.lines.append(f"MATCH {shortest(place.hop, place.depth, path, start, end, self.emit.catalog)}")
        self.rows.bound.append(place.link.name)
        self.rows.multiply()
        # Without the DISTINCT the server would move the test into the search, and then try every longer path.
        if where := self._where():
            self.rows.lines.append(f"WITH DISTINCT *{where}")

    def _branch_off(self, root: Place) -> None:
        imports = sorted(self.stage.imports(root.id))
        inside = sorted(one for one in self._needed() if root.id in self.stage.lineage(self.stage.step_of(one)))
        if not inside:
            return
        lines = Walk(self.stage, self.emit, Rows(list(imports)), root.id, frozenset(inside)).compile()
        if len(lines) > 1:
            body = [*lines, f"RETURN DISTINCT {self.scope.listed(inside)}"]
            lines = [f"CALL ({self.scope.listed(imports)}) {{", *(indent(line, "  ") for line in body), "}"]
        self.rows.lines += [f"OPTIONAL {lines[0]}", *lines[1:]]
        self.rows.bound += inside
        self.rows.multiply()

    def _filter(self) -> None:
        if where := self._where():
            kept = "*" if self.rows.bound else f"1 AS {self.scope.helper('once')}"
            self.rows.lines.append(f"WITH {kept}{where}")

    def _where(self, *written: str) -> str:
        """The conditions that can be tested now. They are then done with."""
        ready = [term for term in self.tests if self.stage.needs(term) <= set(self.rows.bound)]
        self.tests = [term for term in self.tests if term not in ready]
        return f" WHERE {self.emit.all_of(ready, *written)}" if ready or written else ""

    def _ahead(self) -> set[str]:
        """The variables that the rest of the walk needs."""
        ends = {end for place in self.hops for end in (place.id, place.parent)}
        return ends.union(*map(self.stage.needs, self.tests), *(self.stage.imports(one.id) for one in self.optional))

    def _needed(self) -> set[str]:
        return self._ahead() | self.wanted | (self.totals.needs() if self.totals else set())

    def _prune(self) -> None:
        """Rows then grow with the things still needed, and not with the paths to them."""
        if self.branch and self.stage.places[self.branch].branch == "has":
            return  # it stops at its first match, and the server is then free to begin at either end
        if self.totals and self.totals.early(self._ahead()):
            return
        needed = self._needed()
        kept = [variable for variable in self.rows.bound if variable in needed]
        if kept and not self.rows.differ_in(kept):
            self.rows.project(f"WITH DISTINCT {self.scope.listed(kept)}", kept)


def exists(stage: CheckedStage, emit: Emitter, branch: str) -> str:
    lines = Walk(stage, emit, Rows(sorted(stage.imports(branch))), branch).compile()
    return f"EXISTS {{ {' '.join(lines)} }}"
