"""The currency and percent signs that loaded columns had. The graph holds bare numbers, and its mapping the signs."""

from dataclasses import replace

from qa_agent.catalog import Catalog, ElementType
from qa_agent.catalog.model import NUMBERS
from qa_agent.errors import UsageError
from qa_agent.graph import Graph
from qa_agent.graph.local import LocalGraph

MAPPING_FILE = "mapping.yaml"  # It lives in the store, so that an undo brings back the mapping with the graph.


def with_loaded_units(catalog: Catalog, graph: Graph) -> Catalog:
    """The catalog of a graph that was not made from tables is left as it is."""
    if not isinstance(graph, LocalGraph) or not (graph.folder / MAPPING_FILE).is_file():
        return catalog
    from qa_agent.loading.tables.mapping import Mapping

    try:
        units = Mapping.read(graph.folder / MAPPING_FILE).units()
    except UsageError:
        return catalog  # The next load names the mistake. Questions can do without the signs.

    def with_units(owner: ElementType) -> ElementType:
        properties = dict(owner.properties)
        for name, prop in owner.properties.items():
            if prop.kind in NUMBERS and (owner.name, name) in units:
                properties[name] = replace(prop, unit=units[owner.name, name])
        return replace(owner, properties=properties)

    labels = {name: with_units(label) for name, label in catalog.labels.items()}
    return Catalog(labels, {name: with_units(type_) for name, type_ in catalog.types.items()}, catalog.edges)
