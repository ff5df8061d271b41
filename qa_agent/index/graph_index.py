"""Everything known about a graph at one moment: the snapshot, seen through the vocabulary and the definitions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qa_agent import progress
from qa_agent.catalog import Catalog
from qa_agent.catalog.conventions import with_conventions
from qa_agent.index.store import Snapshot
from qa_agent.linking import Linker
from qa_agent.secrecy import Secrecy
from qa_agent.vocabulary.lexicon import Lexicon
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, applied, overruled, value_aliases
from qa_agent.vocabulary.pruning import prune_stale, why_stale

if TYPE_CHECKING:
    from qa_agent.vocabulary.definitions import Source


@dataclass(frozen=True, eq=False)
class GraphIndex:
    snapshot: Snapshot
    visible: Catalog  # without hidden properties, and before the vocabulary adds its measures and filters
    vocabulary: Vocabulary
    approved: dict[str, dict[str, Any]]
    unfit: dict[str, str] = field(default_factory=dict)  # why each other kept question cannot run

    @cached_property
    def catalog(self) -> Catalog:
        return with_conventions(applied(self.visible, self.vocabulary))

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.catalog, self.vocabulary)

    @cached_property
    def linker(self) -> Linker:
        aliases = value_aliases(self.catalog, self.vocabulary)
        return Linker(self.catalog, self.snapshot.names, self.lexicon.knows, aliases)

    @cached_property
    def secrecy(self) -> Secrecy:
        return self.visible.secrecy(self.snapshot.secrecy)

    @property
    def hidden_names(self) -> frozenset[str]:
        return self.visible.hidden_names


def assemble(
    snapshot: Snapshot, learnt: Vocabulary, shared: dict[str, Any], source: "Source | None", graph: str
) -> GraphIndex:
    """`shared` holds the kept questions of a team's bank. Raises UsageError at a mistake in the definitions."""
    catalog = snapshot.catalog
    vocabulary, approved, unfit = _in_order(learnt), {}, {}
    if source and not source.is_for(graph):
        progress.tell(f"{source.path} is for the graph {source.data['graph']}, so only what it hides is used.")
    elif source:
        from qa_agent.vocabulary.definitions import read_definitions

        own = read_definitions(source, catalog, vocabulary)
        for reason in own.unfit.values():
            progress.tell(f"{reason} That question is not used until it is mended or kept again.")
        vocabulary, approved, unfit = overruled(vocabulary, own.vocabulary), own.approved, own.unfit
    index = GraphIndex(snapshot, catalog, prune_stale(vocabulary, catalog), approved, unfit)
    others = {name: entry for name, entry in sorted(shared.items()) if name not in approved | unfit}
    if not others:
        return index
    usable = {name: entry for name, entry in others.items() if not why_stale(entry, index.catalog)}
    return replace(index, approved=approved | usable)


def _in_order(vocabulary: Vocabulary) -> Vocabulary:
    """The order in which entries were learnt or fetched must not reach a prompt, where a change voids caches."""
    return vocabulary | {name: dict(sorted(vocabulary[name].items())) for name in SECTIONS if name in vocabulary}
