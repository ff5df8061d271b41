"""Cypher that makes a window's list of results from {0}, the list of its rows' values in order.

Cypher has no window functions, and a fold that appends to a list takes n² steps. These take about n.
"""

from collections.abc import Callable

_BLOCK = 8


def for_each_row(result: str) -> str:
    """`result` reads i, the row's place from 0."""
    return f"[i IN range(0, size({{0}}) - 1) | {result}]"


def since_last(test: str, result: str) -> str:
    """`result` reads i, and `first`: the place of the last row up to i that passes the test, or -1 if none does."""
    return (
        f"COLLECT {{{{ WITH [-1] + [i IN range(0, size({{0}}) - 1) WHERE {test}] + [size({{0}})] AS sums "
        "UNWIND range(0, size(sums) - 2) AS span WITH sums[span] AS first, sums[span + 1] AS last "
        f"UNWIND [i IN range(first, last - 1) WHERE i >= 0] AS i RETURN {result} }}}}"
    )


def accumulated(start: str, combine: Callable[[str, str], str]) -> str:
    """Each value combined with all those before it.

    Short blocks are totalled, and the totals are accumulated by doubling the span. Each row then goes on from the
    total of the blocks before its own.
    """

    def folded(initial: str, values: str) -> str:
        return f"reduce(sums = {initial}, item IN {values} | {combine('sums', 'item')})"

    totals = f"[i IN range(0, size({{0}}) - 1, {_BLOCK}) | {folded(start, f'{{0}}[i..i + {_BLOCK}]')}]"
    spans = f"[i IN range(0, 30) WHERE {_BLOCK} * 2 ^ i < size({{0}}) | toInteger(2 ^ i)]"
    doubled = f"CASE WHEN i < span THEN sums[i] ELSE {combine('sums[i]', 'sums[i - span]')} END"
    before = f"[{start}] + reduce(sums = {totals}, span IN {spans} | [i IN range(0, size(sums) - 1) | {doubled}])"
    within_block = folded(f"part[i / {_BLOCK}]", f"{{0}}[i - i % {_BLOCK}..i + 1]")
    return f"[part IN [{before}] | {for_each_row(within_block)}][0]"
