"""What a list of things that are `about` a topic shows without being asked: the best match first, and its passage."""

from qa_agent.catalog import Catalog
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import Aggregate, Expression, MatchPart, TextMatch
from qa_agent.plan.grouping import group_of
from qa_agent.text import unused


def matches_are_shown(stage: CheckedStage, catalog: Catalog) -> None:
    """A row that stands for several matches, such as a document for its chunks, shows the best of them."""
    tests = (test for test in stage.conditions if isinstance(test, TextMatch) and stage.branch_of(test) == CORE)
    test = next(tests, None)
    if test is None or stage.aggregates() or stage.window_conditions or any(map(stage.is_measure, stage.columns)):
        return
    has_own_row = test.node in group_of(stage)
    relevance = TextMatch(test.node, test.topic, MatchPart.RELEVANCE)

    def add(part: MatchPart) -> str:
        column: Expression = TextMatch(test.node, test.topic, part)
        if not has_own_row:
            column = Aggregate(functions.OF_BEST_MATCH, column, column.type, options=(relevance,))
        name = unused(part.value, {*stage.columns, *stage.variables()}, "_")
        stage.columns[name] = column
        return name

    source = catalog.source_of(test.topic.labels)
    is_source_shown = any(source and column.owner is catalog.labels[source.target] for column in stage.columns.values())
    if not stage.order:
        stage.order.append((add(MatchPart.RELEVANCE), True))
    add(MatchPart.PASSAGE)
    if source and not is_source_shown:
        add(MatchPart.SOURCE)
