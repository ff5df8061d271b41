"""Finds the choices by which the parser's grammar writes a given Plan."""

import ast

from qa_agent.catalog import Hop
from qa_agent.plan import Plan
from qa_agent.planners.local import trees
from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.functions import COMPARED_WITH, CONSTANTS, FUNCTIONS, Slot, Type, type_of
from qa_agent.planners.local.grammar import TOPS, DeadEnd, Grammar
from qa_agent.planners.local.items import Item, Kind
from qa_agent.planners.local.trees import Tree, parse, property_read, reference
from qa_agent.planners.local.writer import literal_forms
from training.canonical import canonical

_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPERATORS |= {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.And: "and", ast.Or: "or"}
_SHIFTS = ("period before", "period after", "year before", "year after", "its year")
Key = str | int


class Unwritable(Exception):
    """The grammar cannot say this Plan."""


class Missing(Unwritable):
    """The Plan needs a value or a part of the schema that the question does not offer, so it should be declined."""


def derive(grammar: Grammar, plan: Plan | None, is_follow_up: bool = False) -> Derivation:
    """Raises Unwritable."""
    if plan is None:
        return Derivation(grammar, ["decline"])
    try:
        tree = trees.from_plan(plan)
        if tree is None:
            raise Unwritable("stages")
        oracle = _Oracle(grammar, canonical(tree, grammar.catalog))
        oracle.write(is_follow_up)
    except (SyntaxError, LookupError, ValueError, TypeError) as error:
        raise Unwritable(type(error).__name__) from error
    return oracle.derivation


class _Oracle:
    def __init__(self, grammar: Grammar, tree: Tree) -> None:
        self.grammar, self.tree, self.items, self.question = grammar, tree, grammar.items, grammar.question
        self.derivation = Derivation(grammar)
        self.made: dict[int, int] = {}  # from the tree's steps to the derivation's
        self.parents: dict[int, int | None] = {}  # in the tree's numbers, as the derivation has them
        self.count = 0
        self.editing = False
        self.neighbours: dict[int, dict[int, tuple[Hop, int]]] = {step: {} for step in range(len(tree.nodes))}
        for step, node in enumerate(tree.nodes):
            if node.parent is not None and node.hop:
                self.neighbours[node.parent][step] = node.hop, node.depth
                self.neighbours[step][node.parent] = node.hop.back(), node.depth

    def say(self, step: str, key: Key) -> None:
        """A decision with one option has already been taken."""
        decision, forced = self.derivation.decision, self.derivation.forced
        if forced and forced[0].step == step:
            if forced.pop(0).options[0].key != key:
                raise Unwritable(f"no such {step}")
        elif decision and not forced and decision.step == step:
            try:
                self.derivation.choose(key)
            except DeadEnd:
                raise Unwritable(f"no such {step}") from None

    def write(self, is_follow_up: bool) -> None:
        tree = self.tree
        if any(node.hop and node.hop.way == "*" for node in tree.nodes):
            self.editing = is_follow_up
            self._connection()
        else:
            self.editing = is_follow_up and self._graft()
            self.say("mode", "edit" if self.editing else "new")
            self._stage()
        written = self.derivation.tree
        if written is None or len(written.nodes) != self.count:
            raise Unwritable("out of step")

    def _stage(self) -> None:
        tree = self.tree
        for column in tree.show:
            self._clause(column, Slot.COLUMN)
        self.say(Slot.COLUMN, "end")
        self.say("direction", ("descending" if tree.descending else "ascending") if tree.order else "none")
        if tree.order:
            self._clause(tree.order, Slot.ORDER)
            self.say("top", self._top())
        self.say("per", f"column {tree.show.index(tree.per[0])}" if tree.per else "none")
        said: set[object] = set()
        for condition in sorted(tree.where, key=self._place):
            named = self._mention(parse(condition))
            if named is None or named not in said:
                self._clause(condition, Slot.CONDITION)
            said.add(named)
        self.say(Slot.CONDITION, "end")

    def _connection(self) -> None:
        named = [found for text in self.tree.where if (found := self._mention(parse(text)))]
        ends = dict(sorted((reference(parse(name)) or (0, 0), number) for number, name in named))
        if len(self.tree.nodes) != 2 or len(ends) != 2:
            raise Unwritable("connection")
        self.say("mode", "connect")
        self.say("connection", self.tree.show[0].partition("(")[0])
        for number in sorted(ends.values(), key=lambda number: self.items[number].span):
            self.say("named", number)
        self.count = 2

    def _graft(self) -> bool:
        """Pairs as many of the tree's steps as can be with those of the last Plan."""
        previous = self.question.previous
        if previous is None:
            return False
        pairings = [
            self._paired(step, earlier, previous, {})
            for step, node in enumerate(self.tree.nodes)
            for earlier, other in enumerate(previous.nodes)
            if self.grammar.catalog.overlap(node.label, other.label)
        ]
        if not pairings:
            raise Unwritable("nothing shared")
        second_starts = [
            [step for step, node in enumerate(tree.nodes) if step and node.parent is None]
            for tree in (self.tree, previous)
        ]
        for pairing in pairings:
            for step, earlier in zip(*second_starts, strict=False):
                if step not in pairing and earlier not in pairing.values():
                    self._paired(step, earlier, previous, pairing)

        def kept(pairing: dict[int, int]) -> tuple[int, int]:
            self._adopt(pairing, previous)
            return sum(self._kept(clause, None) is not None for clause in self.tree.clauses), len(pairing)

        self.editing = True
        self._adopt(max(pairings, key=kept), previous)
        return True

    def _adopt(self, pairing: dict[int, int], previous: Tree) -> None:
        self.made, self.count = dict(pairing), len(previous.nodes)
        ours = {earlier: step for step, earlier in pairing.items()}
        self.parents = {step: ours.get(previous.nodes[earlier].parent) for step, earlier in pairing.items()}

    def _paired(self, step: int, earlier: int, previous: Tree, pairing: dict[int, int]) -> dict[int, int]:
        pairing[step] = earlier
        around = [
            (number, node.hop, node.depth) for number, node in enumerate(previous.nodes) if node.parent == earlier
        ]
        node = previous.nodes[earlier]
        around += [(node.parent, node.hop.back(), node.depth)] if node.hop else []
        for neighbour, (hop, depth) in self.neighbours[step].items():
            for number, other, other_depth in around:
                is_free = neighbour not in pairing and number not in pairing.values()
                if is_free and depth == other_depth and self._same_hop(hop, other):
                    self._paired(neighbour, number, previous, pairing)
        return pairing

    def _same_hop(self, hop: Hop, other: Hop) -> bool:
        same_way = hop.way == other.way or "~" in (hop.way, other.way)
        return hop.types == other.types and same_way and self.grammar.catalog.overlap(hop.target, other.target)

    def _kept(self, clause: str, slot: Slot | None) -> int | None:
        """The clause of the last Plan that says the same."""
        previous = self.question.previous
        used = trees.references([clause])
        if not self.editing or previous is None or any(step not in self.made for step, _ in used):
            return None
        names = {f"s{step}": f"s{number}" for step, number in self.made.items()}
        for step, is_link in used:
            if is_link:
                end = self._link_end(step)
                if end not in self.made or self.parents.get(end) not in (step, self.tree.nodes[step].parent):
                    return None
                names[f"s{step}_"] = f"s{self.made[end]}_"
        text = clause
        for part in ast.walk(parse(clause)):
            if found := self._mention(part, earlier=True):
                name = next(name for name, old in previous.mentions.items() if old == self.items[found[0]].mention)
                operator = "!=" if isinstance(part.ops[0], ast.NotEq) else "=="
                text = text.replace(ast.unparse(part), f"{found[1]} {operator} {name}")
        text = trees.renamed(text, names)
        for number, item in enumerate(self.items):
            fits = slot is None or ("condition" in item.traits) == (slot == Slot.CONDITION)
            if item.kind == Kind.CLAUSE and fits and item.clause == text:
                return number
        return None

    def _link_end(self, step: int) -> int:
        """The step at which the derivation finds the relationship that reached this step of the tree."""
        parent = self.tree.nodes[step].parent
        if parent is None:
            raise Unwritable("link of a start")
        if parent in self.made and step in self.made:
            return parent if self.parents.get(parent) == step else step
        return parent if step in self._route(parent) else step

    def _place(self, condition: str) -> tuple[bool, int]:
        """What is kept comes first, and the rest in the order of the question's words."""
        places = []
        if self._kept(condition, Slot.CONDITION) is not None:
            return False, 0
        for part in ast.walk(parse(condition)):
            if found := self._mention(part):
                places.append(self.items[found[0]].span[0])
            elif isinstance(part, ast.Constant):
                places += [item.span[0] for item in self.items if item.literal and _says(item, part.value)][:1]
        return True, min(places, default=99)

    def _top(self) -> Key:
        top = self.tree.top
        said = [number for number, item in enumerate(self.items) if item.literal and item.literal.number == top]
        if top > 1 and said:
            return said[0]
        if top and top not in TOPS:
            raise Unwritable("top")
        return f"top {top}" if top else "all"

    def _clause(self, clause: str, slot: Slot) -> None:
        kept = self._kept(clause, slot)
        if kept is None:
            self._expression(parse(clause), slot, None)
        else:
            self.say(slot, kept)

    def _expression(self, part: ast.expr, slot: Slot, subject: Item | None) -> tuple[Type, Item | None]:
        if slot == Slot.WORDS:
            return self._quote(part)
        if isinstance(part, ast.Constant):
            return self._constant(part.value, slot, subject)
        if found := self._mention(part):
            if isinstance(part.ops[0], ast.NotEq):
                self.say(slot, "not")
                slot = Slot.TEST
            self._item(found[0], parse(found[1]), slot)
            return Type.BOOLEAN, None
        if read := property_read(part):
            number = self._property(*read)
            self._item(number, read[0], slot)
            return type_of(self.items[number].property), self.items[number]
        if step := reference(part):
            self._item(self._thing(*step), part, slot)
            return Type.LINK if step[1] else Type.NODE, None
        return self._call(*_operation(part), slot)

    def _call(self, name: str, arguments: list[ast.expr], slot: Slot) -> tuple[Type, Item | None]:
        function = FUNCTIONS.get(name)
        if function is None or len(arguments) != len(function.arguments):
            raise Unwritable(f"function {name}")
        if name in ("<", "<=", ">", ">=") and isinstance(arguments[1], ast.Constant):
            name, arguments[1] = self._as_asked(name, arguments[1])
        self.say(slot, name)
        results: list[tuple[Type, Item | None]] = []
        for argument, wanted in zip(arguments, function.arguments, strict=True):
            if wanted == Slot.COMPARED:
                wanted = COMPARED_WITH.get(results[0][0], Slot.TEXT)
            subject = next((item for _, item in reversed(results) if item), None)
            results.append(self._expression(argument, wanted, subject))
        if name == "has":
            step, _ = reference(arguments[0])
            if self.parents[step] != self.tree.nodes[step].parent and len(self.neighbours[step]) > 1:
                raise Unwritable("has")
        keeps_unit = name in ("sum", "avg", "median", "min", "max", "overall", "each")
        return function.result or results[-1][0], results[-1][1] if keeps_unit else None

    def _as_asked(self, operator: str, constant: ast.Constant) -> tuple[str, ast.Constant]:
        """`>= 2021` for "after 2020" becomes `> 2020`."""
        value = constant.value
        if any(item.literal and _says(item, value) for item in self.items) or not str(value).isdigit():
            return operator, constant
        other, shift = {"<": ("<=", -1), "<=": ("<", 1), ">": (">=", 1), ">=": (">", -1)}[operator]
        shifted = type(value)(int(value) + shift)
        if any(item.literal and item.span[1] and _says(item, shifted) for item in self.items):
            return other, ast.Constant(shifted)
        return operator, constant

    def _constant(self, value: object, slot: Slot, subject: Item | None) -> tuple[Type, Item | None]:
        found = []
        for number, item in enumerate(self.items):
            if item.literal and (self.editing or "earlier" not in item.traits):
                for form, meant in literal_forms(self.question, item, slot, subject).items():
                    is_scaled = form.startswith("times") and form != "times 1"
                    if str(meant) == str(value).removesuffix(".0") and not (is_scaled and value in (0, 1)):
                        is_used = number in self.derivation.used and "earlier" not in item.traits
                        found.append((form in _SHIFTS, "earlier" in item.traits, is_scaled, is_used, number, form))
        is_constant = slot == Slot.NUMBER and value in CONSTANTS
        if found and not (is_constant and min(found)[0]):
            *_, number, form = min(found)
            self.say(slot, number)
            self.say("form", form)
            return (Type.NUMBER, self.items[number]) if slot == Slot.NUMBER else (Type.DATE, subject)
        if is_constant:
            self.say(slot, f"constant {int(value)}")
            return Type.NUMBER, None
        raise Missing("value") if slot == Slot.TEXT else Unwritable(f"constant for {slot}")

    def _quote(self, part: ast.expr) -> tuple[Type, None]:
        linked, text = self.question.linked, str(getattr(part, "value", "")).lower().strip()
        length = len(linked.tokens)
        spans = [(start, end) for start in range(length) for end in range(start + 1, min(start + 6, length) + 1)]
        exact = [span for span in spans if linked.typed(span).lower() == text.strip("@.-%")]
        if not exact:
            raise Unwritable("quote")
        self.say(Slot.WORDS, exact[-1][0])
        self.say("last word", exact[-1][1] - 1)
        return Type.TEXT, None

    def _holds(self, item: Item, name: ast.expr) -> bool:
        step, is_link = reference(name)
        node = self.tree.nodes[step]
        return item.owner.startswith("[") == is_link and self.grammar.holds(item.owner, node.label, node.hop)

    def _mention(self, part: ast.AST, earlier: bool = False) -> tuple[int, str] | None:
        """For a test of a property against a value: the mention that says it, and the step that it is tied to."""
        if not (isinstance(part, ast.Compare) and isinstance(part.ops[0], ast.Eq | ast.NotEq)):
            return None
        read, value = property_read(part.left), part.comparators[0]
        if not read or not isinstance(value, ast.Constant) or not reference(read[0]):
            return None
        wanted = str(value.value).strip().casefold()
        also = {name for text in self.tree.where for name in _tested_with(text, read[0])} | {read[1]}
        found = [
            number
            for number, item in enumerate(self.items)
            if item.mention
            and ("earlier" in item.traits if earlier else self.editing or "earlier" not in item.traits)
            and self._holds(item, read[0])
            and set(item.mention.properties) <= also | set(self.grammar.catalog.owners[item.owner].naming)
            and wanted in (str(stored).strip().casefold() for stored in dict(item.mention.tests).get(read[1], ()))
        ]
        if not found:
            return None

        def worth(number: int) -> tuple[bool, int, float]:
            item = self.items[number]
            return set(item.mention.properties) <= also, len(item.mention.tests), item.score

        return max(found, key=worth), ast.unparse(read[0])

    def _property(self, of: ast.expr, name: str) -> int:
        for number, item in enumerate(self.items):
            if item.kind == Kind.PROPERTY and item.property.name == name and self._holds(item, of):
                return number
        raise Missing("property")

    def _thing(self, step: int, is_link: bool) -> int:
        node = self.tree.nodes[step]
        if is_link:
            forward = node.hop.back() if node.hop.way == "<" else node.hop
            return self._edge(forward, None, along=True)
        if node.label not in self.grammar.labels:
            raise Missing("label")
        # A narrower label, such as Reviewer, is meant where the question says it and the step's edges agree.
        ends = {self.items[self._edge(hop, None)].hop.source for hop, _ in self.neighbours[step].values()}
        said = {token.word.removesuffix("s") for token in self.question.linked.tokens}
        narrower = [label for label in ends if label != node.label and label.lower() in said]
        return self.grammar.labels[narrower[0] if narrower else node.label]

    def _edge(self, hop: Hop, source: str | None, along: bool = False) -> int:
        for number, item in enumerate(self.items):
            leaves = item.hop and self.grammar.catalog.overlap(item.hop.source, source or hop.source)
            if leaves and self._same_hop(hop, item.hop) and not (along and item.hop.way == "<"):
                return number
        raise Missing("edge")

    def _route(self, step: int) -> list[int]:
        """From the nearest step that is made, to this one. Empty if they are not joined."""
        routes = [[step]]
        for route in routes:
            if route[0] in self.made:
                return route
            routes += [[other, *route] for other in self.neighbours[route[0]] if other not in route]
        return []

    def _item(self, number: int, name: ast.expr, slot: Slot) -> None:
        self.say(slot, number)
        step, is_link = reference(name)
        if is_link and not self.count:
            start = self.tree.nodes[step].parent
            self.say("root", self.tree.nodes[start].label)
            self._make(start, None)
        else:
            step = self._link_end(step) if is_link else step
            route = self._route(step)
            self.say("anchor", f"step {self.made[route[0]]}" if route else "second start")
            if not route:
                self._make(step, None)
                return
        route = self._route(step)
        for here, there in zip(route, route[1:], strict=False):
            hop, depth = self.neighbours[here][there]
            edge = self._edge(hop, self.tree.nodes[here].label)
            self.say("walk", edge)
            if hop.way == "~" and self.items[edge].hop.way != "~":
                self.say("walk", "either way")
            if depth != 1:
                self.say("walk", "deep")
            self._make(there, here)
        self.say("walk", "stop")

    def _make(self, step: int, parent: int | None) -> None:
        self.made[step], self.parents[step] = self.count, parent
        self.count += 1


def _says(item: Item, value: object) -> bool:
    literal = item.literal
    return str(value) in (str(literal.number), literal.period, literal.last) or (
        bool(literal.yearless) and str(value)[5:] == literal.yearless
    )


def _tested_with(condition: str, name: ast.expr) -> list[str]:
    reads = (property_read(part) for part in ast.walk(parse(condition)))
    return [read[1] for read in reads if read and ast.unparse(read[0]) == ast.unparse(name)]


def _operation(part: ast.expr) -> tuple[str, list[ast.expr]]:
    """The grammar's function for an expression, and its arguments."""
    if isinstance(part, ast.Call) and isinstance(part.func, ast.Name):
        return part.func.id, list(part.args)
    if isinstance(part, ast.BinOp):
        return _OPERATORS[type(part.op)], [part.left, part.right]
    if isinstance(part, ast.BoolOp):
        first, *rest = part.values
        return _OPERATORS[type(part.op)], [first, rest[0] if len(rest) == 1 else ast.BoolOp(part.op, rest)]
    if isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.Not):
        return "not", [part.operand]
    if isinstance(part, ast.Compare) and len(part.ops) == 1:
        operator, left, right = part.ops[0], part.left, part.comparators[0]
        if isinstance(operator, ast.Is | ast.IsNot):
            return "missing" if isinstance(operator, ast.Is) else "present", [left]
        counts = isinstance(left, ast.Call) and ast.unparse(left.func) == "count" and reference(left.args[0])
        if counts and isinstance(operator, ast.Gt) and ast.unparse(right) == "0":
            return "exists", list(left.args)
        return _OPERATORS[type(operator)], [left, right]
    raise Unwritable(type(part).__name__)
