"""The naive interpreter's reading of rates, windows, `each`, paths and networks, in a Plan's last stage."""

import ast
import math
import statistics
from dataclasses import replace
from datetime import timedelta
from itertools import combinations, pairwise

from tests.compiler.interpreter import OPERATORS, TOTALS, Meaning, Thing, calls, folded, names, parsed

AGGREGATES = (*TOTALS, "stdev", "percentile", "corr", "percent", "only", "every")
WINDOWS = ("share", "rank", "change", "growth", "running", "previous", "next", "moving", "peak", "streak")
NETWORKS = ("betweenness", "closeness", "triangles", "component", "community", "pagerank")
PERIODS = {"quarter": 4, "month": 12}
EARTH_RADIUS = 6_378_140


def band(value, *limits):
    if value < limits[0]:
        return f"under {limits[0]}"
    inside = (f"{low} to under {high}" for low, high in pairwise(limits) if value < high)
    return next(inside, f"{limits[-1]} or more")


def distance(first, second):
    (x1, y1), (x2, y2) = (map(math.radians, point) for point in (first, second))
    chord = math.sin((y2 - y1) / 2) ** 2 + math.cos(y1) * math.cos(y2) * math.sin((x2 - x1) / 2) ** 2
    return 2 * EARTH_RADIUS * math.asin(math.sqrt(chord))


SCALARS = {
    "year": lambda day: day.year,
    "quarter": lambda day: (day.month + 2) // 3,
    "month": lambda day: day.month,
    "week": lambda day: day.to_native() - timedelta(day.weekday()),
    "months": lambda start, end: 12 * (end.year - start.year) + end.month - start.month - (end.day < start.day),
    "log10": lambda number: math.log10(number) if number > 0 else None,
    "upper": str.upper,
    "replace": str.replace,
    "floor": math.floor,
    "ceil": math.ceil,
    "lower": str.lower,
    "trim": str.strip,
    "left": lambda text, size: text[:size],
    "right": lambda text, size: text[-size:],
    "part": lambda text, separator, place: text.strip().split(separator)[place - 1],
    "band": band,
    "distance": distance,
    "point": lambda latitude, longitude: (longitude, latitude),
}


def outside(tree, *stops):
    """The parts of the tree that lie in no call of these functions, and those calls themselves."""
    yield tree
    if not (isinstance(tree, ast.Call) and tree.func.id in stops):
        for child in ast.iter_child_nodes(tree):
            yield from outside(child, *stops)


def has_call(tree, *functions):
    return any(isinstance(part, ast.Call) and part.func.id in functions for part in outside(tree, "each", "overall"))


def own_order(name, arguments):
    """A sequence's key and groups, if it gives them."""
    return arguments[2:] if name == "moving" else arguments[1:]


class Analysis(Meaning):
    """Its Plans hang from what they count, and give their optional steps the flag or leave that to `percent`."""

    def __init__(self, stage, mentions, data, before):
        self.whole = stage
        self.shown = {name: parsed(text) for name, text in (column.split(" = ", 1) for column in stage.show)}
        conditions = list(map(parsed, stage.where))
        self.group_tests = [tree for tree in conditions if has_call(tree, *AGGREGATES, *WINDOWS)]
        self.each_tests = [
            tree for tree in conditions if calls(tree, "each", "overall") and tree not in self.group_tests
        ]
        plain = [tree for tree in conditions if tree not in (*self.group_tests, *self.each_tests)]
        everything = [*self.shown.values(), *conditions]
        rates = [call for tree in everything for call in calls(tree, "percent", "only")]
        tested = {name for call in rates for name in names(call.args[1])}
        tested -= {name for tree in everything for name in names(tree, ("percent", "only"))}
        tested -= {name for call in rates for name in names(call.args[0])}
        steps = [replace(step, flags=("optional",)) if step.id in tested else step for step in stage.steps]
        matching = replace(stage, steps=tuple(steps), where=tuple(map(ast.unparse, plain)), show=("one = 1",), order=())
        super().__init__(matching, mentions, data, before, last=False)
        self.earlier_values = {name for row in before for name, value in row.items() if not isinstance(value, Thing)}
        self.keys = [tree for tree in self.shown.values() if not has_call(tree, *AGGREGATES, *WINDOWS, "versus")]

    def rows(self):
        self.all = [match for row in self.before for match in self.matches("", row)]
        for call in {ast.unparse(call): call for tree in self.keys for call in calls(tree, "item")}.values():
            self.all = [
                match | {"item": item} for match in self.all for item in self.value(call.args[0], match) or () if item
            ]
        passing = [match for match in self.all if all(self.value(test, match) is True for test in self.each_tests)]
        groups = {} if self.keys else {(): []}
        for match in passing:
            groups.setdefault(tuple(folded(self.value(key, match)) for key in self.keys), []).append(match)
        self.groups = self.with_empty_periods(groups)
        rows = []
        for key, group in self.groups.items():
            self.key = key
            if all(self.value(test, group[0] if group else {}, group) is True for test in self.group_tests):
                rows.append(self.row(key, group))
        return self.top(rows) if self.whole.top else rows

    def top(self, rows):
        """Its Plans order by one column, and name their columns in `order` and `per`."""
        (key,) = self.whole.order
        at, sign = list(self.shown).index(key.lstrip("-")), -1 if key.startswith("-") else 1
        rows = [row for row in rows if row[at] is not None]

        def is_ahead(other, row):
            is_alike = all(other[place] == row[place] for place in map(list(self.shown).index, self.whole.per))
            return is_alike and sign * round(other[at], 8) < sign * round(row[at], 8)

        return [row for row in rows if sum(is_ahead(other, row) for other in rows) < self.whole.top]

    def row(self, key, group):
        row = []
        for tree in self.shown.values():
            if tree in self.keys:
                value = key[self.keys.index(tree)]
                row.append(folded(value.get("name") or value.get("title")) if isinstance(value, Thing) else value)
            elif calls(tree, "versus"):
                earlier, later = (self.in_period(tree, period, group) for period in tree.args[2:])
                change = None if None in (earlier, later) else later - earlier
                row += [earlier, later, change, 100 * change / abs(earlier) if earlier and change is not None else None]
            else:
                row.append(self.value(tree, group[0] if group else {}, group))
        return row

    def in_period(self, call, period, group):
        test = ast.Compare(call.args[1], [ast.Eq()], [period])
        return self.value(call.args[0], {}, [match for match in group if self.value(test, match)])

    def periods(self):
        """The places among the keys of the week, or of the year and the quarter or month."""
        return [at for at, key in enumerate(self.keys) if calls(key, "year", "week", *PERIODS)]

    def with_empty_periods(self, groups):
        places = self.periods()
        sequences = [call for tree in self.shown.values() for call in calls(tree, *WINDOWS[2:])]
        may_be_zero = any(ast.unparse(test).endswith("== 0") for test in self.group_tests)
        totals = [tree for tree in self.shown.values() if tree in calls(tree, "count", "sum")]
        has_windows = any(calls(tree, *WINDOWS) for tree in self.shown.values())
        may_be_zero |= bool(totals) and not has_windows and not self.group_tests and len(places) > 1
        if not places or not (may_be_zero or any(not own_order(call.func.id, call.args) for call in sequences)):
            return groups
        groups = {key: group for key, group in groups.items() if key[places[0]] is not None}
        found = [key[places[0] :] for key in groups]
        every = [(year,) for year in range(1900, 2100)]
        if calls(self.keys[-1], "week"):
            every = [(min(found)[0] + timedelta(weeks=weeks),) for weeks in range(500)] if found else []
        if len(places) > 1:
            every = [(*year, part) for year in every for part in range(1, PERIODS[self.keys[-1].func.id] + 1)]
        span = [period for period in every if found and min(found) <= period <= max(found)]
        within = dict.fromkeys(key[: places[0]] for key in groups)
        return {part + period: groups.get(part + period, []) for part in within for period in span}

    def value(self, tree, match, group=()):
        def of(part):
            return self.value(part, match, group)

        match tree:
            case ast.Compare(ast.Attribute(_, "day") as left, [op], [ast.Constant(str() as period)]):
                return of(left) and OPERATORS[type(op)](str(of(left))[: len(period)], period)
            case ast.Call(ast.Name(name), arguments) if name in SCALARS:
                values = list(map(of, arguments))
                return None if None in values else SCALARS[name](*values)
            case ast.BinOp(ast.Attribute(_, "day") as day, ast.Add(), ast.Constant(days)):
                return of(day) and of(day) + timedelta(days)
            case ast.BinOp(base, ast.Pow(), ast.Constant(power)):
                return None if of(base) is None else of(base) ** power
            case ast.Call(ast.Name("greatest" | "least" as name), values):
                return None if None in map(of, values) else (max if name == "greatest" else min)(map(of, values))
            case ast.Call(ast.Name("coalesce"), [first, second]):
                return of(second) if of(first) is None else of(first)
            case ast.Call(ast.Name("label"), [node]):
                return of(node).kinds[0]
            case ast.Call(ast.Name("hops"), [ast.Name(step)]):
                return len(match[f"{step}_"])
            case ast.Call(ast.Name("item")):
                return match["item"]
            case ast.Call(ast.Name("same"), [left, right]):
                return (
                    of(left) is not None and folded(of(left)) == folded(of(right)) and of(left.value) != of(right.value)
                )
            case ast.Call(ast.Name("along" | "cost" as name), [ast.Name(step), value]):
                trail = match[f"{step}_"]
                elements = trail if f"{step}_" in names(value) else trail[:-1]
                values = [self.value(value, {f"{step}_": link, step: node}) for link, node in elements]
                return all(values) if name == "along" else sum(values)
            case ast.Call(ast.Name("each"), [key, value]):
                is_subtotal = ast.unparse(key) in map(ast.unparse, self.keys) and not self.is_aggregated(tree)
                keys = [key, *(other for other in self.keys if not calls(other, "each") and not is_subtotal)]
                alike = [
                    other
                    for other in self.all
                    if all(folded(self.value(key, other)) == folded(self.value(key, match)) for key in keys)
                ]
                return self.value(value, match, alike)
            case ast.Call(ast.Name("overall"), [value]) if names(value) & self.earlier_values:
                return self.value(value, {}, self.before)
            case ast.Call(ast.Name("overall"), [value]):
                (step,) = names(value)
                label = self.steps[step].via.replace("<", ">").split(">")[-1]
                return self.value(
                    value, {}, [{step: node, "#": 0} for node in self.data.nodes.values() if label in node.kinds]
                )
            case ast.Call(ast.Name(name), [node, other]) if name in NETWORKS:
                links = {(found[node.id], found[other.id]) for found in self.all}
                return network_value(name, of(node), links)
            case ast.Call(ast.Name(name)) if name in WINDOWS:
                return self.window(name, tree.args)
            case ast.Call(ast.Name(name), arguments, keywords) if name in AGGREGATES:
                for keyword in keywords:
                    group = [other for other in group if self.value(keyword.value, other) is True]
                return self.aggregate(name, arguments, group)
        return super().value(tree, match, group)

    def is_aggregated(self, each):
        return any(each in call.args for tree in self.shown.values() for call in calls(tree, *AGGREGATES))

    def aggregate(self, name, arguments, group):
        subject = arguments[0]
        if name in ("percent", "only"):
            total = "count" if isinstance(subject, ast.Name) else "sum"
            passing = [match for match in group if self.value(arguments[1], match) is True]
            part, whole = (self.aggregate(total, [subject], matches) for matches in (passing, group))
            return (whole > 0 and part == whole) if name == "only" else 100 * part / whole if whole else None
        if name == "every":
            label = self.steps[subject.id].via.replace("<", ">").split(">")[-1]
            tests = [tree for tree in self.tests if names(tree) == {subject.id}]
            nodes = [node for node in self.data.nodes.values() if label in node.kinds]
            wanted = {node for node in nodes if all(self.value(test, {subject.id: node}) is True for test in tests)}
            return wanted == {match[subject.id] for match in group}
        if name == "count" and len(arguments) > 1:
            found = {tuple(folded(self.value(argument, match)) for argument in arguments) for match in group}
            return sum(None not in combination for combination in found)
        things = sorted(names(subject.args[0] if calls(subject, "each") else ast.Tuple(arguments)))
        things += [f"{call.args[0].id}_" for call in calls(subject, "hops")]
        if self.earlier_values.intersection(things):
            things.append("#")  # It sees each row of the stage before once.
        once_each = {tuple(map(match.get, things)): match for match in group}.values()
        found = [[self.value(argument, match) for argument in arguments] for match in once_each]
        found = [values for values in found if None not in values]
        values = sorted((values[0] for values in found), key=lambda value: value if name != "count" else 0)
        if name in ("count", "sum"):
            return len(values) if name == "count" else sum(values)
        if not values or (len(values) < 2 and name in ("stdev", "corr")):
            return None
        if name == "corr":
            columns = list(zip(*found, strict=True))
            return statistics.correlation(*columns) if all(len(set(column)) > 1 for column in columns) else None
        if name == "percentile":
            place = (len(values) - 1) * arguments[1].value / 100
            low, high = values[math.floor(place)], values[math.ceil(place)]
            return low + (high - low) * (place % 1)
        return {"avg": statistics.mean, "median": statistics.median, "stdev": statistics.stdev, "min": min, "max": max}[
            name
        ](values)

    def place_of(self, key):
        return list(map(ast.unparse, self.keys)).index(ast.unparse(key))

    def sequence(self, given):
        """The keys of the rows that the current one is in a sequence with, in their order."""
        if given:
            descends = isinstance(given[0], ast.UnaryOp)
            order, within = [self.place_of(given[0].operand if descends else given[0])], map(self.place_of, given[1:])
        elif order := self.periods():
            descends, within = False, range(order[0])
        else:
            (key,) = self.whole.order
            descends, order = key.startswith("-"), [self.place_of(self.shown[key.lstrip("-")])]
            within = (self.place_of(self.shown[name]) for name in self.whole.per)
        within = list(within)
        alike = [key for key in self.groups if all(key[at] == self.key[at] for at in within)]
        return sorted(alike, key=lambda key: [key[at] for at in order], reverse=descends)

    def window(self, name, arguments):
        values = {key: self.value(arguments[0], group[0] if group else {}, group) for key, group in self.groups.items()}
        own = values[self.key]
        if name in ("share", "rank"):
            places = list(map(self.place_of, arguments[1:] or map(self.shown.get, self.whole.per)))
            peers = [value for key, value in values.items() if all(key[at] == self.key[at] for at in places)]
            peers = [value for value in peers if value is not None]
            if name == "share":
                return 100 * own / sum(peers) if sum(peers) else None
            return None if own is None else 1 + sum(round(value, 8) > round(own, 8) for value in peers)
        keys = self.sequence(own_order(name, arguments))
        at = keys.index(self.key)
        series = [values[key] for key in keys]
        before = series[at - 1] if at else None
        if name in ("previous", "next"):
            return before if name == "previous" else [*series, None][at + 1]
        if name == "running":
            return sum(series[: at + 1])
        if name == "peak":
            return max((value for value in series[: at + 1] if value is not None), default=None)
        if name == "streak":
            return [value is True for value in (*reversed(series[: at + 1]), False)].index(False)
        if name == "moving":
            last = series[: at + 1][-arguments[1].value :]
            return statistics.mean(last) if len(last) == arguments[1].value and None not in last else None
        if None in (own, before) or (name == "growth" and not before):
            return None
        return own - before if name == "change" else 100 * (own - before) / abs(before)


def partitions(things):
    if not things:
        yield []
        return
    for rest in partitions(things[1:]):
        yield [[things[0]], *rest]
        for at, group in enumerate(rest):
            yield [*rest[:at], [things[0], *group], *rest[at + 1 :]]


def best_partition(component, near):
    """Of all the ways to part it, the one with the highest modularity, which Louvain's method seeks."""
    ends = sum(map(len, near.values()))

    def modularity(groups):
        inside = sum(len(near[node] & set(group)) for group in groups for node in group)
        return inside / ends - sum((sum(len(near[node]) for node in group) / ends) ** 2 for group in groups)

    return max(partitions(sorted(component, key=id)), key=modularity)


def network_value(name, node, links):
    nodes = {end for link in links for end in link}
    near = {end: {other for pair in links if end in pair for other in pair} - {end} for end in nodes}

    def shortest_paths(start, end):
        paths = [[start]]
        while paths and all(path[-1] != end for path in paths):
            paths = [[*path, other] for path in paths for other in near[path[-1]] if other not in path]
        return [path for path in paths if path[-1] == end]

    reached = {other: paths for other in nodes - {node} if (paths := shortest_paths(node, other))}
    if name == "triangles":
        return sum(second in near[first] for first, second in combinations(near[node], 2))
    if name == "betweenness":
        between = [shortest_paths(*pair) for pair in combinations(reached, 2)]
        return sum(sum(node in path for path in paths) / len(paths) for paths in between)
    if name == "closeness":
        steps = sum(len(paths[0]) - 1 for paths in reached.values())
        return len(reached) ** 2 / steps / (len(nodes) - 1) if steps else 0
    if name == "component":
        sizes = [sum(bool(shortest_paths(start, end)) for end in nodes) for start in nodes]
        return 1 + sum(1 / size for size in sizes if size > len(reached) + 1)
    if name == "community":
        components = {frozenset(other for other in nodes if shortest_paths(start, other)) for start in nodes}
        groups = [group for component in components for group in best_partition(list(component), near)]
        groups.sort(key=lambda group: (-len(group), min(map(id, group))))
        return next(number for number, group in enumerate(groups, 1) if node in group)
    ranks = dict.fromkeys(nodes, 1 / len(nodes))
    for _ in range(200):
        given = {giver: [taker for taker, other in links if other is giver] or list(nodes) for giver in nodes}
        ranks = {
            taker: 0.15 / len(nodes)
            + 0.85 * sum(ranks[giver] / len(given[giver]) for giver in nodes if taker in given[giver])
            for taker in nodes
        }
    return ranks[node]
