"""Brings in a vocabulary from a file: YAML, JSON, or a chat's reply saved whole."""

import re
from pathlib import Path

from qa_agent.catalog import Catalog
from qa_agent.errors import UsageError
from qa_agent.files import read_text
from qa_agent.models import json_in
from qa_agent.vocabulary.definitions import Source
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, entries, merged
from qa_agent.vocabulary.validation import Problem, validate

_FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


def imported(path: Path, catalog: Catalog, learnt: Vocabulary) -> tuple[Vocabulary, list[str]]:
    """What was learnt, with the file's entries in place of those of the same names; and what was left out."""
    text = read_text(path)
    data = {str(name).lower(): part for name, part in (json_in(text) or {}).items()}
    source = None
    if not data.keys() & set(SECTIONS):
        if fenced := _FENCED.search(text):
            text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
        source = Source(path, text)
        data = source.data
    brought, problems = validate(data, catalog, learnt)
    problems += [Problem((name,), "this belongs in qa-agent.yaml") for name in ("hidden", "approved") if data.get(name)]
    told = [str(source.error(problem)) if source else f"{path}: {problem}." for problem in problems]
    if not any(brought.values()):
        raise UsageError(told[0] if told else f"{path} holds no vocabulary. See docs/definitions.md.")
    rest = {
        section: {key: entry for key, entry in entries(learnt, section) if key not in brought.get(section, {})}
        for section in SECTIONS
    }
    return merged(learnt | rest, brought), told
