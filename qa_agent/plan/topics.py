"""What a list of things that are `about` a topic shows without being asked: the best match first, and its passage."""

from qa_agent.catalog import Catalog
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import Aggregate, Expression, MatchPart, PropertyValue, TextMatch
from qa_agent.plan.grouping import group_of
from qa_agent.text import unused


def texts_are_kept_apart(stage: CheckedStage) -> None:
    """Two visits with the same comment are two matches, so a list of the texts also shows whose each is."""
    test = _listed_match(stage)
    if test and _shows_its_text(stage, test) and test.node not in group_of(stage):
        stage.columns = {unused(test.node.name, stage.columns, "_"): test.node, **stage.columns}


def matches_are_shown(stage: CheckedStage, catalog: Catalog) -> None:
    """A row that stands for several matches, such as a document for its chunks, shows the best of them."""
    test = _listed_match(stage)
    if test is None:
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
    if source or not _shows_its_text(stage, test):
        add(MatchPart.PASSAGE)
    if source and not is_source_shown:
        add(MatchPart.SOURCE)


def _listed_match(stage: CheckedStage) -> TextMatch | None:
    """The stage's `about` test, if the stage is a plain list."""
    if stage.aggregates() or stage.window_conditions or any(map(stage.is_measure, stage.columns)):
        return None
    tests = (test for test in stage.conditions if isinstance(test, TextMatch) and stage.branch_of(test) == CORE)
    return next(tests, None)


def _shows_its_text(stage: CheckedStage, test: TextMatch) -> bool:
    shown = (column for column in stage.columns.values() if isinstance(column, PropertyValue))
    return any(column.thing == test.node and column.stored.is_free_text for column in shown)
