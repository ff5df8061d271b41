"""What is known of a query's rows after the clauses written so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Rows:
    """`bound` holds the variables in scope. No two rows agree on all of `key`; if it is None, rows may repeat."""

    bound: list[str] = field(default_factory=list)
    key: frozenset[str] | None = frozenset()
    lines: list[str] = field(default_factory=list)

    def differ_in(self, variables: Iterable[str]) -> bool:
        """Whether a DISTINCT over these variables would remove nothing."""
        return self.key is not None and self.key <= set(variables)

    def multiply(self, by: str = "", fixing: str = "") -> None:
        """Each row has become several, told apart by a variable if one is given. That may fix an older one."""
        self.key = self.key - {fixing} | {by} if by and self.key is not None else None

    def project(self, line: str, key: list[str], carried: Iterable[str] = ()) -> None:
        """Add a WITH that leaves one row for each value of the key."""
        self.lines.append(line)
        self.bound, self.key = [*key, *carried], frozenset(key)
