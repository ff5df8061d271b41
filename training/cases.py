"""Makes several cases of each example: with other vocabularies, other names, other last Plans, and parts missing."""

import ast
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from qa_agent.catalog import Catalog
from qa_agent.plan import Plan
from qa_agent.planners.local import trees
from qa_agent.planners.local.coverage import Coverage
from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.features import LONGEST_PLAN, Features, features
from qa_agent.planners.local.grammar import Grammar
from qa_agent.planners.local.items import Item, Kind, Role
from qa_agent.planners.local.matching import Matcher
from qa_agent.planners.local.parser import Phrases
from qa_agent.planners.local.question import read_question, read_words
from qa_agent.planners.local.schema import schema_items
from qa_agent.planners.local.trees import Tree
from qa_agent.planners.local.vetoes import ignored_definition
from training.canonical import stored_property
from training.linking import TODAY, LinkedGraph, View
from training.notation import Example
from training.oracle import Missing, Unwritable, derive

LONGEST_QUESTION = 56  # word pieces
IN_CONVERSATION = 0.25  # of questions that stand alone
OUT_OF_CONVERSATION = 0.1  # of follow-ups
DEPRIVED = 0.09  # of answerable questions


@dataclass
class Case:
    variant: str
    example: Example
    derivation: Derivation
    features: Features


class CaseMaker:
    def __init__(self, graph: LinkedGraph, phrases: Phrases, seed: int = 0) -> None:
        self.graph, self.phrases = graph, phrases
        self.rng = random.Random(f"{graph.name} {seed}")
        self.skipped: Counter[str] = Counter()
        self._words = cache(lambda number: read_words(graph.plain.linked[number], phrases.encoder, phrases.embed))

    def cases(self) -> Iterator[Case]:
        plain, taught = self.graph.plain, self.graph.taught
        self.phrases.embed(sorted({token.word for linked in plain.linked if linked for token in linked.tokens}))
        yield from self._variant("plain", plain, schema_items(plain.catalog, {}))
        if taught:
            items = schema_items(taught.catalog, taught.vocabulary)
            yield from self._variant("taught", taught, items)
            if self.rng.random() < 0.6:
                yield from self._variant("renamed", plain, self._renamed(schema_items(plain.catalog, {}), items))
            else:
                yield from self._variant("thinned", taught, list(map(self._thinned, items)))

    def _thinned(self, item: Item) -> Item:
        return replace(item, phrases=tuple(phrase for phrase in item.phrases if self.rng.random() < 0.5))

    def _renamed(self, items: list[Item], taught: list[Item]) -> list[Item]:
        """The schema as another modeller might have named it, in words of its vocabulary."""
        names = {}
        for item in taught:
            role = Role.VERB if item.kind == Kind.EDGE else Role.NOUN
            words = [phrase.text for phrase in item.phrases if phrase.role == role and phrase.text != "where"]
            if words and "against" not in item.traits and self.rng.random() < 0.5:
                names[item.kind, item.owner, item.name] = self.rng.choice(words[:4])
        labels = {name: new for (kind, _, name), new in names.items() if kind == Kind.LABEL}
        renamed = []
        for item in items:
            name, context = (
                names.get((item.kind, item.owner, item.name), item.name),
                labels.get(item.context, item.context),
            )
            wording = item.wording.replace(item.name, name).replace(item.context, context)
            renamed.append(replace(item, name=name, context=context, wording=wording))
        return renamed

    def _variant(self, variant: str, view: View, items: list[Item]) -> Iterator[Case]:
        matcher = Matcher(view.catalog, items, self.phrases.embed)
        last: Tree | None = None
        earlier: list[Tree] = []
        for number, example in enumerate(self.graph.examples):
            linked = view.linked[number]
            if not linked or not linked.tokens or (example.is_follow_up and last is None):
                last = None
                continue
            if len(self._words(number)[0]) > LONGEST_QUESTION:
                last = None
                continue

            def grammar(previous: Tree | None, allows: Callable[[Item], bool] = lambda item: True) -> Grammar:
                return Grammar(read_question(linked, self._words(number), matcher, previous, TODAY, allows))  # noqa: B023

            previous = last if example.is_follow_up else None
            if not example.is_follow_up and earlier and self.rng.random() < IN_CONVERSATION:
                previous = self.rng.choice([earlier[-1], self.rng.choice(earlier)])
            derivations = [self._derived(grammar(previous), example, view)]
            tree = derivations[0] and derivations[0].tree
            last = trees.from_plan(trees.to_plan(tree)) if tree else None
            if last:
                earlier.append(last)
                if self.rng.random() < DEPRIVED and (allows := self._depriving(derivations[0], previous)):
                    derivations.append(self._declined(grammar(previous, allows), example, view, example.is_follow_up))
                if example.is_follow_up and self.rng.random() < OUT_OF_CONVERSATION:
                    derivations.append(self._declined(grammar(None), example, view, False))
            for derivation in filter(None, derivations):
                if derivation.tree and ignored_definition(Coverage(derivation)):
                    self.skipped["The vocabulary defines a word otherwise"] += 1
                    continue
                yield Case(variant, example, derivation, features(derivation.grammar.question))

    def _derived(self, grammar: Grammar, example: Example, view: View) -> Derivation | None:
        plan = self._expanded(example.plan, view.catalog)
        try:
            derivation = derive(grammar, plan, example.is_follow_up)
        except Unwritable as error:
            self.skipped[f"{type(error).__name__}: {error}"] += 1
            is_unknowable = plan != example.plan or (isinstance(error, Missing) and str(error) == "value")
            return derive(grammar, None) if is_unknowable else None
        return derivation if len(derivation.choices) < LONGEST_PLAN else None

    def _declined(self, grammar: Grammar, example: Example, view: View, is_follow_up: bool) -> Derivation | None:
        """A decline, unless the Plan can be written all the same."""
        try:
            derive(grammar, self._expanded(example.plan, view.catalog), is_follow_up)
        except Unwritable:
            return derive(grammar, None)
        return None

    def _depriving(self, derivation: Derivation, previous: Tree | None) -> Callable[[Item], bool] | None:
        """A test that takes away one thing which the Plan needs."""
        items = derivation.grammar.items
        chosen = [choice for choice in derivation.choices if choice.decision.step not in ("words", "last word")]
        needed = [items[choice.option.key] for choice in chosen if isinstance(choice.option.key, int)]
        needed = [
            item
            for item in needed
            if item.kind <= Kind.MENTION and not item.traits & {"earlier", "was_tested", "was_shown"}
        ]
        if not needed:
            return None
        lost = self.rng.choice(needed)
        if lost.kind == Kind.MENTION and ("naming" in lost.traits or self.rng.random() < 0.5):
            return lambda item: (
                not (item.mention and item.overlaps(lost) and (item.score > 0.8 or item.name == lost.name))
            )
        if lost.property:
            return lambda item: not (item.property and item.property.name == lost.property.name)
        if lost.kind == Kind.EDGE:
            return lambda item: item.owner != lost.owner
        if len(derivation.grammar.labels) < 3 or previous:
            return None
        gone = {lost.owner, *derivation.grammar.catalog.labels[lost.owner].overlaps}
        gone |= {item.owner for item in items if item.hop and item.hop.target in gone}
        return (lambda item: item.owner not in gone) if derivation.grammar.labels.keys() - gone else None

    def _expanded(self, plan: Plan | None, catalog: Catalog) -> Plan | None:
        """The Plan with the formulas written out, where the catalog does not have them."""
        taught = self.graph.taught
        if plan is None or taught is None or catalog is taught.catalog:
            return plan
        try:
            tree = trees.from_plan(plan)
        except (SyntaxError, LookupError, ValueError):
            return plan
        expander = _Expander(tree, taught.catalog)
        where, show, per = (tuple(map(expander.expand, part)) for part in (tree.where, tree.show, tree.per))
        expanded = replace(tree, where=where, show=show, per=per, order=tree.order and expander.expand(tree.order))
        return plan if expanded == tree else trees.to_plan(expanded)


class _Expander(ast.NodeTransformer):
    def __init__(self, tree: Tree, catalog: Catalog) -> None:
        self.tree, self.catalog = tree, catalog

    def expand(self, clause: str) -> str:
        return ast.unparse(self.visit(trees.parse(clause)))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        prop = stored_property(node, self.tree, self.catalog)
        if prop is None or not prop.formula:
            return node
        step, _ = trees.reference(node.value)
        names = {part.id for part in ast.walk(trees.parse(prop.formula)) if isinstance(part, ast.Name)}
        meanings = {name: f"{ast.unparse(node.value)}.{name}" for name in names}
        if (reached := self.tree.nodes[step]).hop and "." in prop.formula:
            ends = [f"s{reached.parent}", f"s{step}"]
            meanings["start"], meanings["end"] = reversed(ends) if reached.hop.way == "<" else ends
        return self.visit(trees.parse(trees.renamed(prop.formula, meanings)))
