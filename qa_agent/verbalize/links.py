"""Says what a stage matches: its edges, and the conditions of each branch."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from qa_agent.catalog import Catalog, Edge
from qa_agent.morphology import root
from qa_agent.plan.checked import CheckedStage, CheckedStep
from qa_agent.plan.expressions import Expression
from qa_agent.text import words_of
from qa_agent.verbalize.phrases import Phrases
from qa_agent.verbalize.wording import edge_phrase, joined

MOST_TYPES_SAID = 4  # Where an edge takes every type that it could, more than these are not listed.


class Link(NamedTuple):
    """An edge as a sentence: two steps, the verb between them, and what follows."""

    subject: str
    verb: str
    object: str
    manner: str = ""


class LinkPhrases(Phrases):
    def __init__(self, stage: CheckedStage, labels: dict[Expression, str], catalog: Catalog) -> None:
        super().__init__(stage, labels)
        self.catalog = catalog

    def branch(self, step: str, is_denied: bool) -> str:
        first = self.stage.steps[step]
        if is_denied and step in self.referring.names:
            return f"it is not so that ({self.branch(step, False)})"
        if not is_denied:
            return self._facts(first)
        if first.hop:
            link = self._edge(first)
            ends = [self.referring.one(end, "no" if end == step else "") for end in (link.subject, link.object)]
            denial = f"{ends[0]} {link.verb} {ends[1]}{link.manner}"
        else:
            denial = f"there is {self.referring.one(step, 'no')}"
        rest = [*self._links(step, skipped=step), *self._tests(step)]
        return f"{denial} (for which {joined(rest)})" if rest else denial

    def _facts(self, first: CheckedStep, with_optional: bool = True) -> str:
        """The edges and conditions of the branch that begins at this step."""
        exists = [] if first.hop else [f"there is {self.referring.one(first.id)}"]
        return joined([*exists, *self._links(first.id, with_optional=with_optional), *self._tests(first.id)])

    def _links(self, branch: str, skipped: str = "", with_optional: bool = True) -> list[str]:
        """The branch's edges. One that shares a thing with the edge before it is joined to that."""
        said: list[str] = []
        one = self.referring.one
        last = None
        is_simple = False  # whether the last clause has one subject, and ends with an object of that subject
        has_two_objects = False
        for step in (step for step in self.stage.within(branch) if step.hop and step.id != skipped):
            link = self._edge(step)
            if last and link.subject == last.object and not last.manner and not has_two_objects:
                pronoun = "who" if self._is_person(link.subject) else "which"
                said[-1] += f", {pronoun} {link.verb} {one(link.object)}{link.manner}"
                is_simple = False
            elif last and is_simple and link.subject == last.subject and not link.manner:
                said[-1] += f" and {'' if link.verb == last.verb else f'{link.verb} '}{one(link.object)}"
                has_two_objects = True
            else:
                said.append(f"{one(link.subject)} {link.verb} {one(link.object)}{link.manner}")
                is_simple, has_two_objects = not link.manner, False
            last = link
        optional = self.stage.optional_in(branch) if with_optional else []
        return said + [f"({self.branch(step.id, False)}, {self._keeping(step)})" for step in optional]

    def _is_person(self, step: str) -> bool:
        return step in self.stage.steps and self.stage.steps[step].label.person

    def _tests(self, branch: str) -> list[str]:
        return self.claims(self._unsaid_tests(branch))

    def _unsaid_tests(self, branch: str) -> list[Expression]:
        """The branch's conditions, but for those that a name or the word "other" already says."""
        stage, referring = self.stage, self.referring
        tests = dict.fromkeys([*stage.conditions, *stage.differ])
        said = [*referring.naming, *filter(referring.says_apart, referring.differ)]
        return [test for test in tests if test not in said and stage.branch_of(test) == branch]

    def _edge(self, step: CheckedStep) -> Link:
        hop = step.hop
        assert hop is not None
        if step.connects:
            manner = f" by {_quoted(hop.wanted)} links" if hop.wanted else ""
            manner += f" in up to {step.depth} links" if step.depth > 1 else ""
            manner += f", not by way of {_quoted(hop.banned)}" if hop.banned else ""
            return Link(step.parent, "is connected to", step.id, manner)
        edges = self.catalog.edges_of(hop)
        verb = " or ".join(dict.fromkeys(map(_verb, edges)))
        if len(hop.types) > MOST_TYPES_SAID and set(hop.types) == set(self.catalog.types_between(hop)):
            verb = "has any link to"
        manner = ""
        if hop.way == "~" and any(edge.joins(hop.target, ">", hop.source) for edge in edges):
            manner = " (either way)" if any(edge.joins(hop.source, ">", hop.target) for edge in edges) else ""
        if step.depth != 1:
            manner += f" in up to {step.depth} steps" if step.depth else " in any number of steps"
            manner += " (or is that very one)" if step.is_inclusive else ""
        goes_along = hop.way == ">" or (hop.way == "~" and edges[0].joins(hop.source, ">", hop.target))
        return Link(step.parent, verb, step.id, manner) if goes_along else Link(step.id, verb, step.parent, manner)

    def _keeping(self, optional: CheckedStep) -> str:
        """Says which end of an optional branch stays without the other."""
        if not optional.parent or optional.parent in self.referring.names:
            return "if any"
        return f"keeping {self.referring.many(optional.parent)} with none"


def _verb(edge: Edge) -> str:
    """A vocabulary may say "is in the genre", and the noun is about to follow."""
    noun = words_of(edge.end)
    verb = re.sub(rf"( the| an?)? {re.escape(noun)}$", "", edge_phrase(edge))
    # A question "is tagged" Python, but it is tagged with a tag.
    passive = re.fullmatch(r"(?:is|was) (\w+ed)", verb)
    return f"{verb} with" if passive and root(passive[1]) == root(noun) else verb


def _quoted(names: Sequence[str]) -> str:
    return " or ".join(f'"{words_of(name)}"' for name in names)
