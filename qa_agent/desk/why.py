"""An answer taken apart: the chain of the bank's one-hop questions, each with its answer from the graph."""

from collections.abc import Iterator
from typing import NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.bank.pairs import edge_pairs, property_pairs
from qa_agent.catalog import Hop
from qa_agent.catalog.stored import name_of
from qa_agent.desk.cells import cell_text
from qa_agent.desk.matches import narrowed, raw_columns, select, unfolded
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.execution.nodes import describe
from qa_agent.graph.values import plain
from qa_agent.morphology import plural
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE, CheckedStage, CheckedStep
from qa_agent.plan.expressions import Expression, Node, PropertyValue
from qa_agent.verbalize import StageVerbalizer

NAMES_SHOWN = 6
NAMES_IN_QUESTION = 3
ROWS_SHOWN = 3


class Exchange(NamedTuple):
    """`count` is how many things the answer holds. `kept` says which conditions they had to meet."""

    question: str
    answer: str
    count: int  # type: ignore[assignment]
    via: str = ""
    kept: str = ""


def why(assistant: Assistant, answer: Answer) -> list[Exchange]:
    """Each hop is run by itself, from the start, so a chain that comes to nothing shows where."""
    if not answer.plan:
        raise Refused("This answer was not built from one-hop pairs, so there is no chain to show.")
    plan = assistant.runner().prepare(answer.plan)
    chain = [exchange for index in range(len(plan.stages)) for exchange in _Tracer(assistant, plan, index).exchanges()]
    rows = [_row_text(row) for row in answer.rows[: NAMES_SHOWN if len(answer.columns) == 1 else ROWS_SHOWN]]
    last = Exchange(_last_question(assistant, plan, answer), _some(rows, len(answer.rows), "; "), len(answer.rows))
    return [*chain, last]


class _Tracer:
    """Walks one stage. `subjects` holds the words for what each walked step has reached."""

    def __init__(self, assistant: Assistant, plan: Checked, index: int) -> None:
        self.assistant, self.plan, self.index = assistant, plan, index
        self.stage = unfolded(plan.stages[index])
        self.verbalizer = StageVerbalizer(self.stage, plan.catalog)
        self.subjects = {name: "each of those" for name, value in self.stage.earlier.items() if isinstance(value, Node)}
        self.walked: list[str] = []
        self.said: list[Expression] = []

    def exchanges(self) -> Iterator[Exchange]:
        stage = self.stage
        if self.index:
            yield self._stage_before()
        left = [step for step in stage.steps.values() if not stage.is_inside_has(step.id)]
        while left:
            step, origin, edge = self._next_move(left)
            left.remove(step)
            self.walked.append(step.id)
            part = narrowed(stage, self.walked)
            reached = self._reach(part, step)
            if edge is None:
                yield reached._replace(question=f"Which {plural(step.label.noun)} do we start from?")
            elif edge.connects:
                yield from self._connection(part, edge)
            else:
                assert edge.hop is not None
                hop = edge.hop if edge is step else edge.hop.back()
                question = self._question(hop, self.subjects[origin])
                if edge.depth != 1:
                    question += f" And so on, to {f'{edge.depth} links' if edge.depth else 'any depth'}."
                yield reached._replace(question=question, via=str(hop))

    def _stage_before(self) -> Exchange:
        before = self.plan.stages[self.index - 1]
        [[count]] = select(self.assistant.graph, self.plan, self.index - 1, before, "RETURN count(*)")
        said = " ".join(StageVerbalizer(before, self.plan.catalog).sentences())
        return Exchange(said, f"{count:,} to go on from", count)

    def _next_move(self, left: list[CheckedStep]) -> tuple[CheckedStep, str, CheckedStep | None]:
        """The step to reach next, the step to come from, and the one of them that holds their edge, if any."""
        ready = [step for step in left if self.stage.branch_at(step.id) == CORE] or left
        for step in ready:
            if step.parent in self.subjects:
                return step, step.parent, step
        for step in ready:
            for child in (self.stage.steps[name] for name in self.walked):
                if child.parent == step.id:
                    return step, child.id, child
        return min(ready, key=self._rarity), "", None

    def _rarity(self, step: CheckedStep) -> tuple[float, bool]:
        mentions = self.stage.mentions_of(step.id)
        share = sum(mention.count for mention in mentions) / max(step.label.count, 1) if mentions else 2
        return share, bool(step.parent)

    def _reach(self, part: CheckedStage, step: CheckedStep) -> Exchange:
        """The nodes at this step, as an exchange whose question is still to be filled in."""
        label = step.label
        tail = f"""
            WITH DISTINCT at0 WHERE at0 IS NOT NULL WITH {name_of("at0", label)} AS name ORDER BY name
            RETURN count(*), collect(name)[..{NAMES_SHOWN}]"""
        nodes = part.ungrouped(raw_columns([step.node], "at"))
        [[count, stored_names]] = select(self.assistant.graph, self.plan, self.index, nodes, tail)
        names = [cell_text(plain(name)).strip() for name in stored_names]
        if label.has_names and names and count <= NAMES_IN_QUESTION:
            self.subjects[step.id] = " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        elif count == 1:
            self.subjects[step.id] = f"that {label.noun}"
        else:
            self.subjects[step.id] = f"each of those {count:,} {plural(label.noun)}"
        return Exchange("", _some(names, count, ", "), count, kept=" and ".join(self._new_conditions(part, step)))

    def _new_conditions(self, part: CheckedStage, step: CheckedStep) -> list[str]:
        referring = self.verbalizer.referring
        new = [test for test in dict.fromkeys(part.tests(CORE) + part.tests(step.id)) if test not in self.said]
        self.said += new
        said = [self.verbalizer.claim(test) for test in new if test in part.conditions and test not in referring.naming]
        if len(self.walked) > 1 and step.id in referring.names:
            said.append(f"it is {referring.names[step.id]}")
        if any(test in part.differ for test in new):
            said.append("it is not the one that we came from")
        return said

    def _question(self, hop: Hop, subject: str) -> str:
        catalog = self.plan.catalog
        pairs, ways = edge_pairs(catalog, self.assistant.graph_index.vocabulary), []
        for edge in catalog.edges_of(hop):
            if hop.way != "<" and edge.joins(hop.source, ">", hop.target):
                ways.append(edge.hop)
            if hop.way != ">" and edge.joins(hop.source, "<", hop.target):
                ways.append(edge.hop.back())
        questions = dict.fromkeys(pairs[way].about(subject) for way in ways)
        return " Or: ".join(questions) or f"What does {hop} lead to from {subject}?"

    def _connection(self, part: CheckedStage, step: CheckedStep) -> Iterator[Exchange]:
        """The links of one shortest chain."""
        assert step.link is not None
        tail = """
            WITH [n IN nodes(path0) | elementId(n)] AS ids, path0 ORDER BY ids
            RETURN count(DISTINCT ids),
                   collect([ids, [r IN relationships(path0) | [type(r), elementId(startNode(r))]]])[0]"""
        graph = self.assistant.graph
        [[count, first]] = select(graph, self.plan, self.index, part.ungrouped(raw_columns([step.link], "path")), tail)
        ends = " and ".join(map(self.verbalizer.referring.one, self.walked[-2:]))
        answer = f"{count:,}. One of them:" if count > 1 else f"{count:,}"
        yield Exchange(f"How many shortest chains join {ends}?", answer, count)
        ids, links = first or ([], [])
        nodes = describe(graph, self.plan.catalog, ids)
        for here, there, (link_type, start) in zip(ids, ids[1:], links, strict=False):
            hop = Hop(nodes[here].label, ">" if start == here else "<", (link_type,), nodes[there].label)
            yield Exchange(self._question(hop, nodes[here].name), f"On this chain: {nodes[there].name}", 1, str(hop))


def _last_question(assistant: Assistant, plan: Checked, answer: Answer) -> str:
    """A lone property has a pair of its own. Otherwise what is left to do is the question itself."""
    stage = plan.stages[-1]
    match list(stage.columns.values()):
        case [PropertyValue(Node(step, label), stored)]:
            if pair := property_pairs(label, assistant.graph_index.vocabulary).get(stored.name):
                names = " or ".join(mention.shown for mention in stage.mentions_of(step))
                return pair.about(names or f"each {label.noun}")
    return f"So: {answer.question}"


def _row_text(row: list[object]) -> str:
    first, *rest = [cell for cell in row if cell is not None] or [None]
    return cell_text(first) + "".join(f" {cell}" if isinstance(cell, str) else f" ({cell_text(cell)})" for cell in rest)


def _some(names: list[str], count: int, between: str) -> str:
    if not names:
        return f"{count:,}" if count else "None."
    more = f" and {count - len(names):,} more" if count > len(names) else ""
    return between.join(names) + more
