"""Finds the words and kept questions that quote values of a hidden property."""

import json
import re
from typing import Any

from qa_agent.catalog import Catalog
from qa_agent.vocabulary.model import Vocabulary, entries, locate


def without_hidden_values(vocabulary: Vocabulary, catalog: Catalog) -> Vocabulary:
    """Words for a hidden property itself stay, unused, and serve again if it is unhidden."""
    kept = dict(vocabulary)
    for section in ("values", "measures", "filters", "approved"):
        if section in vocabulary:
            kept[section] = {
                key: entry
                for key, entry in entries(vocabulary, section)
                if not quotes_hidden_values(section, key, entry, catalog)
            }
    return kept


def quotes_hidden_values(section: str, key: str, entry: Any, catalog: Catalog) -> bool:
    if section == "values":
        found = locate(key, catalog, existing=False)
        return found is not None and found[1] in found[0].hidden
    if section in ("measures", "filters"):
        formula = entry.get("formula") or entry.get("when") or ""
        has_literal = re.search(r"""['"]|\b\d""", formula)
        return bool(has_literal) and _names_hidden(f"{key} {formula}", catalog)
    if section == "approved":
        return _names_hidden(json.dumps([entry.get("plan"), entry.get("cypher")], ensure_ascii=False), catalog)
    return False


def _names_hidden(text: str, catalog: Catalog) -> bool:
    """A name that some other label shows may be that label's, so it counts only where its own label is named too."""
    shown = {name for owner in catalog.owners.values() for name in owner.properties}
    return any(
        _has_word(text, name) and (name not in shown or _has_word(text, owner.name))
        for owner in catalog.owners.values()
        for name in owner.hidden
    )


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))
