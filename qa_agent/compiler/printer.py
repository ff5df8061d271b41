"""Prints operators as Cypher. Nothing here decides what a query does."""

from collections.abc import Iterable, Iterator, Sequence

from qa_agent.catalog.stored import is_selective, link_pattern
from qa_agent.compiler.expression_printer import ExpressionPrinter, any_of_types
from qa_agent.compiler.operators import (
    ApplyWindow,
    Binding,
    BreadthFirst,
    Edge,
    Exists,
    FillPeriods,
    Filter,
    HashJoin,
    Match,
    Neighbourhood,
    Operator,
    Operators,
    Project,
    Return,
    ShortestPaths,
    Subquery,
    Top,
    Unwind,
)
from qa_agent.cypher.text import quote
from qa_agent.plan.checked import SortKey
from qa_agent.plan.expressions import Expression, Node


class Printer(ExpressionPrinter):
    def lines(self, operators: Operators) -> list[str]:
        lines: list[str] = []
        for before, operator in zip([None, *operators], operators, strict=False):
            if isinstance(operator, Filter) and isinstance(before, Project) and not before.order and not before.limit:
                lines[-1] += self._where(operator.conditions)
            else:
                lines += self._operator(operator)
        return lines

    def exists(self, test: Exists) -> str:
        return f"EXISTS {{ {' '.join(self.lines(test.body))} }}"

    def _operator(self, operator: Operator) -> Iterable[str]:
        match operator:
            case Match(pattern, where, optional):
                text = self._node(pattern) if isinstance(pattern, Node) else self._edge(pattern)
                return [f"{'OPTIONAL ' if optional else ''}MATCH {text}{self._where(where)}"]
            case Filter(conditions):
                return [f"WITH *{self._where(conditions)}"]
            case Unwind(items, name):
                return [f"UNWIND {self.text(items)} AS {self.scope.variable(name)}"]
            case Project():
                return [self._project(operator)]
            case ShortestPaths():
                return [self._shortest_paths(operator)]
            case BreadthFirst():
                return [self._breadth_first(operator)]
            case Neighbourhood():
                return self._neighbourhood(operator)
            case HashJoin():
                return self._hash_join(operator)
            case Top():
                return self._top(operator)
            case ApplyWindow():
                return self._window(operator)
            case FillPeriods():
                return self._fill_periods(operator)
            case Subquery():
                return self._subquery(operator)
            case Return():
                return self._return(operator)

    # Matching

    def _node(self, node: Node | str) -> str:
        if isinstance(node, str):
            return f"({self.scope.variable(node)})"
        return f"({self.scope.variable(node.name)}:{'|'.join(map(quote, node.any_of or [node.element_type.name]))})"

    def _edge(self, edge: Edge) -> str:
        link = self.scope.variable(edge.link) if edge.link else ""
        path, lengths = "", None
        if edge.depth != 1:
            path, link, lengths = link and f"{link} = ", "", (0 if edge.is_inclusive else 1, edge.depth)
        if not link and is_selective(edge.hop, self.catalog):
            link = self.scope.helper("link")
        relationship = link_pattern(edge.hop, self.catalog, link, lengths)
        return f"{path}{self._node(edge.start)}{relationship}{self._node(edge.end)}"

    def _shortest_paths(self, search: ShortestPaths) -> str:
        path, start, end = map(self.scope.variable, (search.path.name, search.start, search.end))
        limit = f"..{search.depth}" if search.depth > 1 else ""
        pattern = f"{path} = allShortestPaths(({start})-[{any_of_types(search.path.types)}*{limit}]-({end}))"
        # The server applies a test during its search only if it is written over all of the path's nodes.
        on_nodes = [self.for_element(test) for test in search.along if isinstance(test.element, Node)]
        if avoided := "|".join(quote(name) for name in search.path.hop.banned if name in self.catalog.labels):
            on_nodes.append(f"NOT item:{avoided}")
        tests = [f"all(item IN nodes({path}) WHERE item = {start} OR item = {end} OR {test})" for test in on_nodes]
        tests += [self.text(test) for test in search.along if not isinstance(test.element, Node)]
        return f"MATCH {pattern} WHERE {' AND '.join(tests)}" if tests else f"MATCH {pattern}"

    def _breadth_first(self, search: BreadthFirst) -> str:
        links = f"-[{any_of_types(search.path.types)}]-{{1,{search.depth if search.depth > 1 else ''}}}"
        pattern = f"{self._node(search.start)}{links}{self._node(search.end)}"
        return f"MATCH {self.scope.variable(search.path.name)} = ANY SHORTEST {pattern}"

    def _neighbourhood(self, search: Neighbourhood) -> Iterator[str]:
        known, found, count = map(self.scope.variable, (search.known, search.found.name, search.total))
        yield f"CALL ({known}) {{"
        yield f"  MATCH ({known})--(via_)--{self._node(search.found)} WHERE via_ <> {known} AND via_ <> {found}"
        yield f"  RETURN {found}, count(DISTINCT via_) AS {count}"
        yield "}"

    def _hash_join(self, join: HashJoin) -> Iterator[str]:
        """Both sides go into one list, and grouping that by the key brings them together."""
        assert isinstance(join.nodes.pattern, Node)
        unmatched = "first" if join.or_any else "[]"
        yield f"WITH collect([{self.text(join.key)}, [{self._variables(join.variables)}]]) AS rows"
        yield "CALL () {"
        yield from (f"  {line}" for line in self._operator(join.nodes))
        yield f"  WITH {self.text(join.node_key)} AS part, collect({self.text(join.nodes.pattern)}) AS values"
        yield "  RETURN collect([part, null, CASE WHEN part IS NOT NULL THEN values END]) AS results,"
        yield "    collect(values[0])[..1] AS first"
        yield "}"
        yield "UNWIND rows + results AS row"
        yield "WITH row[0] AS part, first, collect(row[1]) AS rows, head(collect(row[2])) AS values"
        yield "UNWIND rows AS row"
        found = f"coalesce(values, {unmatched}) AS {self.scope.variable(join.name)}"
        yield f"WITH {', '.join([*self._unpack('row', join.variables, start=0), found])}"

    def _where(self, conditions: Sequence[Expression]) -> str:
        return f" WHERE {self.conditions(conditions)}" if conditions else ""

    # Projections

    def _project(self, project: Project) -> str:
        items = [self._binding(binding, self.scope.variable(binding.name)) for binding in project.bindings]
        text = "WITH DISTINCT " if project.distinct else "WITH "
        text += ", ".join(["*", *items] if project.keeps_all else items)
        if project.order:
            text += f" {self._order_by(project.order)}"
        return f"{text} LIMIT {self.text(project.limit)}" if project.limit else text

    def _return(self, result: Return) -> Iterator[str]:
        name_of = quote if result.is_result else self.scope.variable
        items = [self._binding(binding, name_of(binding.name)) for binding in result.bindings]
        yield f"RETURN {'DISTINCT ' if result.distinct else ''}{', '.join(items)}"
        if result.order:
            yield self._order_by(result.order)

    def _binding(self, binding: Binding, variable: str) -> str:
        text = self.text(binding.value) if binding.value else variable
        return text if text == variable else f"{text} AS {variable}"

    def _order_by(self, order: Sequence[SortKey]) -> str:
        return "ORDER BY " + ", ".join(self.text(key.value) + (" DESC" if key.descends else "") for key in order)

    def _subquery(self, subquery: Subquery) -> Iterator[str]:
        yield f"{'OPTIONAL ' if subquery.optional else ''}CALL ({self._variables(subquery.imports)}) {{"
        for number, body in enumerate(subquery.bodies):
            if number:
                yield "  UNION"
            yield from (f"  {line}" for line in self.lines(body))
        yield "}"

    def _variables(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.scope.variable, names))

    # Ordered rows. Cypher has no window functions, so each group is sorted into a list, and unwound again.

    def _collect(self, first: str, over: Top | ApplyWindow, name: str) -> Iterator[str]:
        if over.order:
            yield f"WITH * {self._order_by(over.order)}"
        row = ", ".join([first, *map(self.scope.variable, over.variables)])
        group = f"[{', '.join(map(self.text, over.within))}] AS part, " if over.within else ""
        yield f"WITH {group}collect([{row}]) AS {name}"

    def _unpack(self, row: str, variables: Sequence[str], start: int = 1) -> list[str]:
        return [f"{row}[{index}] AS {self.scope.variable(name)}" for index, name in enumerate(variables, start)]

    def _top(self, top: Top) -> Iterator[str]:
        keys, size = [self.text(key.value) for key in top.order], self.text(top.size)
        yield from self._collect(keys[0] if len(keys) == 1 else f"[{', '.join(keys)}]", top, "ranked")
        tied = f" + [item IN ranked[{size}..] WHERE item[0] = ranked[{size} - 1][0]]" if keys else ""
        yield f"UNWIND ranked[..{size}]{tied} AS row"
        yield f"WITH {', '.join(self._unpack('row', top.variables) or ['row'])}"

    def _window(self, window: ApplyWindow) -> Iterator[str]:
        value, *options = map(self.text, window.arguments)
        yield from self._collect(value, window, "rows")
        yield "WITH rows, [row IN rows | row[0]] AS values"
        yield f"WITH rows, {window.function.cypher.format('values', *options)} AS results"
        yield "UNWIND range(0, size(rows) - 1) AS i"
        result = f"results[i] AS {self.scope.variable(window.name)}"
        yield f"WITH {', '.join([*self._unpack('rows[i]', window.variables), result])}"

    def _fill_periods(self, fill: FillPeriods) -> Iterator[str]:
        figures = [self.scope.variable(figure.name) for figure in fill.figures]
        first = (
            f"CASE WHEN {self.text(fill.first)} < first THEN {self.text(fill.first)} ELSE first END"
            if fill.first
            else "first"
        )
        last = (
            f"CASE WHEN {self.text(fill.last)} > last THEN {self.text(fill.last)} ELSE last END"
            if fill.last
            else "last"
        )
        # Each period gets a blank row, which then merges with its true row if it has one.
        merged = []
        for index, figure in enumerate(fill.figures, 1):
            value = f"coalesce(max(row[{index}]), {self.text(figure.value)})" if figure.value else f"max(row[{index}])"
            merged.append(f"{value} AS {self.scope.variable(figure.name)}")
        parts = [self._binding(part, self.scope.variable(part.name)) for part in fill.parts]
        yield f"WITH [{self._variables(fill.within)}] AS part, [{', '.join([self.text(fill.number), *figures])}] AS row"
        yield "WITH part, collect(row) AS rows, min(row[0]) AS first, max(row[0]) AS last"
        yield "WITH collect([part, rows]) AS values, min(first) AS first, max(last) AS last"
        yield "UNWIND values AS item"
        yield f"UNWIND item[1] + [i IN range({first}, {last}) | [i]] AS row"
        yield f"WITH {', '.join(['item[0] AS part', 'row[0] AS i', *merged])}"
        yield f"WITH {', '.join([*self._unpack('part', fill.within, start=0), *parts, *figures])}"
