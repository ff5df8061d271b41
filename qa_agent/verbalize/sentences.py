"""Says a checked Plan as short numbered steps."""

import re

from qa_agent.catalog import Catalog
from qa_agent.morphology import is_plural, plural
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, Checked, CheckedStage
from qa_agent.plan.defaults import is_yes_no
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Column,
    Comparison,
    Conditional,
    Element,
    Expansion,
    Expression,
    Formula,
    Item,
    Literal,
    NetworkMeasure,
    Node,
    OverEarlierRows,
    PathCost,
    PropertyValue,
    Window,
    literal,
)
from qa_agent.plan.versus import IN_PERIOD, PERIOD_CHANGE, PERIOD_GROWTH
from qa_agent.text import unused, words_of
from qa_agent.verbalize.links import LinkPhrases
from qa_agent.verbalize.phrases import can_say_its, extreme, period_of
from qa_agent.verbalize.referring import noun_of
from qa_agent.verbalize.wording import joined, without_article

LONGEST_UNNAMED = 5  # words. A result that takes more is given a name, if it is spoken of again.
_COUNTING_WORDS = {"count", "number", "num", "total", "many", "n"}
_RESULT_NOUNS = {"percent": "percentage", "running": "running sum", "moving": "moving average", "corr": "correlation"}


def verbalize(plan: Checked, numbered: bool = True) -> str:
    """The steps go unnumbered in a reading that is itself one of some numbered choices."""
    sentences: list[str] = []
    handed_on: dict[Expression, str] = {}
    for stage, following in zip(plan.stages, (*plan.stages[1:], None), strict=True):
        verbalizer = StageVerbalizer(stage, plan.catalog, handed_on, is_last=following is None)
        said = verbalizer.sentences()
        if following:
            handed_on = verbalizer.handed_on(following, len(sentences))
        sentences += said
    if len(sentences) == 1 or not numbered:
        return " ".join(sentences)
    return " ".join(f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1))


def scope(plan: Checked) -> str:
    """What the rows are limited to, for a heading. A Plan of several stages takes more than a phrase, and gets none."""
    return StageVerbalizer(plan.stages[0], plan.catalog).scope() if len(plan.stages) == 1 else ""


class StageVerbalizer(LinkPhrases):
    """Says one stage, or single expressions of it. `earlier` gives the names of the columns of the stage before."""

    def __init__(
        self, stage: CheckedStage, catalog: Catalog, earlier: dict[Expression, str] | None = None, is_last: bool = True
    ) -> None:
        super().__init__(stage, dict(earlier or {}), catalog)
        self.is_last = is_last
        self._said: dict[str, str] = {}  # how each column was said, where it got no name
        self._showing_step = 1  # which of the sentences says the columns

    def sentences(self) -> list[str]:
        stage = self.stage
        if self._asks_for_any_match() and (facts := [*self._links(CORE), *self._tests(CORE)]):
            return [f"Say whether {joined([*facts, *self._unmentioned()])}."]
        starts = [step.id for step in stage.within(CORE) if step.id not in self.referring.names]
        is_one_start = len(stage.within(CORE)) == len(starts) == 1 and not stage.steps[starts[0]].hop
        is_plain_list = is_one_start and self._lists_only(starts[0])
        if is_plain_list and not stage.late_conditions and not stage.top and not stage.optional_in(CORE):
            self.referring.introduced.update(starts)
            tests = self._tests(CORE)
            sentences = [self._showing() + (f", where {joined(tests)}" if tests else "")]
        else:
            sentences = self._matching(starts)
            sentences.append(self._showing())
        self._showing_step = len(sentences)
        if kept := self.claims([*stage.having, *stage.window_conditions]):
            if any(map(stage.is_measure, stage.columns)):
                sentences.append(f"Keep those where {joined(kept)}")
            else:
                sentences[-1] += f" where {joined(kept)}"
        if stage.top and not self._shows_only_the_top():
            sentences.append(self._top())
        elif stage.order and not stage.top:
            self._add_sorting(sentences)
        if stage.above_zero:
            sentences[-1] += ", leaving out any with 0"
        return [f"{sentence}." for sentence in sentences]

    def scope(self) -> str:
        """The stage's names, conditions and top, without its links: `for team "Billing", where the year is 2026`."""
        stage, steps = self.stage, [step.id for step in self.stage.within(CORE)]
        names = [self.referring.one(step) for step in steps if step in self.referring.names]
        self.referring.introduced.update(steps)
        tests = self._tests(CORE) + self.claims([*stage.late_conditions, *stage.having, *stage.window_conditions])
        parts = [f"for {joined(names)}"] if names else []
        if tests:
            parts.append(f"where {joined(tests)}")
        if stage.top and stage.order:
            name, descends = stage.order[0]
            parts.append(f"the {stage.top} {extreme(stage.columns[name], descends)}{self._within_each()}")
        return ", ".join(parts)

    def _matching(self, starts: list[str]) -> list[str]:
        """The steps that say what is matched: what every row has, what it may have, and the tests that come late."""
        stage, sentences = self.stage, []
        if links := self._links(CORE, with_optional=False):
            sentences.append(f"Find where {joined([*links, *self._tests(CORE)])}")
        elif self._unsaid_tests(CORE):
            taken = joined([self.referring.many(step) for step in starts or (step.id for step in stage.within(CORE))])
            sentences.append(f"{f'Take the {taken}' if taken else 'Keep those'} where {joined(self._tests(CORE))}")
        elif not stage.optional_in(CORE):
            self.referring.introduced.update(starts)
        optional = stage.optional_in(CORE)
        while optional:
            step = optional.pop(0)
            sentences.append(f"Find where {self._facts(step, with_optional=False)}, {self._keeping(step)}")
            optional[:0] = stage.optional_in(step.id)
        self.referring.introduced.update(starts)
        if stage.late_conditions:
            sentences.append(f"Keep those where {joined(self.claims(stage.late_conditions))}")
        return sentences

    def _lists_only(self, step: str) -> bool:
        """Whether the stage shows nothing but this step and its properties."""
        first, *rest = self.stage.columns.values()
        are_own = all(isinstance(value, PropertyValue) and value.thing == first for value in rest)
        return isinstance(first, Node) and first.name == step and are_own and not self.stage.having

    def handed_on(self, following: CheckedStage, steps_before: int) -> dict[Expression, str]:
        """What the following stage calls each of these columns."""
        names: dict[Expression, str] = {}
        for name, column in self.stage.columns.items():
            if column in self.labels:
                said = self.labels[column]
            elif _is_period(column):
                said = f"that {self._noun(column)}"
            elif isinstance(column, Node):
                continue
            else:
                said = self._said.get(name) or self.say(column)
                if _could_be_said_anew(column, following):
                    said += f" from step {steps_before + self._showing_step}"
            names[Column(name, column)] = unused(said, list(names.values()), " ")
        return names

    def title(self, name: str, earlier: dict[str, str]) -> str:
        """A column's title, without its unit. `earlier` holds those of the stage before."""
        column = self.stage.columns[name]
        self.labels |= {
            Column(key, value.source): f"the {earlier[key]}"
            for key, value in self.stage.earlier.items()
            if isinstance(value, Column)
        }
        match column:
            case _ if name in self.stage.aliases and len(name) > 2:
                return self._alias_as_title(words_of(name), column)
            case Node():
                return noun_of(column)
            case PropertyValue(stored=prop) | Formula(definition=prop) | Item(value=PropertyValue(stored=prop)):
                return words_of(prop.name)
            case Expansion(function, (value, _, Literal(period))) if function is IN_PERIOD:
                return f"{self._short(value) or self._noun(value) or 'figure'} in {period}"
            case Call(function) if function.name in functions.DATE_PARTS:
                return function.name
        return self._short(column) or self._noun(column) or words_of(name)

    def _alias_as_title(self, alias: str, column: Expression) -> str:
        """A count that is called "links" is the number of links, and one called "sick" the number of people (sick)."""
        match column:
            case Aggregate(functions.COUNT) | Call(functions.HOPS) if _COUNTING_WORDS.isdisjoint(alias.split()):
                if any(map(is_plural, alias.split())):
                    return f"number of {alias}"
                if isinstance(column, Aggregate) and isinstance(column.subject, Element):
                    return f"number of {self.counted(column.subject)} ({alias})"
        return alias

    def _short(self, value: Expression) -> str:
        said = re.sub(r" \(.*\)$", "", without_article(self.say(value)))
        is_short = len(said.split()) <= LONGEST_UNNAMED + 1 and not said.endswith(" of")
        return said if is_short and not isinstance(value, Window) and value.kind != "boolean" else ""

    # What must exist

    def _unmentioned(self) -> list[str]:
        """A start that nothing else mentions must still exist."""
        read = {
            name for part in self.stage.expressions() if part not in self.referring.naming for name in part.variables()
        }
        unread = [step.id for step in self.stage.within(CORE) if step.id not in self.referring.introduced]
        return [
            f"there is {self.referring.one(step)}"
            for step in unread
            if step in self.referring.names or step not in read
        ]

    def _asks_for_any_match(self) -> bool:
        """Whether the one column is `count(step) > 0`."""
        stage = self.stage
        match list(stage.columns.values()):
            case [Comparison(">", Aggregate(functions.COUNT, Element(), when=None) as count, limit)]:
                has_later_tests = stage.having or stage.late_conditions or stage.window_conditions
                return limit == literal(0) and not has_later_tests and stage.branch_of(count) == CORE
        return False

    # What is shown

    def _showing(self) -> str:
        stage = self.stage
        keys = self._keys()
        measures = [name for name in stage.columns if name not in keys]
        if is_yes_no(stage) and self.is_last:
            sentence = f"Say whether {self.claim(next(iter(stage.columns.values())))}"
        elif self._shows_only_the_top():
            sentence = self._top_alone()
        elif measures and keys:
            group = self._group(keys)
            group += " (sorted)" if self._is_in_order_of_groups() else ""
            sentence = f"For each {group}, {self._figures(measures)}"
        elif measures:
            sentence = self._figures(measures)
            sentence = sentence[0].upper() + sentence[1:]
        else:
            sentence = f"{'List' if self.is_last else 'Take'} {self._listed(keys)}"
        if stage.timeline and not stage.timeline.goes_without_saying and not stage.find(Window):
            sentence += f" (empty {plural(period_of(stage.timeline))} included)"
        if unmentioned := self._unmentioned():
            sentence += f", if {joined(unmentioned)}"
        return sentence

    def _group(self, keys: list[str]) -> str:
        """What one row stands for. A key that takes a clause to say is named, if it is spoken of again."""
        columns = self.stage.columns
        involved = [name for name in keys if _is_involved(columns[name]) and columns[name] not in self.labels]
        said = [self.units([columns[name] for name in keys if name not in involved])]
        for name in involved:
            value = self.say(columns[name])
            value = value if isinstance(columns[name], Conditional) else f"({value})"
            said.append(f"{self._name(name, 'group')} {value}" if self._is_used_again(name) else f"group {value}")
        return joined(list(filter(None, said)))

    def _keys(self) -> list[str]:
        """The columns that say which row it is."""
        stage = self.stage
        windowed = [window.value for window in stage.find(Window)]
        return [
            name
            for name, column in stage.columns.items()
            if column.is_per_match()
            and stage.needs(column)
            and not column.find(OverEarlierRows)
            and column not in windowed
        ]

    def _figures(self, names: list[str]) -> str:
        """What is done for each group, from its verb on."""
        match [self.stage.columns[name] for name in names]:
            case [Aggregate(functions.COUNT, Element() | Column() | Call(functions.COMBINATION) as subject, when=None)]:
                return f"count the {self.counted(subject)}"
        return f"{'show' if self.is_last else 'calculate'} {self._measures(names)}"

    def _listed(self, names: list[str]) -> str:
        first, *rest = (self.stage.columns[name] for name in names)
        if isinstance(first, Node) and not rest:
            return f"the {self.referring.many(first.name)}"
        own = [value for value in rest if isinstance(value, PropertyValue) and value.thing == first]
        if isinstance(first, Node) and len(own) == len(rest):
            properties = joined([words_of(value.stored.name) for value in own])
            return f"the {self.referring.many(first.name)} with their {properties}"
        return joined([self._column(name) for name in names])

    def _measures(self, names: list[str]) -> str:
        columns = [self.stage.columns[name] for name in names]
        changes = [column for column in columns if isinstance(column, Expansion) and column.function is PERIOD_CHANGE]
        said = []
        for name, column in zip(names, columns, strict=True):
            if column in changes and isinstance(column, Expansion):
                said.append(self._versus(column))
            elif not any(_is_part_of_versus(column, change) for change in changes):
                said.append(self._column(name))
                self._just_said = column
        self._just_said = None
        return joined(said)

    def _versus(self, change: Expansion) -> str:
        value, date, earlier, later = map(self.say, change.arguments)
        for column in self.stage.columns.values():
            if isinstance(column, Expansion) and _is_part_of_versus(column, change):
                noun = f"{self.say(column.arguments[2])} figure" if column.function is IN_PERIOD else self._noun(column)
                self.labels[column] = unused(f"the {noun}", list(self.labels.values()), " ")
        return f"{value} in {earlier} and in {later} (by {date}), and the change from the first"

    def _column(self, name: str) -> str:
        column = self.stage.columns[name]
        if isinstance(column, Node):
            return self.referring.one(column.name, "each")
        said = self.say(column)
        if (
            column.kind == "boolean"
            and not column.is_list
            and not isinstance(column, PropertyValue | Column | Aggregate)
        ):
            said = f"whether {said}"
        if (
            _is_period(column)
            or (len(said.split()) <= LONGEST_UNNAMED and not said.startswith("its "))
            or column in self.labels
            or not self._is_used_again(name)
        ):
            self._said[name] = said
            return said
        if self._goes_by_its_noun(column, said):
            self.labels[column] = f"the {self._noun(column)}"
            return said
        return f"{said} as {self._name(name, self._noun(column) or 'result')}"

    def _name(self, name: str, otherwise: str) -> str:
        """Give the column a name in quotes, by which it goes from now on."""
        noun = words_of(name) if name in self.stage.aliases and len(name) > 2 else otherwise
        taken = [label.strip('"') for label in self.labels.values()]
        label = self.labels[self.stage.columns[name]] = f'"{unused(noun, taken, " ")}"'
        return label

    def _goes_by_its_noun(self, column: Expression, said: str) -> bool:
        """Whether "the growth" or "the rank" could mean only this column, which then needs no other name."""
        noun, stage = self._noun(column), self.stage
        if not isinstance(column, Window | Expansion | NetworkMeasure) or not re.match(
            rf"(the|its) (\S+ )?{noun} ", said
        ):
            return False
        parts = dict.fromkeys(part for output in stage.outputs() for part in output.walk())
        things = [*stage.earlier.values(), *(part for step in stage.steps.values() for part in (step.node, step.link))]
        taken = [self._noun(part) for part in parts if part != column]
        taken += [
            words_of(name) for thing in things if isinstance(thing, Element) for name in thing.element_type.properties
        ]
        taken += map(without_article, self.labels.values())
        return noun not in (*taken, "previous", "next")

    def _noun(self, value: Expression) -> str:
        """One or two words for what kind of result it is."""
        match value:
            case Aggregate(functions.COUNT):
                return "count"
            case PathCost():
                return "cost"
            case Aggregate(subject=Formula(definition)) | Formula(definition):
                return words_of(definition.name)
            case Aggregate(function):
                return function.english.removesuffix(" of").format("", "").strip()
            case Window(function) | Expansion(function) | Call(function) | NetworkMeasure(function):
                return _RESULT_NOUNS.get(function.name, function.name)
        return ""

    def _is_used_again(self, name: str) -> bool:
        stage, column = self.stage, self.stage.columns[name]
        if not self.is_last or name in stage.per or (name in dict(stage.order) and not self._is_only_figure(name)):
            return True
        outputs = [
            output for output in stage.outputs() if output != column and not self._comes_right_after(output, column)
        ]
        return any(column in output.walk() for output in outputs)

    def _comes_right_after(self, window: Expression, value: Expression) -> bool:
        """Whether it is a shown window that can say "its" for its value."""
        columns = list(self.stage.columns.values())
        is_next = columns[columns.index(value) + 1 :][:1] == [window]
        return is_next and isinstance(window, Window) and window.value == value and can_say_its(window)

    def _is_only_figure(self, name: str) -> bool:
        """Whether "the highest" can mean nothing but this column."""
        stage = self.stage
        figures = [other for other in stage.columns if other not in self._keys()]
        tested = {part for test in (*stage.having, *stage.window_conditions) for part in test.aggregates()}
        is_only_key = len(stage.order) == 1 and not stage.window_conditions
        return figures == [name] and is_only_key and tested <= {stage.columns[name]}

    # Order and top

    def _shows_only_the_top(self) -> bool:
        """Whether one sentence can say both what is shown and how it is picked: "the 3 films with the highest cost"."""
        stage = self.stage
        if not stage.top or len(stage.order) != 1 or stage.having or stage.window_conditions:
            return False
        things = self._beside_the_order()
        if len(self._keys()) < len(stage.columns) or not things:
            return False
        return stage.top == 1 or (len(things) == 1 and isinstance(things[0], Node))

    def _beside_the_order(self) -> list[Expression]:
        stage = self.stage
        return [column for name, column in stage.columns.items() if name not in (*dict(stage.order), *stage.per)]

    def _top_alone(self) -> str:
        stage, things = self.stage, self._beside_the_order()
        ((name, descends),) = stage.order
        picked = (
            self.units(things) if stage.top == 1 else f"{stage.top} {self.referring.many(min(things[0].variables()))}"
        )
        self._whose = things[0] if len(things) == 1 else None
        key = f"{extreme(stage.columns[name], descends)} {self._again(name)}"
        return f"{'Show' if self.is_last else 'Take'} the {picked} with the {key}{self._within_each()}"

    def _top(self) -> str:
        stage = self.stage
        if not stage.order:
            return f"Keep any {stage.top}{self._within_each()}"
        (name, descends), *_ = stage.order
        end = extreme(stage.columns[name], descends)
        sentence = f"Keep the {stage.top} {end}" if stage.top > 1 else f"Keep the {end}"
        if not self._is_only_figure(name) and (len(stage.columns) > 1 or stage.columns[name].kind == "node"):
            sentence += f" by {self._again(name)}"
        return sentence + self._later_keys() + self._within_each()

    def _add_sorting(self, sentences: list[str]) -> None:
        """An order that the sentence before leaves in no doubt is added to it."""
        stage = self.stage
        (name, descends), *_ = stage.order
        first = f"{extreme(stage.columns[name], descends)} first"
        is_last_said = len(sentences) == self._showing_step and not stage.per
        if is_last_said and self._is_only_figure(name):
            sentences[-1] += f", {first}"
        elif not self._is_in_order_of_groups():
            sentences.append(f"Sort by {self._again(name)}, {first}{self._later_keys()}{self._within_each()}")

    def _is_in_order_of_groups(self) -> bool:
        stage, keys = self.stage, self._keys()
        return len(keys) < len(stage.columns) and stage.order == [(key, False) for key in keys] and not stage.top

    def _later_keys(self) -> str:
        columns = self.stage.columns
        later = self.stage.order[1:]
        return "".join(
            f", then by {self._again(name)} ({extreme(columns[name], descends)} first)" for name, descends in later
        )

    def _within_each(self) -> str:
        per = [self.stage.columns[name] for name in self.stage.per]
        return f", within each {self.units(per)}" if per else ""

    def _again(self, name: str) -> str:
        column = self.stage.columns[name]
        if isinstance(column, PropertyValue):
            return self.measure(column)
        return without_article(self.labels.get(column) or self._said.get(name) or self.say(column))


def _is_period(column: Expression) -> bool:
    return isinstance(column, Call) and column.function.name in functions.DATE_PARTS and column.is_per_match()


def _is_involved(key: Expression) -> bool:
    """Whether a key's words would not fit after "for each"."""
    is_of_two = isinstance(key, Call) and key.function in functions.OF_TWO_VALUES.values()
    return is_of_two or (isinstance(key, Conditional) and key.kind != "boolean")


def _could_be_said_anew(column: Expression, following: CheckedStage) -> bool:
    """Whether the following stage could use the same words for a value of its own."""
    if isinstance(column, Aggregate):
        alike = [
            other
            for other in following.find(Aggregate)
            if (other.function, other.subject.type) == (column.function, column.subject.type)
        ]
        return any(not other.subject.find(Column) for other in alike)
    return bool(following.steps)


def _is_part_of_versus(column: Expression, change: Expansion) -> bool:
    if not isinstance(column, Expansion):
        return False
    is_growth = column.function is PERIOD_GROWTH and column.arguments == change.arguments
    return is_growth or column in change.walk()
