"""What a follow-up builds on: the last Plan's final stage as a tree to edit, and any stages before it."""

import re
from dataclasses import dataclass, replace

from qa_agent.catalog import Catalog
from qa_agent.catalog.hops import spell
from qa_agent.linking import Linked
from qa_agent.linking.pronouns import PLURAL, POINTING, SINGULAR
from qa_agent.plan import Plan, PlanError, Stage, Step, check
from qa_agent.plan.expressions import Node
from qa_agent.planners.local import trees
from qa_agent.planners.local.grammar import MOST_STEPS
from qa_agent.planners.local.trees import Tree

PICKED = "picked"  # the column in which a stage hands on the things that its top kept


@dataclass(frozen=True)
class Basis:
    """`picked` is the step of the tree that stands for what the `earlier` stages hand on."""

    tree: Tree
    earlier: tuple[Stage, ...] = ()
    picked: int = 0

    def plan_of(self, edited: Tree) -> Plan:
        """The whole Plan, for a tree that was made by editing this one."""
        if not self.earlier:
            return trees.to_plan(edited)
        own = trees.to_plan(edited, start=(self.picked, PICKED))
        (last,) = own.stages
        clauses = [text for stage in self.earlier for text in (*stage.where, *stage.show, *stage.order)]
        said = set(re.findall(r"\w+", " ".join(clauses)))
        mentions = {name: mention for name, mention in self.tree.mentions.items() if name in said}
        return Plan((*self.earlier, replace(last, steps=last.steps[1:])), mentions | own.mentions)

    def with_subject(self, edited: Tree) -> Tree:
        """For "where is each from?": the things of the last answer stay beside what is asked of them."""
        if any(map(trees.aggregates, edited.clauses)) or edited.top:
            return edited
        return replace(edited, show=tuple(dict.fromkeys([*_things_shown(self.tree)[:1], *edited.show])))


def basis_of(plan: Plan | None, linked: Linked, catalog: Catalog) -> Basis | None:
    """None if there is no last Plan, or the parser cannot edit it."""
    if plan is None:
        return None
    try:
        checked = check(plan, catalog)
    except PlanError:
        return None
    *earlier, last = plan.stages
    if earlier:
        handed_on = checked.stages[-2].columns.get(PICKED)
        if not isinstance(handed_on, Node) or any(step.origin not in _ids(last) for step in last.steps):
            return None
        last = replace(last, steps=(Step(PICKED, "", spell(handed_on.labels[0])), *last.steps))
    tree = trees.from_plan(replace(plan, stages=(last,)))
    if tree is None or len(tree.nodes) > MOST_STEPS or any(node.label not in catalog.labels for node in tree.nodes):
        return None
    basis = Basis(tree, tuple(earlier))
    return _going_on_from_top(basis) if _points_at_top(tree, linked) else basis


def _ids(stage: Stage) -> set[str]:
    return {"", PICKED, *(step.id for step in stage.steps)}


def _points_at_top(tree: Tree, linked: Linked) -> bool:
    """As "what did they buy?" does after "the top 5 customers"."""
    if not tree.top or not _things_shown(tree):
        return False
    pronouns = PLURAL | POINTING | SINGULAR if tree.top == 1 else PLURAL | POINTING
    return any(token.word in pronouns for token in linked.tokens)


def _going_on_from_top(basis: Basis) -> Basis:
    """The ranking becomes a stage of its own, so that no edit can change which things it picks."""
    tree, thing = basis.tree, _things_shown(basis.tree)[0]
    *earlier, ranking = basis.plan_of(tree).stages
    show = [f"{PICKED} = {text}" if own == thing else text for own, text in zip(tree.show, ranking.show, strict=True)]
    where = tuple(text for text in tree.where if not trees.aggregates(text))
    listing = replace(tree, where=where, show=(thing,), order="", descending=False, top=0, per=())
    return Basis(listing, (*earlier, replace(ranking, show=tuple(show))), int(thing.removeprefix("s")))


def _things_shown(tree: Tree) -> list[str]:
    return [text for text in tree.show if re.fullmatch(r"s\d+", text) and text not in tree.per]
