"""When two results hold the same rows. Selection, the digest of a kept question and `eval` all judge it here."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

Table = Sequence[Sequence[Any]]
Comparison = Callable[[Table, Table], bool]


def cell_key(cell: Any) -> str:
    """The same text for equal cells. Stored digests are made of these, so the spelling must not change."""
    if isinstance(cell, list):
        return f"[{','.join(sorted(map(cell_key, cell)))}]"
    if isinstance(cell, float):
        return f"{cell:.12g}"  # The last digits of a sum depend on the order of its terms.
    return json.dumps(cell, sort_keys=True)


def row_key(row: Iterable[Any]) -> str:
    return f"({','.join(map(cell_key, row))})"


def digest(rows: Table) -> str:
    """The same for the same rows in any order."""
    text = f"[{','.join(sorted(map(row_key, rows)))}]"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def same_rows(rows: Table, others: Table) -> bool:
    """Whether each row comes as often in both, in any order."""
    return Counter(map(row_key, rows)) == Counter(map(row_key, others))


def holds_table(rows: Table, table: Table, agree: Comparison = same_rows) -> bool:
    """Whether some choice of the rows' columns gives the table. `agree` is also asked about the first few columns."""
    if not rows or not table:
        return not rows and not table

    def can_extend(chosen: tuple[int, ...]) -> bool:
        if len(chosen) == len(table[0]):
            return True
        wanted = [row[: len(chosen) + 1] for row in table]
        # Of several equal columns, only one is tried.
        unused: dict[Hashable, int] = {
            row_key(row[at] for row in rows): at for at in range(len(rows[0])) if at not in chosen
        }
        return any(
            agree([[row[at] for at in (*chosen, column)] for row in rows], wanted) and can_extend((*chosen, column))
            for column in unused.values()
        )

    return can_extend(())
