"""Writes a finished sketch as a Plan. The tree is already its steps."""

import re
from collections.abc import Iterable
from dataclasses import replace

from qa_agent.plan import Plan, Stage, Step
from qa_agent.plan.parser import attribute
from qa_agent.planners.voter.sketch import HOLE, Misfit, Sketch, node_var
from qa_agent.planners.voter.tags import COMPARING, LESS, MORE, SAME
from qa_agent.planners.voter.trees import beyond, neighbours
from qa_agent.text import name_words

_SIGNS = {SAME: "==", MORE: ">", LESS: "<"}


class Drafter:
    """`taken` holds names that an earlier Plan uses. With `lifted`, new steps may return to where that one began."""

    def __init__(self, sketch: Sketch, taken: Iterable[str] = (), lifted: bool = False) -> None:
        self.sketch, self.nodes, self.taken, self.lifted = (
            sketch,
            tuple(sketch.nodes),
            {"as", "if", "in", "is", "or", *taken},
            lifted,
        )
        self.ids: dict[str, str] = {}

    def plan(self, start: tuple[int, str] | None = None) -> Plan:
        """`start` is a node that already has a step or a column, and its name."""
        sketch, every = self.sketch, set(range(len(self.nodes)))
        shown = [*sketch.groups, *sketch.columns, *sketch.totals]
        keys = [key for key, _ in sketch.order]
        if sketch.mean_of:
            if sketch.order or sketch.having or not sketch.groups:
                raise Misfit
            first = self._stage(every, start, [*sketch.groups, f"each = {sketch.mean_of}"], [f"{sketch.mean_of} >= 0"])
            return Plan((first, Stage((), show=("average = avg(each)",))), sketch.mentions)
        picked = sketch.nodes_in(sketch.picking)
        if not picked or (
            not sketch.totals and sketch.nodes_in("".join(sketch.columns)) <= picked | sketch.nodes_in("".join(keys))
        ):
            return Plan(
                (
                    self._stage(
                        every,
                        start,
                        [*sketch.groups, *sketch.columns, *[sketch.picking] * bool(picked), *sketch.totals],
                        sketch.having,
                        True,
                    ),
                ),
                sketch.mentions,
            )
        # First pick the top, or those that pass the having. Then go on from them.
        if sketch.picking != node_var(pivot := min(picked)):
            if not sketch.totals or len(sketch.totals) > 1 or sketch.top:
                raise Misfit
            first = self._stage(every, start, [f"picked = {sketch.picking}"], sketch.having)
            return Plan((first, Stage((), show=("count(picked)",))), sketch.mentions)
        wanted, needed = (
            sketch.nodes_in("".join(shown)),
            sketch.nodes_in("".join([*keys, *sketch.having, *sketch.conditions])),
        )
        sides = [beyond(self.nodes, pivot, other) for other, _ in neighbours(self.nodes, pivot)]
        later = set().union(*(side for side in sides if side & wanted))
        limiting = later & (needed | set(sketch.cuts) | ({start[0]} if start else set()))
        if limiting and not sketch.totals and sketch.top <= 1 and not sketch.having and "(" not in "".join(keys):
            return Plan((self._stage(every, start, [*shown, sketch.picking], [], True),), sketch.mentions)
        first = self._stage(every if limiting else every - later, start, [sketch.picking], sketch.having, True)
        if start and start[0] in later:
            raise Misfit
        name = self.ids[sketch.picking]
        return Plan((first, self._stage(later | {pivot}, (pivot, name), shown, [], again=True)), sketch.mentions)

    def _stage(
        self,
        nodes: set[int],
        start: tuple[int, str] | None,
        show: list[str],
        having: list[str],
        ranked: bool = False,
        again: bool = False,
    ) -> Stage:
        sketch = self.sketch
        root = start[0] if start else self._root(nodes)
        self.ids = {node_var(root): start[1] if start else self._fresh(self.nodes[root].label)}
        steps, where = [] if start else [Step(self.ids[node_var(root)], "", self.nodes[root].label)], []
        waiting = [root]
        while waiting:
            here = waiting.pop(0)
            for there, hop in neighbours(self.nodes, here):
                if there not in nodes or node_var(there) in self.ids:
                    continue
                label, origin = self.nodes[there].label, self.ids[node_var(here)]
                name = self.ids[node_var(there)] = self._fresh(label)
                if hop.way in COMPARING:
                    steps.append(Step(name, "", label))
                    where += [
                        f"{attribute(origin, one)} {_SIGNS[hop.way]} {attribute(name, one)}" for one in hop.types
                    ] + [f"{name} != {origin}"]
                else:
                    lifted = (self.lifted or again or self.nodes[there].twin >= 0) and not sketch.words.has(
                        "other else"
                    )
                    steps.append(
                        Step(
                            name,
                            origin,
                            str(hop._replace(source=self.nodes[here].label, target=label)),
                            flags=("self",) * lifted,
                        )
                    )
                    self.ids[f"\0e{max(here, there)}\0"] = f"{name}_"
                where += [f"not has({name})"] * (there in sketch.cuts)
                waiting.append(there)
        where = [
            text
            for text in sketch.conditions
            if sketch.nodes_in(text) <= nodes and not (again and sketch.nodes_in(text) == {root})
        ] + where
        stage = Stage(tuple(steps), self._filled([*where, *having]), self._filled(show))
        if not ranked:
            return stage
        order = self._filled(["-" * descends + key for key, descends in sketch.order])
        return replace(stage, order=order, top=sketch.top, per=self._filled(sketch.groups * bool(sketch.top)))

    def _root(self, nodes: set[int]) -> int:
        """A named node if one stands outside every negated branch, or else the subject."""
        sketch = self.sketch
        subject = sketch.subject if sketch.subject in nodes else min(sketch.nodes_in(sketch.picking))
        ascending = any(not descends and "(" in key for key, descends in sketch.order) or bool(sketch.having)
        clear = [
            node
            for node in sorted(sketch.pinned & nodes)
            if not {*sketch.cuts, sketch.part} & set(sketch.route(subject, node))
        ]
        return clear[0] if clear and not ascending else subject

    def _fresh(self, label: str) -> str:
        initial = next((word[0] for word in name_words(label) if re.match("[a-z]", word)), "n")
        name = next(name for number in range(1, 99) if (name := initial + str(number) * (number > 1)) not in self.taken)
        self.taken.add(name)
        return name

    def _filled(self, texts: list[str]) -> tuple[str, ...]:
        if any(found[0] not in self.ids for text in texts for found in HOLE.finditer(text)):
            raise Misfit
        return tuple(dict.fromkeys(HOLE.sub(lambda found: self.ids[found[0]], text) for text in texts))
