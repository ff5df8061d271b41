"""Everything known about a graph at one moment: the snapshot, seen through the vocabulary and the user's definitions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qa_agent.bank.lexicon import Lexicon
from qa_agent.bank.snapshot import Snapshot
from qa_agent.bank.vocabulary import Vocabulary, applied, value_aliases
from qa_agent.catalog import Catalog
from qa_agent.linking import Linker
from qa_agent.secrecy import looks_secret


@dataclass(frozen=True)
class Knowledge:
    snapshot: Snapshot
    visible: Catalog  # without hidden properties
    vocabulary: Vocabulary
    approved: dict[str, dict[str, Any]]

    @cached_property
    def catalog(self) -> Catalog:
        return applied(self.visible, self.vocabulary)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.catalog, self.vocabulary)

    @cached_property
    def linker(self) -> Linker:
        return Linker(
            self.catalog, self.snapshot.names, self.lexicon.knows, value_aliases(self.catalog, self.vocabulary)
        )

    @cached_property
    def hidden_names(self) -> frozenset[str]:
        return frozenset(name for owner in self.visible.owners.values() for name in owner.hidden)

    def hides(self, name: str) -> bool:
        """For results whose labels are not known, a name hidden anywhere is hidden everywhere."""
        return name in self.hidden_names or looks_secret(name)
