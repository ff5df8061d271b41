"""Checks a Plan against the catalog."""

import ast
import re

from qa_agent.catalog import Catalog
from qa_agent.plan import defaults, functions, rules, windows
from qa_agent.plan.checked import Branch, Checked, CheckedStage, CheckedStep
from qa_agent.plan.expression_parser import ExpressionParser
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Chain,
    Column,
    Each,
    Expansion,
    Expression,
    Formula,
    Has,
    Item,
    NetworkMeasure,
    Node,
    Overall,
    OverEarlierRows,
    PathCost,
    PropertyValue,
    Variable,
    Window,
    conjuncts,
    keeps_nodes_apart,
)
from qa_agent.plan.function_kinds import WindowFunction
from qa_agent.plan.mirrors import mirrors_differ
from qa_agent.plan.model import Plan, PlanError, Stage
from qa_agent.plan.operations import require_order, require_test
from qa_agent.plan.parser import parse
from qa_agent.plan.steps import check_step
from qa_agent.plan.topics import matches_are_shown, texts_are_kept_apart
from qa_agent.plan.versus import PERIOD_CHANGE, either_period, period_columns
from qa_agent.plan.zeros import percent_keeps_its_whole, zeros_count
from qa_agent.text import name_words, unused

MAX_STAGES = 5
MAX_STEPS = 24
MAX_EXPRESSIONS = 60
_ALIASED = re.compile(r"\s*([^\W\d]\w*)\s*=(?!=)(.*)", re.DOTALL)
_NAMES: dict[type, str] = {Chain: "chain", PathCost: "cost", Overall: "overall", OverEarlierRows: "overall"}

# Each makes one rule of docs/plan.md explicit in the checked stage. The order matters.
DEFAULTS = (
    defaults.lone_test_is_one_answer,
    defaults.cycles_return,
    windows.named_row_is_compared_with_all,
    defaults.namesakes_stay_apart,
    percent_keeps_its_whole,
    zeros_count,
    mirrors_differ,
    windows.sequences_follow_the_periods,
    windows.empty_periods_count,
    windows.series_has_no_gaps,
    defaults.each_thing_has_a_row,
    defaults.lone_value_is_present,
    defaults.zero_is_not_central,
    defaults.likeness_is_explained,
)


def check(plan: Plan, catalog: Catalog) -> Checked:
    if not 1 <= len(plan.stages) <= MAX_STAGES:
        raise PlanError(f"A Plan has one to {MAX_STAGES} stages.")
    for name, mention in plan.mentions.items():
        if not mention.tests or not all(values for _, values in mention.tests):
            raise PlanError(f"The mention {name} needs at least one property and one value.")
    stages: list[CheckedStage] = []
    for number, stage in enumerate(plan.stages, 1):
        earlier = _handed_on(stages[-1], stage) if stages else {}
        parser = ExpressionParser(catalog, dict(earlier), plan.mentions)
        if stages:
            parser.synonyms = {name: earlier[own] for name, own in stages[-1].synonyms().items() if own in earlier}
        checked = _read_stage(stage, earlier, parser)
        checked.feeds_a_sequence = any(map(_has_sequence, plan.stages[number : number + 1]))
        if number == len(plan.stages):
            texts_are_kept_apart(checked)
        _complete(checked, is_last=number == len(plan.stages))
        if stages:
            windows.require_every_period(checked, stages[-1])
        stages.append(checked)
    matches_are_shown(stages[-1], catalog)
    return Checked(plan, tuple(stages), catalog)


def split_column(text: str) -> tuple[str, str]:
    """A column's name, if it has one, and its expression."""
    found = _ALIASED.fullmatch(text)
    return (found[1], found[2].strip()) if found else ("", text.strip())


def _has_sequence(stage: Stage) -> bool:
    """Whether the stage calls a function such as change() with no order of its own, which must see every period."""
    for text in stage.expressions:
        for node in ast.walk(parse(split_column(text)[1])):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                function = functions.FUNCTIONS.get(node.func.id)
                if isinstance(function, WindowFunction) and function.is_sequential and len(node.args) == function.arity:
                    return True
    return False


def _complete(stage: CheckedStage, is_last: bool) -> None:
    for overall in stage.find(Overall):
        stage.subqueries[overall] = _subquery(stage, overall)
    for default in DEFAULTS:
        default(stage, is_last)
    for rule in rules.RULES:
        rule(stage)


def _handed_on(stage: CheckedStage, following: Stage) -> dict[str, Variable]:
    """A stage's columns as the next one sees them. A column that the Plan did not ask for yields its name to a step."""
    yielded = set(stage.added) & {step.id for step in following.steps}
    return {name: _as_variable(name, column) for name, column in stage.columns.items() if name not in yielded}


def _as_variable(name: str, column: Expression) -> Variable:
    if column.kind == "node" and column.owner and not column.is_list:
        return Node(name, column.owner, next((node.any_of for node in column.find(Node)), ()))
    return Column(name, column)


def _read_stage(stage: Stage, earlier: dict[str, Variable], parser: ExpressionParser) -> CheckedStage:
    if len(stage.steps) > MAX_STEPS or len(stage.expressions) > MAX_EXPRESSIONS:
        raise PlanError(f"A stage has at most {MAX_STEPS} steps and {MAX_EXPRESSIONS} conditions and columns.")
    if not stage.show or not 0 <= stage.top < 2**31 or not (stage.steps or earlier):
        raise PlanError("A stage needs a step to start from, something to show, and a top of 0 or more.")
    checked = CheckedStage({step.id: check_step(step, parser) for step in stage.steps}, earlier, top=stage.top)
    for text in stage.show:
        _add_column(checked, parser, text)
    for text in stage.where:
        for condition in conjuncts(require_test(parser.read(text))):
            _conditions_like(condition, checked).append(condition)
    for text in map(str.strip, stage.order):
        name = _add_column(checked, parser, text.removeprefix("-"), reuse=True)
        require_order(checked.columns[name])
        checked.order.append((name, text.startswith("-")))
    checked.per = [_add_column(checked, parser, text, reuse=True) for text in stage.per]
    if any(checked.columns[name].contains(Window) for name in checked.per):
        raise PlanError("`per` sets the group of a rank or a share, so it cannot hold one. Use a later stage.")
    for test in checked.find(Has):
        if test.step not in checked.steps:
            raise PlanError(f"has({test.step}) needs a step of this stage.")
        checked.steps[test.step].branch = Branch.HAS
    defaults.lists_group_by_item(checked, parser)
    defaults.superseded_facts_are_left_out(checked, parser)
    _keep_to_the_compared_periods(checked)
    return checked


def _conditions_like(condition: Expression, stage: CheckedStage) -> list[Expression]:
    """The stage's list for conditions that apply at the same point as this one."""
    if condition.find(Window):
        return stage.window_conditions
    if condition.aggregates():
        return stage.having
    return stage.late_conditions if condition.contains(Each, NetworkMeasure) else stage.conditions


def _add_column(stage: CheckedStage, parser: ExpressionParser, text: str, reuse: bool = False) -> str:
    """Add a column and return its name. What is only ordered by is shown too, so that the order can be seen."""
    alias, source = split_column(text)
    column = parser.read(source)
    if column.kind in ("edge", "path", "null"):
        raise PlanError(f"{source} cannot be a column. Show a step or a property.")
    if (reuse or not alias) and (name := stage.column_of(column)):
        return name
    if isinstance(column, Expansion) and column.function is PERIOD_CHANGE:
        for name, part in period_columns(column).items():
            _name_column(stage, parser, part, alias if part is column else "", name)
        return stage.column_of(column)
    if isinstance(column, Window) and not stage.column_of(column.value):
        _name_column(stage, parser, column.value, "", _default_name(column.value), taken={alias})
    return _name_column(stage, parser, column, alias, _default_name(column))


def _name_column(
    stage: CheckedStage,
    parser: ExpressionParser,
    column: Expression,
    alias: str,
    default: str,
    taken: set[str] | None = None,
) -> str:
    others = {name for name, other in parser.names.items() if other != column}
    name = alias or unused(default, {*stage.columns, *others, *(taken or ())}, "_")
    if name in stage.columns or (name in others and stage.step_of(name) in stage.steps):
        raise PlanError(f"The name {name} is used twice.")
    stage.columns[name] = parser.names[name] = column
    if alias:
        stage.aliases.add(alias)
    return name


def _default_name(column: Expression) -> str:
    match column:
        case Node(name) | Column(name):
            return name
        case PropertyValue(stored=prop) | Formula(definition=prop):
            return prop.name
        case Item(value=inner) | Each(value=inner):
            return _default_name(inner)
        case Aggregate(function, PropertyValue(stored=prop) | Formula(definition=prop)) if function not in (
            functions.COUNT,
            functions.LIST,
        ):
            return "_".join([function.name, *name_words(prop.name)])
        case _ if column.kind == "boolean":
            return "answer"
        case Aggregate(function) | Call(function) | Window(function) | Expansion(function) | NetworkMeasure(function):
            return function.name
    return _NAMES.get(type(column), "value")


def _keep_to_the_compared_periods(stage: CheckedStage) -> None:
    """Where every figure belongs to a `versus`, a match outside its periods can add nothing but a row of zeros."""
    changes = [part for part in stage.find(Expansion) if part.function is PERIOD_CHANGE]
    compared = {aggregate for change in changes for aggregate in change.aggregates()}
    periods = dict.fromkeys(map(either_period, changes))
    if len(periods) == 1 and compared >= set(stage.aggregates()) and not stage.find(Each):
        stage.implied.extend(periods)


def _subquery(stage: CheckedStage, overall: Overall) -> CheckedStage:
    """The stage that works out an `overall`: only the steps that it needs, and for `every` their conditions."""
    variables = [part for part in overall.value.walk_deep() if isinstance(part, Variable)]
    conditions = []
    if overall.side_of:
        kept = _side_of(stage, overall.side_of.name)
        conditions = [test for test in stage.conditions if stage.ends_of(stage.needs(test)) <= kept]
        conditions = [test for test in conditions if stage.ends_of(stage.needs(test))]
    else:
        kept = stage.span(stage.ends_of(variable.name for variable in variables))
    earlier = {
        name: CheckedStep(node) for name, node in stage.earlier.items() if name in kept and isinstance(node, Node)
    }
    subquery = CheckedStage(earlier | stage.subtree(kept), {}, {overall.name: overall.value}, conditions=conditions)
    for step in subquery.steps.values():
        if step.branch is Branch.HAS and not overall.side_of:
            step.branch = None
    _complete(subquery, is_last=False)
    subquery.columns = {overall.name: overall.value}  # Namesakes are taken together, for there must be one row.
    return subquery


def _side_of(stage: CheckedStage, step: str) -> set[str]:
    """The step, and those that it reaches without going toward what the stage groups by."""
    keys = [*stage.columns.values(), *(key for each in stage.find(Each) for key in each.keys)]
    grouped = stage.ends_of(
        part.name for key in keys for part in key.outside_aggregates() if isinstance(part, Variable)
    )
    toward = stage.span({step, *grouped}) - {step}
    side = {name for name in stage.steps if not stage.span({step, name}) & toward}
    side = {name for name in side if stage.lineage(name)[-1] == stage.lineage(step)[-1]}
    neighbours = [name for name in toward if len(stage.span({step, name})) == 2]
    if step in grouped or step not in stage.steps or len(neighbours) != 1:
        raise PlanError(f"every({step}) needs a group that lies on one side of {step}. Show the thing that must pass.")
    for test in stage.conditions:
        read = stage.ends_of(stage.needs(test))
        on_a_link = any(stage.step_of(name) != name for name in test.variables())
        # "Other people who saw all of Ann's films" leaves Ann out of the group, and no film out of the whole.
        if keeps_nodes_apart(test) and step not in read and read & grouped:
            continue
        if read & side and not on_a_link and (read - side or stage.needs(test) - set(stage.steps)):
            raise PlanError(f"With every({step}), a condition on {step}'s side cannot read anything else.")
    return side
