"""Compiles a stage's steps and conditions: one MATCH for each hop, keeping only what is still needed."""

from dataclasses import dataclass, field
from textwrap import indent

from qa_agent.catalog import Catalog, Hop
from qa_agent.graph.cypher import quote
from qa_agent.plan.checked import CORE, CheckedStage, Place
from qa_agent.plan.emit import Emitter
from qa_agent.plan.totals import Totals

LONGEST_CONNECTION = 12


@dataclass
class Walk:
    """The walk over one branch. `bound` holds the variables in scope; `wanted` those that are needed afterwards."""

    stage: CheckedStage
    emit: Emitter
    branch: str
    bound: list[str]
    wanted: set[str]
    totals: Totals | None = None
    lines: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        places = self.stage.within(self.branch)
        self.unseen = {place.id: place for place in places}
        self.hops = [place for place in places if place.hop]
        self.tests = self.stage.tests(self.branch)
        self.optional = [
            place
            for place in self.stage.places.values()
            if place.branch == "optional" and self.stage.branches(place.id)[1] == self.branch
        ]
        self.distinct = True

    def compile(self) -> list[str]:
        if self.bound and self.branch == CORE and (where := self._where()):
            self.lines.append(f"WITH *{where}")
        while self.unseen or self.hops:
            self._prune()
            if ready := [place for place in self.hops if self._can_walk(place)]:
                self._hop(min(ready, key=self._urgency))
            else:
                self._start(min(self.unseen.values(), key=self._rarity))
        if not self.lines and (where := self._where()):
            self.lines.append(f"UNWIND [1] AS {self.emit.fresh('once')} WITH *{where}")
        while self.optional:
            self._prune()
            self._branch_off(self.optional.pop(0))
        return self.lines

    def _can_walk(self, place: Place) -> bool:
        ends = place.id in self.bound, place.parent in self.bound
        return all(ends) if place.connects else any(ends)

    def _rarity(self, place: Place) -> tuple[float, bool]:
        """Begin where the fewest matches are likely."""
        assert place.node.owner is not None
        if mentions := self.stage.mentions_of(place.id):
            return sum(one.count for one in mentions) / max(place.node.owner.count, 1), False
        return 2, not any(term.variables() == {place.id} for term in self.tests)

    def _urgency(self, place: Place) -> tuple[bool, bool]:
        """Branches that filter go first, and a branch once begun is finished before the next."""
        down = place.id not in self.bound
        beyond = {step for step in self.unseen if (place.id in self.stage.lineage(step)) == down}
        filters = any(self.stage.step_of(one) in beyond for term in self.tests for one in self.stage.needs(term))
        return not filters, (place.parent if down else place.id) != self.bound[-1]

    def _start(self, place: Place) -> None:
        self.distinct = self.distinct and not self.bound
        self.lines.append(f"MATCH {self._arrive(place)}{self._where()}")

    def _arrive(self, place: Place) -> str:
        assert place.node.owner is not None
        del self.unseen[place.id]
        self.bound.append(place.id)
        return f"({quote(place.id)}:{quote(place.node.owner.name)})"

    def _hop(self, place: Place) -> None:
        self.hops.remove(place)
        self.distinct = False
        if place.connects:
            return self._connect(place)
        assert place.hop is not None
        down = place.id not in self.bound
        here, there = (place.parent, place) if down else (place.id, self.stage.places[place.parent])
        for term in self.tests:
            # Walking to a node that is already known is a check between two nodes, not an expansion.
            known = [arg.name for arg in term.args if arg.op == "node" and arg.name in self.bound]
            if term.op == "==" and there.node in term.args and known and self.branch == CORE:
                self.lines.append(f"WITH *, {quote(known[0])} AS {quote(there.id)}")
                self.tests.remove(term)
                break
        link = place.link.name if place.link and place.link.name in self._needed() else ""
        self.bound += [link] if link else []
        pattern = (
            f"({quote(here)}){_arrow(place.hop if down else place.hop.back(), link, place.depth)}{self._arrive(there)}"
        )
        other = [f"{quote(there.id)} <> {quote(here)}"] if place.depth != 1 else []
        self.lines.append(f"MATCH {pattern}{self._where(*other)}")

    def _connect(self, place: Place) -> None:
        assert place.hop is not None and place.link is not None
        ends, path = (quote(place.parent), quote(place.id)), quote(place.link.name)
        types, avoided = _allowed(place.hop, self.emit.catalog)
        arrow = f"-[{_types(types)}*..{place.depth if place.depth > 1 else LONGEST_CONNECTION}]-"
        shunned = " OR ".join(f"item:{quote(label)}" for label in avoided)
        detour = [f"none(item IN nodes({path}) WHERE ({shunned}) AND item <> {ends[0]} AND item <> {ends[1]})"]
        self.lines.append(f"WITH * WHERE {ends[0]} <> {ends[1]}")
        self.lines.append(
            f"MATCH {path} = allShortestPaths(({ends[0]}){arrow}({ends[1]})){self._where(*detour * bool(avoided))}"
        )
        self.bound.append(place.link.name)
        # A test inside the search would make the server try every longer path.
        if where := self._where():
            self.lines += [f"WITH DISTINCT *{where}"]

    def _branch_off(self, root: Place) -> None:
        imports = sorted(self.stage.imports(root.id))
        inside = {one for one in self._needed() if root.id in self.stage.lineage(self.stage.step_of(one))}
        if not inside:
            return
        lines = Walk(self.stage, self.emit, root.id, list(imports), inside).compile()
        if len(lines) > 1:
            lines.append(f"RETURN DISTINCT {_listed(sorted(inside))}")
            lines = [f"CALL ({_listed(imports)}) {{", *(indent(line, "  ") for line in lines), "}"]
        self.lines += [f"OPTIONAL {lines[0]}", *lines[1:]]
        self.bound += sorted(inside)
        self.distinct = False

    def _where(self, *extra: str) -> str:
        ready = [term for term in self.tests if self.stage.needs(term) <= set(self.bound)]
        self.tests = [term for term in self.tests if term not in ready]
        parts = [*extra, *(self.emit.operand(term, "and") for term in ready)] if extra else [self.emit.all_of(ready)]
        return f" WHERE {' AND '.join(parts)}" if any(parts) else ""

    def _ahead(self) -> set[str]:
        """The variables that the rest of the walk needs."""
        ends = {end for place in self.hops for end in (place.id, place.parent)}
        return ends.union(*map(self.stage.needs, self.tests), *(self.stage.imports(one.id) for one in self.optional))

    def _needed(self) -> set[str]:
        return self._ahead() | self.wanted | (self.totals.needs() if self.totals else set())

    def _prune(self) -> None:
        """Rows then grow with the things still needed, and not with the paths to them."""
        if self.distinct or (self.branch and self.stage.places[self.branch].branch == "has"):
            return
        if self.totals and (early := self.totals.early(self.bound, self._ahead())):
            self.lines += early[0]
            self.bound = early[1]
        elif kept := [variable for variable in self.bound if variable in self._needed()]:
            self.lines.append(f"WITH DISTINCT {_listed(kept)}")
            self.bound = kept
        self.distinct = True


def exists(stage: CheckedStage, emit: Emitter, branch: str) -> str:
    return f"EXISTS {{ {' '.join(Walk(stage, emit, branch, sorted(stage.imports(branch)), set()).compile())} }}"


def _allowed(hop: Hop, catalog: Catalog) -> tuple[list[str], list[str]]:
    """A connection's types (none for any), and the labels that it may not pass through."""
    banned = [name[1:] for name in hop.types if name.startswith("!")]
    types = [name for name in hop.types if not name.startswith("!")]
    if set(banned) & set(catalog.types):
        types = [name for name in types or catalog.types if name not in banned] or [" "]
    return types, [name for name in banned if name in catalog.labels]


def _arrow(hop: Hop, variable: str, depth: int) -> str:
    body = f"{quote(variable) if variable else ''}{_types(hop.types)}{'' if depth == 1 else '*1..' + str(depth or '')}"
    return f"{'<' * (hop.way == '<')}-[{body}]-{'>' * (hop.way == '>')}"


def _types(names: list[str] | tuple[str, ...]) -> str:
    return ":" + "|".join(map(quote, names)) if names else ""


def _listed(variables: list[str]) -> str:
    return ", ".join(map(quote, variables))
