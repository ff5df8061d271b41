"""Translates one SQL query into the corpus's notation: `steps || where || show || order`."""

import keyword
import re
from dataclasses import dataclass, field

import sqlglot
from sqlglot import exp

from qa_agent.catalog.model import Property
from training.spider import values, wording
from training.spider.pattern import Element, Link, Node, Pattern
from training.spider.schema import Schema, Table, Unsupported

_COMPARISONS: dict[type, str] = {exp.EQ: "==", exp.NEQ: "!=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_AGGREGATES: dict[type, str] = {exp.Sum: "sum", exp.Avg: "avg", exp.Min: "min", exp.Max: "max"}


def translate(sql: str, question: str, schema: Schema, count_rows: bool = False) -> str:
    """Raises Unsupported. `count(*)` counts what the question names, or with `count_rows` the rows of the join."""
    try:
        query = sqlglot.parse_one(sql, dialect="sqlite")
    except sqlglot.ParseError:
        raise Unsupported("SQL that cannot be parsed") from None
    return _Translator(schema, question, count_rows).line(query)


@dataclass(frozen=True)
class Column:
    row: Element
    name: str

    @property
    def property(self) -> Property:
        found = self.row.table.property(self.name)
        if found is None:
            raise Unsupported("a column that is no property")
        return found

    def __str__(self) -> str:
        name = self.property.name
        return f"{self.row}.{name}" if name.isidentifier() and not keyword.iskeyword(name) else f'{self.row}["{name}"]'


@dataclass
class Scope:
    """One SELECT, with its rows by alias, and the conditions that are not joins."""

    select: exp.Select
    rows: dict[str, Element] = field(default_factory=dict)
    filters: list[exp.Expr] = field(default_factory=list)

    def find(self, expression: exp.Expr) -> Column | None:
        if not isinstance(expression, exp.Column):
            return None
        name = expression.name.lower()
        for alias, row in self.rows.items():
            if expression.table.lower() in ("", alias) and name in row.table.columns:
                return Column(row, name)
        return None

    def column(self, expression: exp.Expr) -> Column:
        found = self.find(expression.unalias().unnest())
        if found is None:
            raise Unsupported("an expression where a column is needed")
        return found

    @property
    def groups(self) -> list[Column]:
        group = self.select.args.get("group")
        return [self.column(key) for key in group.expressions] if group else []


@dataclass
class Membership:
    """What a subquery says of a node: `tests` of the node itself, its `branches`, and `conditions` along them."""

    tests: list[str]
    branches: list[Node]
    conditions: list[str]

    @property
    def parts(self) -> list[str]:
        return [*self.tests, *(f"has({node})" for node in self.branches)]


class _Translator:
    def __init__(self, schema: Schema, question: str, count_rows: bool) -> None:
        self.schema, self.question, self.count_rows = schema, question, count_rows
        self.pattern = Pattern()
        self.where: list[str] = []
        self.order = self.cut = ""
        self.second_starts: list[Element] = []
        self.tested_nodes: list[Element] = []  # those that a subquery's aggregate is taken for
        self.aggregates_rows = False

    def line(self, query: exp.Expr) -> str:
        source = query.args.get("from_")
        if source and isinstance(source.this, exp.Subquery):
            show = self._count_of(query, source.this.unnest())
        else:
            self.aggregates_rows = any(column.find(exp.AggFunc) for column in _selected(query))
            show = self._show(self._query(query))
        show = list(dict.fromkeys(show))
        show = [column for column in show if column != self.order.removeprefix("-")] or show
        starts = self._starts(show)
        where = "; ".join(dict.fromkeys(self.where))
        return self.pattern.spell(starts, [where, "; ".join(show), self.order + self.cut])

    # Whole queries

    def _query(self, query: exp.Expr) -> Scope:
        """Adds the query's steps, conditions and order, and gives the scope that its columns are read in."""
        if isinstance(query, exp.SetOperation):
            return self._set_operation(query)
        scope = self._open(query)
        self._order_by(scope)
        for test in [*scope.filters, *_having(scope.select)]:
            self.where += self._conditions(test, scope)
        return scope

    def _count_of(self, outer: exp.Expr, inner: exp.Expr) -> list[str]:
        """`SELECT count(*) FROM (...)` counts the things that the inner query lists."""
        if [type(column) for column in _selected(outer)] != [exp.Count] or outer.args.get("where"):
            raise Unsupported("a subquery in FROM")
        self.aggregates_rows = True
        if not isinstance(inner, exp.Select) or not inner.args.get("group"):
            scope = self._query(inner)
            return [f"count({self._node_of(scope.column(scope.select.selects[0]))})"]
        scope = self._open(inner)
        node = self._node_of(scope.groups[0])
        self.where += self._subquery_conditions(scope, node)
        return [f"count({node})"]

    def _set_operation(self, query: exp.SetOperation) -> Scope:
        left, right = query.left.unnest(), query.right.unnest()
        if query.args.get("order") or query.args.get("limit"):
            raise Unsupported("an order on a set operation")
        if _differ_only_in_where(left, right) and (joined := self._as_one_select(query, left, right)):
            return self._query(joined)
        if isinstance(query, exp.Union):
            scope = self._open(left)
            column = scope.column(_selected(left)[0])
            node = self._node_of(column)
            first = self._membership(node, self.pattern.links, self._subquery_conditions(scope, node))
            self.where += _either(first, self._attach(column, right, apart=True))
            return scope
        scope = self._query(left)
        # The first column that picks out a thing stands for the whole row.
        columns = [scope.column(column) for column in scope.select.selects]
        place = next((place for place, column in enumerate(columns) if self._identifies(column)), 0)
        self.where += self._within(columns[place], right, isinstance(query, exp.Except), place)
        return scope

    def _as_one_select(self, query: exp.SetOperation, left: exp.Expr, right: exp.Expr) -> exp.Select | None:
        """A union is `or`. A value found both above one bound and below another is a test of its group's extremes."""
        assert isinstance(left, exp.Select)
        tests = [left.args["where"].this, right.args["where"].this]
        joined = left.copy()
        joined.set("where", None)
        if isinstance(query, exp.Union):
            return joined.where(exp.or_(*tests))
        extremes = {exp.GT: exp.Max, exp.GTE: exp.Max, exp.LT: exp.Min, exp.LTE: exp.Min}
        if not isinstance(query, exp.Intersect) or not all(type(test) in extremes for test in tests):
            return None
        trial = _Translator(self.schema, self.question, self.count_rows)
        if trial._identifies(trial._open(left).column(_selected(left)[0])):
            return None
        for test in tests:
            extreme = extremes[type(test)](this=test.left.copy())
            joined = joined.having(type(test)(this=extreme, expression=test.right.copy()))
        return joined.group_by(*_selected(left))

    # Tables and joins

    def _open(self, select: exp.Expr) -> Scope:
        """Adds the SELECT's tables to the pattern, and joins them."""
        if not isinstance(select, exp.Select):
            raise Unsupported("nested set operations")
        scope = Scope(select)
        joins = select.args.get("joins") or []
        for source in [select.args["from_"].this, *(join.this for join in joins)]:
            table = self.schema.tables.get(source.name.lower())
            if not isinstance(source, exp.Table) or table is None:
                raise Unsupported("a table that is not in the graph")
            scope.rows[source.alias_or_name.lower()] = self.pattern.add_row(table)
        where = select.args.get("where")
        tests = [*(join.args.get("on") for join in joins), where.this if where else None]
        for test in (part for whole in tests if whole for part in _conjuncts(whole)):
            sides = [scope.find(test.left), scope.find(test.right)] if isinstance(test, exp.EQ) else [None, None]
            if sides[0] and sides[1]:
                table = self._shared_table(sides[0], sides[1])
                self.pattern.merge(self._follow(sides[0], table), self._follow(sides[1], table))
            elif not isinstance(test, exp.Boolean):
                scope.filters.append(test)
        return scope

    def _shared_table(self, first: Column, second: Column) -> Table:
        """The nearest table whose rows both columns pick out: by a key, a name, or a value that never repeats."""
        others = second.row.table.origins(second.name)
        for table, name in first.row.table.origins(first.name):
            found = table.property(name)
            is_unique = found and found.unique and not table.foreign_key(name) and not table.element.is_type
            if (table, name) in others and (is_unique or _is_identifier(table, name)):
                return table
        raise Unsupported("a join on values")

    def _follow(self, column: Column, table: Table) -> Node:
        """The node of the table that the column belongs or refers to."""
        row, name = self.pattern.current(column.row), column.name
        while key := row.table.foreign_key(name):
            if row.table is table and _is_identifier(table, name):
                break
            row, name = self.pattern.target(row, key), key.columns[name]
        assert isinstance(row, Node)
        return row

    def _identifies(self, column: Column) -> bool:
        return any(_is_identifier(*origin) for origin in column.row.table.origins(column.name))

    def _node_of(self, column: Column) -> Node:
        return self._follow(column, self._shared_table(column, column))

    def _stored(self, column: Column) -> Column:
        """Where the graph keeps the column's value: a foreign key is read from its target."""
        row = self.pattern.current(column.row)
        key = row.table.foreign_key(column.name)
        if key and (self.pattern.known_target(row, key) or not row.table.property(column.name)):
            return self._stored(Column(self.pattern.target(row, key), key.columns[column.name]))
        return Column(row, column.name)

    # Conditions

    def _conditions(self, test: exp.Expr, scope: Scope) -> list[str]:
        """The conditions for one test that must hold, which may be a subquery's."""
        negated = isinstance(test, exp.Not)
        inner = test.this.unnest() if negated else test
        if isinstance(inner, exp.In) and inner.args.get("query"):
            return self._within(scope.column(inner.this), inner.args["query"].unnest(), negated)
        if isinstance(test, exp.EQ | exp.NEQ) and isinstance(test.right, exp.Subquery):
            subquery = test.right.unnest()
            if not _selected(subquery)[0].find(exp.AggFunc):
                return self._within(scope.column(test.left), subquery, isinstance(test, exp.NEQ))
            if isinstance(test, exp.EQ) and self._is_superlative(scope, subquery):
                self._rank(self._value(test.left, scope), isinstance(_selected(subquery)[0], exp.Max), 1)
                return []
        if isinstance(test, exp.Between):
            return self._bounds(test, scope)
        return [self._test(test, scope)]

    def _is_superlative(self, scope: Scope, subquery: exp.Expr) -> bool:
        """Whether `x = (SELECT max(x) ...)` only picks the top rows of those that the query matches anyway."""
        where = subquery.args.get("where")
        filters_alike = len(_conjuncts(where.this) if where else []) == len(scope.filters) - 1
        is_extreme = isinstance(_selected(subquery)[0], exp.Max | exp.Min)
        is_outermost = scope.select.parent is None
        return is_extreme and filters_alike and is_outermost and not self.order and not self.aggregates_rows

    def _test(self, test: exp.Expr, scope: Scope) -> str:
        test = test.unnest()
        if isinstance(test, exp.Or):
            return f"{self._test(test.left, scope)} or {self._test(test.right, scope)}"
        if isinstance(test, exp.And):
            return _all_of([self._test(part, scope) for part in _conjuncts(test)])
        if isinstance(test, exp.Not):
            return _negation(self._test(test.this, scope))
        if isinstance(test, exp.Between):
            return _all_of(self._bounds(test, scope))
        if isinstance(test, exp.Is):
            return f"{self._value(test.this, scope)} is {'not ' if test.args.get('negate') else ''}None"
        if isinstance(test, exp.Like):
            column = self._stored(scope.column(test.this))
            matches = values.like(str(column), test.expression.name, column.property)
            return _negation(matches) if test.args.get("negate") else matches
        if isinstance(test, exp.In) and test.expressions:
            return " or ".join(self._compare(test.this, "==", item, scope) for item in test.expressions)
        if type(test) in _COMPARISONS:
            return self._compare(test.this, _COMPARISONS[type(test)], test.expression, scope)
        raise Unsupported(f"the test {test.key}")

    def _bounds(self, test: exp.Between, scope: Scope) -> list[str]:
        low, high = test.args["low"], test.args["high"]
        return [self._compare(test.this, ">=", low, scope), self._compare(test.this, "<=", high, scope)]

    def _compare(self, left: exp.Expr, operator: str, right: exp.Expr, scope: Scope) -> str:
        value = self._value(left, scope)
        if isinstance(right, exp.Subquery):
            return f"{value} {operator} {self._scalar(right.unnest(), scope)}"
        # SQLite reads a name in double quotes as text when no column has that name.
        if not isinstance(right, exp.Literal | exp.Neg | exp.Column) or scope.find(right):
            if operator == "==":
                raise Unsupported("a join on values")
            return f"{value} {operator} {self._value(right, scope)}"
        text = right.sql() if isinstance(right, exp.Neg) else right.name
        found = scope.find(left.this if isinstance(left, exp.Min | exp.Max) else left)
        if found is None:
            return f"{value} {operator} {values.literal(text, None)}"
        if text.lower() == "null" and operator in ("==", "!="):
            return f"{value} is None" if operator == "==" else f"{value} is not None"
        column = self._stored(found)
        if column.property.kind == "text":
            text = self.schema.stored_text(column.row.table, column.name, text)
        return f"{value} {operator} {values.literal(text, column.property)}"

    # Subqueries

    def _scalar(self, select: exp.Expr, outer: Scope) -> str:
        """A figure to compare with: an aggregate over a whole label, or a value read from a second start."""
        if any(select.args.get(clause) for clause in ("group", "limit")) or not isinstance(select, exp.Select):
            raise Unsupported("a comparison with a ranked or grouped subquery")
        figure = select.selects[0]
        if not select.args.get("where") and not select.args.get("joins"):
            source = select.args["from_"].this
            for row in outer.rows.values():
                if row.table.name.lower() == source.name.lower() and type(figure) in _AGGREGATES:
                    return f"overall({self._value(figure, Scope(select, {source.alias_or_name.lower(): row}))})"
        scope = self._open(select)
        if not scope.filters or (self.aggregates_rows and figure.find(exp.AggFunc)):
            raise Unsupported("a comparison that needs a second stage")
        self.where += [condition for test in scope.filters for condition in self._conditions(test, scope)]
        value = self._value(figure, scope)
        self.second_starts.append(self.pattern.mentioned([value])[0])
        return value

    def _within(self, column: Column, query: exp.Expr, negated: bool, place: int = 0) -> list[str]:
        """The conditions for `column IN (query)`, or for NOT IN. `place` is that of the query's column."""
        if isinstance(query, exp.SetOperation):
            left, right = query.left.unnest(), query.right.unnest()
            if isinstance(query, exp.Union) and not negated:
                return _either(self._attach(column, left, apart=True), self._attach(column, right, apart=True))
            if negated and not isinstance(query, exp.Union):
                raise Unsupported("NOT IN a set operation")
            excludes = negated or isinstance(query, exp.Except)
            return self._within(column, left, negated, place) + self._within(column, right, excludes, place)
        if negated and query.args.get("limit"):
            raise Unsupported("NOT IN a ranking")
        member = self._attach(column, query, negated, place)
        if not negated:
            return member.tests + member.conditions
        if len(member.parts) != 1:
            raise Unsupported("NOT IN with several tests")
        return [*member.conditions, _negation(member.parts[0])]

    def _attach(self, column: Column, select: exp.Expr, apart: bool, place: int = 0) -> Membership:
        """Joins a subquery to the node that the column picks out. With `apart`, it shares no other node."""
        earlier = set(self.pattern.links)
        scope = self._open(select)
        selected = scope.column(scope.select.selects[place])
        table = self._shared_table(column, selected)
        inner = self._follow(selected, table)
        conditions = self._subquery_conditions(scope, inner)
        self._order_by(scope, is_subquery=True)
        links = [link for link in self.pattern.links if link not in earlier]
        node = self._follow(column, table)
        self.pattern.merge(node, self._follow(selected, table), with_targets=not apart)
        return self._membership(node, links, conditions)

    def _membership(self, node: Node, links: list[Link], conditions: list[str]) -> Membership:
        tests = [test for test in conditions if self.pattern.mentioned([test]) == [node]]
        branches = [link.other(node) for link in self.pattern.links_at(node) if link in links]
        return Membership(tests, branches, [test for test in conditions if test not in tests])

    def _subquery_conditions(self, scope: Scope, node: Node) -> list[str]:
        conditions = [condition for test in scope.filters for condition in self._conditions(test, scope)]
        if scope.groups:
            if [self._node_of(column) for column in scope.groups] != [self.pattern.current(node)]:
                raise Unsupported("a subquery grouped by something else")
            self.tested_nodes.append(node)
        for test in _having(scope.select):
            condition = self._test(test, scope)
            if self.aggregates_rows:
                condition = re.sub(r"\b(count|sum|avg|min|max)\([^()]*\)", rf"each({node}, \g<0>)", condition)
            conditions.append(condition)
        return conditions

    # Values

    def _value(self, expression: exp.Expr, scope: Scope) -> str:
        expression = expression.unalias()
        if isinstance(expression, exp.Paren):
            return f"({self._value(expression.this, scope)})"
        if isinstance(expression, exp.Count):
            return f"count({self._counted(expression, scope)})"
        if type(expression) in _AGGREGATES:
            return f"{_AGGREGATES[type(expression)]}({self._value(expression.this, scope)})"
        if type(expression) in _ARITHMETIC:
            left, right = self._value(expression.this, scope), self._value(expression.expression, scope)
            return f"{left} {_ARITHMETIC[type(expression)]} {right}"
        if isinstance(expression, exp.Literal):
            return values.literal(expression.name, None)
        return str(self._stored(scope.column(expression)))

    def _counted(self, count: exp.Count, scope: Scope) -> str:
        if isinstance(count.this, exp.Distinct):
            column = self._stored(scope.column(count.this.expressions[0]))
            label = column.row.table.element
            is_name = label.naming == (column.property.name,) and wording.counts(self.question, label)
            is_key = column.name in column.row.table.keys
            return str(column.row if (is_name or is_key) and column.property.unique else column)
        rows = [self.pattern.current(row) for row in scope.rows.values()]
        links = [row for row in rows if isinstance(row, Link)]
        ends = [end for link in links for end in (link.start, link.end)]
        grouped = [self._stored(column).row for column in scope.groups if self._identifies(column)]
        if not self.count_rows:
            for node in [*ends, *rows]:
                if node not in [*grouped, *links] and wording.counts(self.question, node.table.element):
                    return str(node)
        # The join has one row for each row of the table that no other refers to.
        referred_to = [*ends, *(link.end for link in self.pattern.links if link.key and link.start in rows)]
        finest = [row for row in dict.fromkeys(rows) if row not in referred_to]
        if len(finest) > 1:
            finest = [row for row in finest if row not in grouped]
        if len(finest) != 1:
            raise Unsupported("a count of pairs")
        return self._counted_link(finest[0], scope) if isinstance(finest[0], Link) else str(finest[0])

    def _counted_link(self, link: Link, scope: Scope) -> str:
        """The links of one thing are counted as the nodes at their other end, unless they are events."""
        tested = [scope.find(column) for test in scope.filters for column in test.find_all(exp.Column)]
        given = [self._stored(column).row for column in scope.groups or tested if column]
        free = [end for end in (link.start, link.end) if end not in given]
        is_event = link.table.element.date or wording.counts(self.question, link.table.element)
        if self.count_rows or is_event or len(free) != 1:
            return str(link)
        return str(free[0])

    # Columns, order and starts

    def _order_by(self, scope: Scope, is_subquery: bool = False) -> None:
        order, limit = scope.select.args.get("order"), scope.select.args.get("limit")
        if not order and not limit:
            return
        if not order or len(order.expressions) > 1:
            raise Unsupported("no order, or several")
        if is_subquery and (self.order or self.aggregates_rows or not limit):
            raise Unsupported("a ranking that needs a second stage")
        key = order.expressions[0]
        self._rank(self._value(key.this, scope), key.args.get("desc"), int(limit.expression.name) if limit else 0)

    def _rank(self, value: str, descends: bool, top: int) -> None:
        if descends:
            value = f"-({value})" if re.search(r" [-+*/] ", re.sub(r"\(.*\)", "", value)) else f"-{value}"
        self.order, self.cut = value, f" top {top}" if top else ""

    def _show(self, scope: Scope) -> list[str]:
        selects = [column.unalias() for column in scope.select.selects]
        show = [self._value(column, scope) for column in selects]
        columns = [self._stored(found) for column in selects if (found := scope.find(column.unnest()))]
        totals = [column for column in selects if column.find(exp.AggFunc)]
        groups = [self._stored(column) for column in scope.groups] if _has_aggregate(scope.select) else []
        nodes = [self.pattern.current(node) for node in self.tested_nodes if not self.aggregates_rows]
        nodes += [column.row for column in groups if column.name in column.row.table.keys]
        if totals and self.order and not groups:
            raise Unsupported("an order on a lone total")
        loose = [column for column in columns if column not in groups]
        if totals and loose and not nodes and not any(map(self._identifies, groups)):
            # Beside a lone max or min, SQLite takes the other columns from the row that holds it.
            if len(totals) > 1 or not isinstance(totals[0], exp.Max | exp.Min) or self.order or len(groups) > 1:
                raise Unsupported("a column that is neither grouped nor aggregated")
            show.remove(self._value(totals[0], scope))
            self._rank(self._value(totals[0].this, scope), isinstance(totals[0], exp.Max), 1)
            self.cut += f" per {groups[0]}" if groups else ""
        show = [str(column) for column in groups if column not in columns and column.row not in nodes] + show
        for row in dict.fromkeys(column.row for column in [*columns, *groups]):
            show = self._with_step_for_name(show, row)
        for node in nodes:
            keys = [str(column) for column in columns if column.row is node and column.name in node.table.keys]
            if not keys and str(node) not in show:
                show.insert(0, str(node))
        return show

    def _with_step_for_name(self, show: list[str], row: Element) -> list[str]:
        label = row.table.element
        naming = [str(Column(row, name.lower())) for name in label.naming]
        if not label.has_names or not set(naming) <= set(show) or not wording.asks_for_things(self.question, label):
            return show
        if self.cut.endswith(f" per {naming[0]}"):
            self.cut = self.cut.replace(naming[0], str(row))
        return [str(row) if column in naming else column for column in show]

    def _starts(self, show: list[str]) -> list[Node]:
        """Chooses where the steps start, and turns the branches that nothing uses into `has` tests."""
        used = self.pattern.mentioned([*show, self.order, *self.where])
        self.pattern.drop_needless_targets(used)
        start = _as_node(used[0])
        for node, link in self.pattern.walk(start):
            beyond = [element for reached in self.pattern.walk(node, link) for element in reached]
            if link and not set(beyond) & set(used):
                self.where.append(f"has({node})")
                used += [element for element in beyond if element]
        if not self.second_starts and not any("has(" in test for test in self.where):
            start = next((node for node in self.pattern.nodes if self._is_named(node)), start)
        return [start, *(_as_node(self.pattern.current(element)) for element in self.second_starts)]

    def _is_named(self, node: Node) -> bool:
        tests = [test for test in self.where if self.pattern.mentioned([test]) == [node]]
        return any(f".{name} == " in test for name in node.table.element.naming for test in tests)


def _as_node(element: Element) -> Node:
    node = element.start if isinstance(element, Link) else element
    assert isinstance(node, Node)
    return node


def _is_identifier(table: Table, column: str) -> bool:
    """Whether the column stands for a node: a key, or a name."""
    found = table.property(column)
    if table.element.is_type:
        return False
    if column in table.keys or found is None:
        return column in table.keys
    return (found.name in table.element.naming and table.element.has_names) or (found.unique and "name" in column)


def _selected(query: exp.Expr) -> list[exp.Expr]:
    if not isinstance(query, exp.Query):
        raise Unsupported("a statement that is no query")
    return query.selects


def _conjuncts(test: exp.Expr) -> list[exp.Expr]:
    test = test.unnest()
    return _conjuncts(test.left) + _conjuncts(test.right) if isinstance(test, exp.And) else [test]


def _having(select: exp.Select) -> list[exp.Expr]:
    having = select.args.get("having")
    return _conjuncts(having.this) if having else []


def _has_aggregate(select: exp.Select) -> bool:
    return any(total.parent_select is select for total in select.find_all(exp.AggFunc))


def _differ_only_in_where(left: exp.Expr, right: exp.Expr) -> bool:
    if not all(isinstance(side, exp.Select) and side.args.get("where") for side in (left, right)):
        return False
    if any(side.args.get("group") for side in (left, right)):
        return False
    return left.sql().lower().partition(" where ")[0] == right.sql().lower().partition(" where ")[0]


def _all_of(tests: list[str]) -> str:
    if len(tests) == 1:
        return tests[0]
    return "(" + " and ".join(f"({test})" if " or " in test else test for test in tests) + ")"


def _either(first: Membership, second: Membership) -> list[str]:
    conditions = first.conditions + second.conditions
    if not first.parts or not second.parts or any(re.search(r"\b(count|sum|avg)\(", test) for test in conditions):
        raise Unsupported("a union of unlike things")
    return [*conditions, f"{_all_of(first.parts)} or {_all_of(second.parts)}"]


def _negation(test: str) -> str:
    if " or " in test or " and " in test:
        return f"not ({test})"
    for said, opposite in ((" == ", " != "), (" is None", " is not None")):
        if said in test:
            return test.replace(said, opposite, 1)
    return f"not {test}"
