"""Everything known about a graph at one moment: the snapshot, seen through the vocabulary and the definitions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from qa_agent import progress
from qa_agent.catalog import Catalog
from qa_agent.index.store import Snapshot
from qa_agent.linking import Linker
from qa_agent.secrecy import looks_secret
from qa_agent.vocabulary.lexicon import Lexicon
from qa_agent.vocabulary.model import Vocabulary, applied, overruled, value_aliases, without
from qa_agent.vocabulary.pruning import prune_stale, why_stale


@dataclass(frozen=True)
class GraphIndex:
    snapshot: Snapshot
    visible: Catalog  # without hidden properties
    vocabulary: Vocabulary
    approved: dict[str, dict[str, Any]]
    unfit: dict[str, str] = field(default_factory=dict)  # why each other approved question cannot run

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


def assembled(
    snapshot: Snapshot, learnt: Vocabulary, shared: dict[str, Any], definitions: Path | None, graph: str
) -> GraphIndex:
    """`shared` holds the approved questions of a team's bank. Raises UsageError at a mistake in the definitions."""
    if definitions:
        known = _defined(snapshot, learnt, definitions, graph)
    else:
        known = GraphIndex(snapshot, snapshot.catalog, prune_stale(learnt, snapshot.catalog), {})
    others = {name: entry for name, entry in shared.items() if name not in known.approved | known.unfit}
    if not others:
        return known
    usable = {name: entry for name, entry in others.items() if not why_stale(entry, known.catalog)}
    return replace(known, approved=known.approved | usable)


def _defined(snapshot: Snapshot, learnt: Vocabulary, path: Path, graph: str) -> GraphIndex:
    from qa_agent.vocabulary.definitions import Source, read_definitions

    source, catalog = Source(path), snapshot.catalog
    if not source.is_for(graph):
        progress.tell(f"{path} is for the graph {source.data['graph']}, so only what it hides is used.")
        names = {name for owner in catalog.owners.values() for name in owner.properties}
        visible = without(catalog, sorted(filter(source.hides, names)))
        return GraphIndex(snapshot, visible, prune_stale(learnt, visible), {})
    own = read_definitions(source, catalog, learnt)
    for reason in own.unfit.values():
        progress.tell(f"{reason} That question is not used until it is mended or kept again.")
    visible = without(catalog, own.hidden)
    return GraphIndex(
        snapshot, visible, prune_stale(overruled(learnt, own.vocabulary), visible), own.approved, own.unfit
    )
