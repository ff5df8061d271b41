"""An answer taken apart: the chain of the bank's one-hop questions, each with its answer from the graph."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.bank.pairs import edge_pairs, property_pairs
from qa_agent.catalog import Hop
from qa_agent.compiler.emit import name_of
from qa_agent.desk.cells import cell_text
from qa_agent.desk.matches import bare, is_open, narrowed, select, showing, unfolded
from qa_agent.desk.nodes import describe
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.graph.values import plain
from qa_agent.morphology import plural
from qa_agent.plan import Checked, check
from qa_agent.plan.checked import CORE, CheckedStage, Place
from qa_agent.plan.terms import Term
from qa_agent.verbalize.sentences import Speaker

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
    plan = check(answer.plan, assistant.catalog)
    chain = [one for index in range(len(plan.stages)) for one in _Tracer(assistant, plan, index).exchanges()]
    rows = [_row_text(row) for row in answer.rows[: NAMES_SHOWN if len(answer.columns) == 1 else ROWS_SHOWN]]
    last = Exchange(_last_question(assistant, plan, answer), _some(rows, len(answer.rows), "; "), len(answer.rows))
    return [*chain, last]


@dataclass
class _Tracer:
    assistant: Assistant
    plan: Checked
    index: int
    walked: list[str] = field(default_factory=list)
    said: list[Term] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stage = unfolded(self.plan.stages[self.index])
        self.speaker = Speaker(self.stage, self.plan.catalog)
        self.subjects = {name: "each of those" for name, term in self.stage.earlier.items() if term.op == "node"}

    def exchanges(self) -> Iterator[Exchange]:
        stage = self.stage
        if self.index:
            before = Speaker(self.plan.stages[self.index - 1], self.plan.catalog).sentence()
            rows = select(
                self.assistant.graph, self.plan, self.index - 1, self.plan.stages[self.index - 1], "RETURN count(*)"
            )
            yield Exchange(before, f"{rows[0][0]:,} to go on from", rows[0][0])
        left = [place for place in stage.places.values() if is_open(stage, place.id)]
        while left:
            ready = [place for place in left if stage.branches(place.id) == [CORE]] or left
            moves = [(place, place.parent, place) for place in ready if place.parent in self.subjects]
            moves += [
                (place, step, stage.places[step])
                for place in ready
                for step in self.walked
                if stage.places[step].parent == place.id
            ]
            place, origin, by = moves[0] if moves else (min(ready, key=self._rarity), "", None)
            left.remove(place)
            self.walked.append(place.id)
            part = narrowed(stage, self.walked)
            reached = self._reach(part, place)
            if by is None:
                yield reached._replace(question=f"Which {plural(reached.question)} do we start from?")
            elif by.connects:
                yield from self._connection(part, by)
            else:
                assert by.hop is not None
                hop = by.hop if by is place else by.hop.back()
                again = "" if by.depth == 1 else f" And so on, to {f'{by.depth} links' if by.depth else 'any depth'}."
                yield reached._replace(question=self._asked(hop, self.subjects[origin]) + again, via=str(hop))

    def _rarity(self, place: Place) -> tuple[float, bool]:
        named = self.stage.mentions_of(place.id)
        return sum(one.count for one in named) / max(place.label.count, 1) if named else 2, bool(place.parent)

    def _reach(self, part: CheckedStage, place: Place) -> Exchange:
        """The nodes at this step. The question holds only their noun."""
        owner = place.label
        tail = f"""
            WITH DISTINCT at0 WHERE at0 IS NOT NULL WITH {name_of("at0", owner)} AS name ORDER BY name
            RETURN count(*), collect(name)[..{NAMES_SHOWN}]"""
        [[count, held]] = select(
            self.assistant.graph, self.plan, self.index, showing(part, bare([place.node], "at")), tail
        )
        names = [cell_text(plain(name)).strip() for name in held]
        few = owner.has_names and 0 < count <= NAMES_IN_QUESTION
        one = f"that {owner.noun}" if count == 1 else f"each of those {count:,} {plural(owner.noun)}"
        self.subjects[place.id] = (
            " or ".join(filter(None, [", ".join(names[:-1]), names[-1]])) if few and names else one
        )
        new = [term for term in part.tests(CORE) + part.tests(place.id) if term not in self.said]
        self.said += new
        told = [term for term in dict.fromkeys(new) if term.name != "implied" and term not in self.speaker.said]
        kept = [self.speaker.say(term) for term in told if term not in part.differ]
        if len(self.walked) > 1:
            kept += [f"it is {self.speaker.names[place.id]}"] if place.id in self.speaker.names else []
        kept += ["it is not the one that we came from"] * any(term in part.differ for term in told)
        return Exchange(owner.noun, _some(names, count, ", "), count, kept=" and ".join(kept))

    def _asked(self, hop: Hop, subject: str) -> str:
        catalog = self.plan.catalog
        pairs, questions = edge_pairs(catalog, self.assistant.graph_index.vocabulary), []
        for edge in catalog.edges_of(hop):
            ways = [edge.hop] * edge.joins(hop.source, ">", hop.target) * (hop.way != "<")
            ways += [edge.hop.back()] * edge.joins(hop.source, "<", hop.target) * (hop.way != ">")
            questions += [pairs[way].about(subject) for way in ways]
        return " Or: ".join(dict.fromkeys(questions)) or f"What does {hop} lead to from {subject}?"

    def _connection(self, part: CheckedStage, place: Place) -> Iterator[Exchange]:
        """The links of one shortest chain."""
        assert place.link is not None
        tail = """
            WITH [n IN nodes(path0) | elementId(n)] AS ids, path0 ORDER BY ids
            RETURN count(DISTINCT ids),
                   collect([ids, [r IN relationships(path0) | [type(r), elementId(startNode(r))]]])[0]"""
        graph = self.assistant.graph
        [[count, first]] = select(graph, self.plan, self.index, showing(part, bare([place.link], "path")), tail)
        ends = " and ".join(self.speaker.say(self.stage.places[step].node) for step in self.walked[-2:])
        yield Exchange(f"How many shortest chains join {ends}?", f"{count:,}" + ". One of them:" * (count > 1), count)
        ids, links = first or ([], [])
        nodes = describe(graph, self.plan.catalog, ids)
        for here, there, (type_, start) in zip(ids, ids[1:], links, strict=False):
            hop = Hop(nodes[here].label, ">" if start == here else "<", (type_,), nodes[there].label)
            yield Exchange(self._asked(hop, nodes[here].name), f"On this chain: {nodes[there].name}", 1, str(hop))


def _last_question(assistant: Assistant, plan: Checked, answer: Answer) -> str:
    """A lone property has a pair of its own. Otherwise what is left to do is the question itself."""
    stage = plan.stages[-1]
    term, *others = stage.columns.values()
    owner = term.args[0].owner if term.op == "property" and not others else None
    pair = property_pairs(owner, assistant.graph_index.vocabulary).get(term.about.name) if owner else None
    if pair and owner and not owner.is_type:
        named = stage.mentions_of(term.args[0].name)
        return pair.about(" or ".join(one.shown for one in named) or f"each {owner.noun}")
    return f"So: {answer.question}"


def _row_text(row: list[object]) -> str:
    first, *rest = [cell for cell in row if cell is not None] or [None]
    return cell_text(first) + "".join(f" {cell}" if isinstance(cell, str) else f" ({cell_text(cell)})" for cell in rest)


def _some(names: list[str], count: int, between: str) -> str:
    more = f" and {count - len(names):,} more" * (count > len(names))
    return between.join(names) + more if names else f"{count:,}" if count else "None."
