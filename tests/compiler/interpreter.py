"""A naive interpreter of docs/plan.md. It lists every match, and shares no code with the check or the compiler."""

import ast
import operator
import re
import statistics
from dataclasses import replace
from itertools import combinations

TOTALS = ("count", "sum", "avg", "min", "max", "median", "list")
OPERATORS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else None,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
NAMING = ("name", "title")


class Thing:
    """A node or a relationship."""

    def __init__(self, kinds, properties, start=None, end=None):
        self.kinds, self.properties, self.start, self.end = kinds, properties, start, end

    def get(self, name):
        value = self.properties.get(name)
        if value in (None, "NULL", ""):
            return None
        return float(value) if name == "price" else value


class Data:
    def __init__(self, graph):
        found = graph.read("MATCH (n) RETURN elementId(n), labels(n), properties(n)").rows
        self.nodes = {key: Thing(labels, properties) for key, labels, properties in found}
        found = graph.read("MATCH (a)-[r]->(b) RETURN type(r), properties(r), elementId(a), elementId(b)").rows
        self.links = [Thing([kind], found, self.nodes[a], self.nodes[b]) for kind, found, a, b in found]

    def hop(self, node, way, types):
        for link in (link for link in self.links if link.kinds[0] in types):
            if way != "<" and link.start is node:
                yield link, link.end
            elif way != ">" and link.end is node:
                yield link, link.start

    def trails(self, node, way, types, most, so_far=()):
        """Each walk that uses no link twice, as its (link, node) pairs and its last node."""
        for link, there in self.hop(node, way, types) if len(so_far) < most else ():
            if link not in dict(so_far):
                trail = (*so_far, (link, there))
                yield trail, there
                yield from self.trails(there, way, types, most, trail)

    def distances(self, start, types):
        """The fewest links, in either direction, from the start to each other node that it reaches."""
        found, frontier = {start: 0}, [start]
        for node in frontier:
            for _, there in self.hop(node, "~", types or {link.kinds[0] for link in self.links}):
                if there not in found:
                    found[there] = found[node] + 1
                    frontier.append(there)
        return {node: hops for node, hops in found.items() if node is not start}


class Trail(tuple):
    pass


def folded(value):
    return value.strip().lower() if isinstance(value, str) else value


def interpret(plan, data):
    """The last stage's rows, each a mapping from a column's name to its value."""
    rows = [{}]
    for stage in plan.stages:
        rows = Meaning(stage, plan.mentions, data, rows, stage is plan.stages[-1]).rows()
    return rows


def parsed(text):
    return ast.parse(text, mode="eval").body


def calls(tree, *names):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.func.id in names]


def names(tree, skipping=("has",)):
    if isinstance(tree, ast.Call):
        return set() if tree.func.id in skipping else {name for arg in tree.args for name in names(arg, skipping)}
    own = {tree.id} if isinstance(tree, ast.Name) and not re.fullmatch(r"M\d", tree.id) else set()
    return own.union(*(names(child, skipping) for child in ast.iter_child_nodes(tree)))


def edge(step):
    _, way, types, label = re.fullmatch(r"(\w+)([<>~])(.*)\2(\w+)", step.via).groups()
    return way, frozenset(types.split("|")), label


def is_repeated(step):
    return step.max != 1 or "*" in step.via


def back(way, types):
    return {"<": ">", ">": "<", "~": "~"}[way], types


class Meaning:
    def __init__(self, stage, mentions, data, before, last):
        self.stage, self.mentions, self.data, self.last = stage, mentions, data, last
        self.before = [row | {"#": number} for number, row in enumerate(before)]
        self.steps = {step.id: step for step in stage.steps}
        self.links = {step.id: f"{step.id}_" for step in stage.steps if step.origin}
        self.columns = {name: parsed(text) for name, text in (column.split(" = ", 1) for column in stage.show)}
        self.having = [tree for tree in map(parsed, stage.where) if calls(tree, *TOTALS)]
        self.tests = [tree for tree in map(parsed, stage.where) if not calls(tree, *TOTALS)]
        self.per = list(stage.per)
        ties = (re.fullmatch(r"(\w+) == (M\d)", text) for text in stage.where)
        self.named = {}
        for tie in filter(None, ties):
            self.named.setdefault(tie[1], []).append(mentions[tie[2]])
        self.kinds = {step.id: "optional" for step in stage.steps if "optional" in step.flags}
        for tree in (*self.tests, *self.columns.values()):
            self.kinds |= {call.args[0].id: "has" for call in calls(tree, "has")}
        self.keep_namesakes_apart()
        self.include_zeros()
        self.tests += [parsed(f"{a} != {b}") for a, b in self.mirrors()]

    def lineage(self, name):
        name = {link: step for step, link in self.links.items()}.get(name, name)
        origin = self.steps[name].origin if name in self.steps else ""
        return [name, *self.lineage(origin)] if origin else [name]

    def branches(self, name):
        return [step for step in self.lineage(name) if step in self.kinds] + [""]

    def branch_of(self, tree):
        found = [self.branches(name) for name in names(tree)]
        found += [self.branches(call.args[0].id)[1:] for call in calls(tree, "has")]
        return max(found, key=len, default=[""])[0]

    def keep_namesakes_apart(self):
        counted = {ast.unparse(call.args[0]) for tree in self.columns.values() for call in calls(tree, "count")}
        for step in (step for step in self.steps if self.branches(step) == [""] and step not in counted):
            shared = any(mention.count > 1 and mention.properties[0] in NAMING for mention in self.named.get(step, ()))
            if shared and step not in map(ast.unparse, self.columns.values()):
                self.columns[step] = parsed(step)
                self.per += [step] if self.stage.order else []

    def include_zeros(self):
        low = [self.columns[name] for name in self.stage.order if not name.startswith("-")]
        for tree in self.having:
            if OPERATORS[type(tree.ops[0])](0, tree.comparators[0].value):
                low.append(tree.left)
        counted = {name for tree in low if tree in calls(tree, "count", "sum") for name in names(tree)}
        shown = {name for tree in self.columns.values() for name in names(tree, ("has", *TOTALS))}
        if len(shown) == 1 and shown <= set(self.steps) and not self.named and self.before == [{"#": 0}]:
            way = self.lineage(*shown)
            if self.branches(*shown) == [""] and any(self.lineage(name)[0] in way for name in counted - shown):
                self.turn(way)
        kept = {step for name in shown for step in self.lineage(name)}
        for name in counted:
            beyond = [step for step in self.lineage(name) if step not in kept]
            if beyond and beyond[-1] in self.steps:
                equal = [tree for tree in self.tests if isinstance(tree, ast.Compare) and type(tree.ops[0]) is ast.Eq]
                joins = [tree for tree in equal if tree not in self.node_comparisons()]
                compared = [{self.lineage(other)[-1] for other in names(tree)} for tree in joins]
                if self.steps[beyond[-1]].origin or any(beyond[-1] in starts and starts & kept for starts in compared):
                    self.kinds.setdefault(beyond[-1], "optional")

    def turn(self, way):
        """Begin at the first step of the way, and walk back along the rest."""
        old, links = self.steps, dict(self.links)
        labels = {step: re.split("[<>~]", old[step].via)[-1] for step in way}
        self.steps = {way[0]: replace(old[way[0]], origin="", via=labels[way[0]])}
        del self.links[way[0]]
        for nearer, further in zip(way, way[1:], strict=False):
            sign, types = back(*edge(old[nearer])[:2])
            via = sign.join([labels[nearer], "|".join(types), labels[further]])
            self.steps[further] = replace(old[further], origin=nearer, via=via, max=old[nearer].max)
            self.links[further] = links[nearer]
        self.steps |= {name: step for name, step in old.items() if name not in way}

    def mirrors(self):
        earlier = {step.origin for step in self.steps.values()} - {"", *self.steps}
        anchors = {*earlier, *self.named, *list(self.steps)[:1]}
        compared = [{tree.left.id, tree.comparators[0].id} for tree in self.node_comparisons()]
        for pair in combinations([*earlier, *self.steps], 2):
            a, b = sorted(pair, key=lambda step: len(self.branches(step)))
            lifted = any("self" in self.steps[step].flags for step in pair if step in self.steps)
            same = a in self.named and self.named[a] == self.named.get(b)
            if lifted or same or {a, b} in compared or not {a, b} & anchors or not self.out_and_back(a, b):
                continue
            crossed = [self.kinds[step] for step in self.branches(b) if step not in self.branches(a)]
            bare = all(b not in names(tree) for tree in self.tests) and all(
                step.origin != b for step in self.steps.values()
            )
            if self.branches(a)[0] in self.branches(b) and (bare or "has" not in crossed):
                yield a, b

    def node_comparisons(self):
        found = (node for tree in self.tests for node in ast.walk(tree) if isinstance(node, ast.Compare))
        return [node for node in found if isinstance(node.left, ast.Name) and isinstance(node.comparators[0], ast.Name)]

    def out_and_back(self, a, b):
        up, down = self.lineage(a), self.lineage(b)
        if up[-1] != down[-1] or any(is_repeated(self.steps[step]) for step in set(up) ^ set(down)):
            return False
        path = [back(*edge(self.steps[step])[:2]) for step in up if step not in down]
        path += [edge(self.steps[step])[:2] for step in reversed(down) if step not in up]
        return len(path) % 2 == 0 and path == [back(*hop) for hop in reversed(path)]

    def reach(self, step, match):
        if not step.origin:
            return [(None, node) for node in self.data.nodes.values() if set(step.via.split("|")) & set(node.kinds)]
        if "*" in step.via:
            _, types, label = step.via.split("*")
            distances = self.data.distances(match[step.origin], set(types.split("|")) - {""})
            near = {node: hops for node, hops in distances.items() if step.max < 2 or hops <= step.max}
            return [(Trail([None] * hops), node) for node, hops in near.items() if label in node.kinds]
        (way, types, label), start = edge(step), match[step.origin]
        found = list(self.data.hop(start, way, types))
        if step.max != 1:
            ends = {step.id, step.origin}
            may_return = "inclusive" in step.flags or any(
                tree in self.tests and isinstance(tree.ops[0], ast.Eq) and names(tree) == ends
                for tree in self.node_comparisons()
            )
            found = [([], start)] if "inclusive" in step.flags else []
            found += self.data.trails(start, way, types, step.max or len(self.data.links))
            found = [(Trail(trail), node) for trail, node in found if may_return or node is not start]
        return [(link, node) for link, node in found if label in node.kinds]

    def matches(self, branch, outer):
        found = [outer]
        for step in (step for step in self.steps.values() if self.branches(step.id)[0] == branch):
            found = [
                match | {step.id: node, self.links.get(step.id): link}
                for match in found
                for link, node in self.reach(step, match)
            ]
        tests = [tree for tree in self.tests if self.branch_of(tree) == branch]
        found = [match for match in found if all(self.value(tree, match) is True for tree in tests)]
        for step, kind in self.kinds.items():
            if kind == "optional" and self.branches(step)[1] == branch:
                found = [more for match in found for more in self.matches(step, match) or [match]]
        return found

    def value(self, tree, match, group=()):
        def of(part):
            return self.value(part, match, group)

        match tree:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return match.get(name)
            case ast.Attribute(thing, name):
                return of(thing) and of(thing).get(name)
            case ast.UnaryOp(ast.Not(), part):
                return None if of(part) is None else not of(part)
            case ast.BoolOp(op, parts):
                values, decisive = list(map(of, parts)), isinstance(op, ast.Or)
                return decisive if decisive in values else None if None in values else not decisive
            case ast.IfExp(when, then, otherwise):
                return None if of(when) is None else of(then if of(when) else otherwise)
            case ast.Compare(left, [ast.Is()], _):
                return of(left) is None
            case ast.Compare(left, [op], [ast.Name(name)]) if name in self.mentions:
                ((key, values),) = self.mentions[name].tests
                found = of(left) and of(left).get(key)
                return None if found is None else (found in values) == isinstance(op, ast.Eq)
            case ast.Compare(left, [op], [right]) | ast.BinOp(left, op, right):
                sides = of(left), of(right)
                if isinstance(right, ast.Constant) and all(isinstance(side, str) for side in sides):
                    sides = [side.strip().lower() for side in sides]
                return None if None in sides else OPERATORS[type(op)](*sides)
            case ast.Call(ast.Name("has"), [ast.Name(step)]):
                origin = self.steps[step].origin
                return not (origin and match.get(origin) is None) and bool(self.matches(step, match))
            case ast.Call(ast.Name(name), [subject, *_]):
                return self.total(name, subject, sorted(names(tree)), group)

    def total(self, name, subject, things, group):
        is_column = [
            thing not in self.steps and thing[:-1] not in self.steps and thing.startswith("v") for thing in things
        ]
        each = {(*map(match.get, things), match["#"] * any(is_column)): match for match in group}
        present = [match for match in each.values() if all(match.get(thing) is not None for thing in things)]
        values = [value for match in present if (value := self.value(subject, match)) is not None]
        if name == "count":
            if isinstance(subject, ast.Compare | ast.BoolOp | ast.UnaryOp):
                return sum(values)
            return len(values if any(is_column) else set(map(folded, values)))
        if name in ("sum", "list"):
            return sum(values) if name == "sum" else list(set(values))
        return (
            {"avg": statistics.mean, "median": statistics.median, "min": min, "max": max}[name](values)
            if values
            else None
        )

    def identity(self, tree, match):
        is_name = isinstance(tree, ast.Attribute) and tree.attr in NAMING
        return folded(self.value(tree.value if is_name else tree, match))

    def grouped_nodes(self):
        keys = (tree.value if getattr(tree, "attr", "") in NAMING else tree for tree in self.columns.values())
        return {key.id for key in keys if isinstance(key, ast.Name)}

    def cell(self, tree, group):
        """Of several spellings of a group's text, the first is shown: in this graph, that is the usual one."""
        value = self.value(tree, group[0] if group else {}, group)
        if isinstance(value, str) and isinstance(tree, ast.Attribute) and tree.value.id not in self.grouped_nodes():
            return min(self.value(tree, match).strip() for match in group)
        return value

    def give_each_ranked_thing_a_row(self):
        has_totals = self.having or any(calls(tree, *TOTALS) for tree in self.columns.values())
        if self.last and self.stage.top > 1 and not has_totals:
            ranked = self.columns[self.stage.order[0].lstrip("-")]
            if isinstance(ranked, ast.Attribute) and ranked.value.id not in {
                *self.links.values(),
                *self.grouped_nodes(),
            }:
                self.columns[ranked.value.id] = ranked.value

    def rows(self):
        self.give_each_ranked_thing_a_row()
        keys = [tree for tree in self.columns.values() if not calls(tree, *TOTALS)]
        groups = {} if keys else {(): []}
        for match in (match for row in self.before for match in self.matches("", row)):
            groups.setdefault(tuple(self.identity(tree, match) for tree in keys), []).append(match)
        parts = {}
        for group in groups.values():
            first = group[0] if group else {}
            if all(self.value(tree, first, group) is True for tree in self.having):
                row = {name: self.cell(tree, group) for name, tree in self.columns.items()}
                parts.setdefault(tuple(self.identity(self.columns[name], first) for name in self.per), []).append(row)
        rows = [row for part in parts.values() for row in self.top(part)]
        (name, tree), *others = self.columns.items()
        if self.last and not others and isinstance(tree, ast.Attribute) and not self.branch_of(tree):
            return [row for row in rows if row[name] is not None]
        return rows

    def top(self, rows):
        """A row stays if fewer than N are strictly better."""
        if not self.stage.top:
            return rows
        order = [(name.lstrip("-"), -1 if name.startswith("-") else 1) for name in self.stage.order]
        rows = [row for row in rows if all(row[name] is not None for name, _ in order)]
        keys = [[round(sign * row[name], 8) for name, sign in order] for row in rows]
        return [row for row, key in zip(rows, keys, strict=True) if sum(other < key for other in keys) < self.stage.top]
