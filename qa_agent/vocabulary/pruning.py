"""Leaves out what was learnt or kept for a graph that has since changed, or that reads a hidden property."""

from typing import Any

from qa_agent.catalog import Catalog
from qa_agent.catalog.hops import read_path
from qa_agent.plan import Plan, PlanError, check
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, applied, entries, locate, merged
from qa_agent.vocabulary.validation import drop_bad_formulas


def prune_stale(vocabulary: Vocabulary, catalog: Catalog) -> Vocabulary:
    """The entries that still fit. The others stay on disk, and return when the graph fits them again."""
    kept = merged(vocabulary)
    for section in SECTIONS:
        if section in kept:
            kept[section] = {key: entry for key, entry in entries(kept, section) if _exists(section, key, catalog)}
    drop_bad_formulas(kept, applied(catalog, kept))
    return kept


def why_stale(entry: dict[str, Any], catalog: Catalog) -> str:
    """Why a kept question's Plan cannot run, or nothing if it can."""
    try:
        if "plan" in entry:
            check(Plan.from_dict(entry["plan"]), catalog)
    except PlanError as error:
        return str(error).rstrip(".")
    return ""


def _exists(section: str, key: str, catalog: Catalog) -> bool:
    if section == "labels":
        return key in catalog.labels
    if section == "links":
        return all(
            {hop.source, hop.target} <= catalog.labels.keys()
            and set(hop.types) == {edge.type for edge in catalog.edges_of(hop)}
            for hop in read_path(key)
        )
    if section in ("measures", "filters"):
        return bool(locate(key, catalog, existing=False)) and not locate(key, catalog)
    return bool(locate(key, catalog))
