"""What people call each column of a result, and its unit."""

from collections.abc import Sequence

from qa_agent.catalog import Property
from qa_agent.morphology import plural
from qa_agent.plan import functions
from qa_agent.plan.checked import Checked
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Column,
    Each,
    Expansion,
    Expression,
    Formula,
    Overall,
    PropertyValue,
    Window,
)
from qa_agent.plan.versus import IN_PERIOD, PERIOD_CHANGE
from qa_agent.text import unused, words_of
from qa_agent.verbalize.sentences import StageVerbalizer


def column_titles(plan: Checked, sources: Sequence[tuple[str, str]]) -> list[str]:
    """A title for people, with its unit, for each of a compiled query's `sources`."""
    earlier: dict[str, str] = {}
    for stage in plan.stages:
        verbalizer = StageVerbalizer(stage, plan.catalog)
        verbalizer.referring.letters.clear()  # "Client B" means nothing away from the reading.
        earlier = {name: verbalizer.title(name, earlier) for name in stage.columns}
    titles: list[str] = []
    for (name, shown), unit in zip(sources, column_units(plan, sources), strict=True):
        label = plan.stages[-1].columns[name].owner
        title = words_of(shown) if shown and label and (shown,) != label.naming else earlier[name]
        title = title[0].upper() + title[1:] + (f" ({unit})" if unit and unit not in title.split() else "")
        titles.append(unused(title, titles, " "))
    return titles


def column_units(plan: Checked, sources: Sequence[tuple[str, str]]) -> list[str]:
    """Such as £ or km, or nothing, for each of a compiled query's `sources`."""
    units = []
    for name, shown in sources:
        column = plan.stages[-1].columns[name]
        units.append(_stored_unit(column.owner.properties[shown]) if shown and column.owner else _unit_of(column))
    return units


def _stored_unit(prop: Property) -> str:
    """A word takes the plural, and an abbreviation such as km does not."""
    return prop.unit or (plural(prop.counted_in) if len(prop.counted_in) > 3 else prop.counted_in)


def _unit_of(value: Expression) -> str:
    match value:
        case PropertyValue(stored=prop) | Formula(definition=prop) if unit := _stored_unit(prop):
            return unit
        case Call(function) | Window(function) | Expansion(function) if function.unit:
            return function.unit
        case Aggregate(functions.COUNT) | Window(functions.RANK):
            return ""
        case Aggregate(subject=inner) | Window(value=inner) | Each(value=inner) | Overall(value=inner):
            return _unit_of(inner)
        case Column(source=inner) | Formula(body=inner):
            return _unit_of(inner)
        case Expansion(function, arguments) if function in (IN_PERIOD, PERIOD_CHANGE):
            return _unit_of(arguments[0])
    return ""
