"""A one-stage Plan as the parser handles it: a tree of steps, and clauses whose text refers to them by number."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from qa_agent.catalog import Catalog, Hop
from qa_agent.catalog.hops import read_path, spell, unspell
from qa_agent.plan import Mention, Plan, Stage, Step
from qa_agent.plan.parser import python_expression
from qa_agent.text import name_words, unused

_REFERENCE = re.compile(r"s(\d+)(_?)")


@dataclass(frozen=True)
class Node:
    """A step. A start has no parent and no hop. `depth` is the Plan's `max`."""

    label: str
    parent: int | None = None
    hop: Hop | None = None
    depth: int = 1


@dataclass(frozen=True)
class Tree:
    """In a clause, `s0` is the first step's node and `s1_` the relationship that reached the second."""

    nodes: tuple[Node, ...]
    where: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    order: str = ""
    descending: bool = False
    top: int = 0
    per: tuple[str, ...] = ()
    mentions: dict[str, Mention] = field(default_factory=dict)

    @property
    def clauses(self) -> tuple[str, ...]:
        return (*self.show, *self.where, *filter(None, [self.order]), *self.per)

    def above(self, step: int) -> Iterator[int]:
        """The step, its parent, and so on up to its start."""
        current: int | None = step
        while current is not None:
            yield current
            current = self.nodes[current].parent


def parse(text: str) -> ast.expr:
    return python_expression(text.strip())


def aggregates(clause: str) -> bool:
    return bool(re.search(r"\b(count|sum|avg|min|max|median|percent)\(", clause))


def reference(expression: ast.AST) -> tuple[int, bool] | None:
    """If it names a step: the step's number, and whether it means the relationship."""
    found = _REFERENCE.fullmatch(expression.id) if isinstance(expression, ast.Name) else None
    return (int(found[1]), bool(found[2])) if found else None


def references(clauses: Iterable[str]) -> set[tuple[int, bool]]:
    return {found for clause in clauses for part in ast.walk(parse(clause)) if (found := reference(part))}


def property_read(expression: ast.AST) -> tuple[ast.expr, str] | None:
    """If it reads a property: of what, and which."""
    if isinstance(expression, ast.Attribute):
        return expression.value, expression.attr
    if isinstance(expression, ast.Subscript) and isinstance(expression.slice, ast.Constant):
        return expression.value, str(expression.slice.value)
    return None


def renamed(clause: str, names: Mapping[str, str]) -> str:
    """The clause with names replaced by expressions, in one standard spelling."""

    class Renamer(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parse(names[node.id]) if node.id in names else node

        def visit_Call(self, node: ast.Call) -> ast.expr:
            node.args = list(map(self.visit, node.args))
            return node

    return ast.unparse(Renamer().visit(parse(clause)))


def without_the_named_one(tree: Tree) -> Tree:
    """For "born in the same year as X": the named thing that others are matched with is not one of them."""
    where = list(tree.where)
    for condition in tree.where:
        if same := re.fullmatch(r"s(\d+)([.\[].+) == s(\d+)\2", condition):
            first, second = (tree.nodes[int(number)] for number in (same[1], same[3]))
            is_named = any(re.fullmatch(rf"s({same[1]}|{same[3]}) == M\d+", text) for text in tree.where)
            if is_named and first.label == second.label and first.parent is None and second.parent is None:
                where.append(f"s{same[1]} != s{same[3]}")
    return replace(tree, where=tuple(dict.fromkeys(where)))


def is_absurd(tree: Tree) -> bool:
    """Whether it compares something with itself, or asks which of two things is the greater."""
    for clause in tree.clauses:
        for part in ast.walk(parse(clause)):
            if isinstance(part, ast.Compare):
                is_ordering = isinstance(part.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
                if ast.dump(part.left) == ast.dump(part.comparators[0]) or (is_ordering and reference(part.left)):
                    return True
    return False


def tested_steps(tree: Tree) -> set[int]:
    """The steps that `has` is applied to."""
    return {int(number) for clause in tree.clauses for number in re.findall(r"\bhas\(s(\d+)\)", clause)}


def from_plan(plan: Plan) -> Tree | None:
    """None if the Plan says more than a tree can. A step that nothing refers to gets a condition of its own."""
    stage = plan.stages[0]
    if len(plan.stages) > 1 or len(stage.order) > 1 or any(step.flags for step in stage.steps):
        return None
    numbers = {step.id: number for number, step in enumerate(stage.steps)}
    nodes = []
    for step in stage.steps:
        if step.origin:
            (hop,) = read_path(step.via)
            nodes.append(Node(hop.target, numbers[step.origin], hop, step.max))
        else:
            nodes.append(Node(unspell(step.via)))
    names = {f"{name}{mark}": f"s{number}{mark}" for name, number in numbers.items() for mark in ("", "_")}
    show = []
    for column in stage.show:
        titled = re.fullmatch(r"\s*(\w+)\s*=(?!=)(.+)", column)
        show.append(renamed(titled[2] if titled else column, names))
        if titled:
            names.setdefault(titled[1], show[-1])
    key = stage.order[0].strip() if stage.order else ""
    tree = Tree(
        tuple(nodes),
        tuple(renamed(condition, names) for condition in stage.where),
        tuple(show),
        renamed(key.removeprefix("-"), names) if key else "",
        key.startswith("-"),
        stage.top,
        tuple(renamed(column, names) for column in stage.per),
        plan.mentions,
    )
    taken = {step for step, _ in references(tree.clauses)} | {node.parent for node in nodes}
    loose = [number for number, node in enumerate(nodes) if number not in taken and node.hop]
    return replace(tree, where=(*tree.where, *(f"has(s{number})" for number in loose)))


def to_plan(tree: Tree, start: tuple[int, str] | None = None) -> Plan:
    """The Plan that a person would write: no idle step, a start at the named thing, and letters for ids.

    `start` gives a step that must come first, and its id.
    """
    fixed_ids = dict([start] if start else [])
    kept = _needed_steps(tree, fixed_ids)
    tree = _without_idle_tests(tree)
    neighbours: dict[int, list[int]] = {number: [] for number in sorted(kept)}
    for number in neighbours:
        if (parent := tree.nodes[number].parent) in kept and parent is not None:
            neighbours[parent].append(number)
            neighbours[number].append(parent)
    names: dict[str, str] = {}
    steps: list[Step] = []

    def add(number: int, origin: int | None) -> None:
        node = tree.nodes[number]
        initial = next((word[0] for word in name_words(node.label) if word[0].isascii() and word[0].isalpha()), "n")
        name = names[f"s{number}"] = fixed_ids.get(number) or unused(initial, set(names.values()))
        if origin is None:
            steps.append(Step(name, "", spell(node.label)))
        else:
            child = number if node.parent == origin else origin
            hop = tree.nodes[child].hop
            assert hop is not None
            hop = (hop if child == number else hop.back())._replace(source=tree.nodes[origin].label, target=node.label)
            names[f"s{child}_"] = f"{name}_"
            steps.append(Step(name, names[f"s{origin}"], str(hop), tree.nodes[child].depth))
        for neighbour in neighbours[number]:
            if neighbour != origin:
                add(neighbour, number)

    for number in (*fixed_ids, *_named_starts(tree, kept), *neighbours):
        if f"s{number}" not in names:
            add(number, None)
    order = ("-" if tree.descending else "") + renamed(tree.order, names) if tree.order else ""
    if tree.descending and isinstance(parse(tree.order or "0"), ast.BinOp | ast.Compare | ast.BoolOp):
        order = f"-({order[1:]})"
    where, show, per = (tuple(renamed(text, names) for text in part) for part in (tree.where, tree.show, tree.per))
    stage = Stage(tuple(steps), where, show, (order,) if order else (), tree.top, per)
    said = set(re.findall(r"\w+", " ".join(tree.clauses)))
    return Plan((stage,), {name: mention for name, mention in tree.mentions.items() if name in said})


def _needed_steps(tree: Tree, also: Iterable[int] = ()) -> set[int]:
    """The steps that the clauses refer to, any others that are asked for, and those between them."""
    tested, wanted = tested_steps(tree), set(also)
    for step, is_link in references(tree.clauses):
        wanted.add(step)
        node = tree.nodes[step]
        if node.parent is not None and (is_link or step in tested or (node.hop and node.hop.way == "*")):
            wanted.add(node.parent)
    kept = {above for step in wanted for above in tree.above(step)}
    for number, node in enumerate(tree.nodes):
        children = [other for other in kept if tree.nodes[other].parent == number]
        if node.parent not in kept and number not in wanted and len(children) < 2:
            kept.discard(number)
    return kept


def _without_idle_tests(tree: Tree) -> Tree:
    """A step must match anyway, so a plain `has` on it says nothing more."""
    return replace(tree, where=tuple(text for text in tree.where if not re.fullmatch(r"has\(s\d+\)", text)))


def _named_starts(tree: Tree, kept: set[int]) -> list[int]:
    """The steps that are tied to a mention and lie in no `has`, the one that fits fewest nodes first."""
    if any(node.hop and node.hop.way == "*" for node in tree.nodes):
        return []
    tested, named = tested_steps(tree), []
    for condition in tree.where:
        if (found := re.fullmatch(r"s(\d+) == (\w+)", condition)) and found[2] in tree.mentions:
            step, mention = int(found[1]), tree.mentions[found[2]]
            in_first_tree = set(tree.above(step)) & set(tree.above(min(kept)))
            if in_first_tree and not tested.intersection(tree.above(step)):
                named.append((mention.count, step))
    return [step for _, step in sorted(named)]


def signature(tree: Tree, catalog: Catalog) -> str:
    """The same for two trees that differ only in their start, their numbering or the order of their clauses."""
    kept = _needed_steps(tree)
    tree = _without_idle_tests(tree)
    values = {name: repr(repr(mention.tests)) for name, mention in tree.mentions.items()}
    anonymous = values | {f"s{step}{mark}": "other" for step in kept for mark in ("", "_")}
    colours = {}
    for step in kept:
        label = catalog.labels[tree.nodes[step].label]
        own = [text for text in tree.clauses if re.search(rf"\bs{step}\b", text)]
        said = sorted(renamed(text, anonymous | {f"s{step}": "this"}) for text in own)
        colours[step] = hash(
            (min([*label.within, label.name], key=lambda name: len(catalog.labels[name].within)), *said)
        )
    links = [(step, node, node.hop) for step in kept if (node := tree.nodes[step]).parent in kept and node.hop]
    for _ in range(3):
        around: dict[int, list[int]] = {step: [] for step in kept}
        for step, node, hop in links:
            assert node.parent is not None
            around[node.parent].append(hash((hop.way, hop.types, node.depth, colours[step])))
            around[step].append(hash((hop.back().way, hop.types, node.depth, colours[node.parent])))
        colours = {step: hash((colours[step], *sorted(around[step]))) for step in kept}
    names = values | {f"s{step}": str(abs(colour)) for step, colour in colours.items()}
    names |= {f"s{step}_": str(abs(colours[step] + colours[node.parent or 0])) for step, node, _ in links}
    parts = [sorted({renamed(text, names) for text in part}) for part in (tree.where, tree.show, tree.per)]
    ranking = (renamed(tree.order, names), tree.descending, tree.top) if tree.order else ()
    return repr((parts, ranking, sorted(colours.values())))
