"""The kinds of function that a Plan has. functions.py lists the functions themselves.

A signature maps the kinds of the arguments to the kind of the result. `a|b` takes either kind, `any` takes all, `whole`
takes a whole number written out, and `...` repeats the kind before it. The result `same` is the first argument's kind,
`amount` is that too but never a year, `list` is a list of it, and `unchanged` is the first argument itself.

In English and Cypher, {0} is the first argument. In English, {rest} lists the others, and `|` parts the wordings
for one argument and for two. A scalar function's Cypher gets its arguments without brackets, so write `({0}) * 2`.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from qa_agent.plan.expressions import Call, Expression

# What a template cannot say is written by a function, from the call and the Cypher of its arguments.
Writer = Callable[[Call, Sequence[str]], str]


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    """The prompt lists together the functions that share a `prompt` line. A Plan cannot name one that has none."""

    name: str
    signatures: dict[str, str]
    english: str
    _: KW_ONLY
    prompt: str = ""
    unit: str = ""
    validate: Callable[[Sequence[Expression]], None] | None = None

    def __repr__(self) -> str:
        return self.name

    @property
    def arity(self) -> int:
        """How many values it takes, before any keys or steps that may follow them."""
        return 1 + next(iter(self.signatures)).count(",")


@dataclass(frozen=True, eq=False, repr=False)
class ScalarFunction(Function):
    """`denial` is the English of a test's opposite. `labels` gives the texts that it may return, in their order."""

    cypher: str | Writer
    _: KW_ONLY
    is_infix: bool = False  # its Cypher needs brackets inside another operation
    denial: str = ""
    labels: Callable[[Call], list[str]] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class AggregateFunction(Function):
    """Its English stands before the name of what it is taken over, as in "the average price"."""

    cypher: str
    _: KW_ONLY
    counts_repeats: bool = True  # seeing a thing twice would change the result
    is_additive: bool = False  # it is 0 over nothing, and its groups add up to a whole
    english_of_dates: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class WindowFunction(Function):
    """Its Cypher makes the list of results from {0}, the list of the rows' values in order.

    In its English, {row} is what a row stands for, such as a month. `english_after` follows its value.
    """

    cypher: str
    _: KW_ONLY
    english_after: str = ""
    is_sequential: bool = True  # it follows the periods, or an order given after its value
    adds_up: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Macro(Function):
    """Stands for the Plan expression `expands_to`, in which the arguments are x and y."""

    expands_to: str
    _: KW_ONLY
    tests_subject: bool = False  # y is a test of each x, so steps that only y reads must not remove an x


@dataclass(frozen=True, eq=False, repr=False)
class NetworkFunction(Function):
    """Worked out before the query runs, by the measure of the same name in algorithms/networks.py.

    `zero_means` says what is true of a node whose value is 0, if that leaves it no claim to be among the highest.
    """

    _: KW_ONLY
    zero_means: str = ""


class SpecialForm(Function):
    """Read by the parser itself, because its arguments are not plain values. It has a class of expression to itself."""

    def __init__(self, name: str, prompt: str) -> None:
        super().__init__(name, {}, "", prompt=prompt)
