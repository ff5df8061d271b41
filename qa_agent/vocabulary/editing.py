"""Adds an entry to a definitions file, keeping its comments, order, quotes and indentation."""

import io
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken
from ruamel.yaml.util import load_yaml_guess_indent

from qa_agent.errors import UsageError
from qa_agent.vocabulary.definitions import Source, as_yaml
from qa_agent.vocabulary.model import VERSION


def with_entry(source: Source, section: str, key: str, entry: Any) -> str:
    """The file's text with one entry added or replaced."""
    text = source.text
    if not source.data:  # It is empty, or holds only comments, which ruamel would drop.
        comments = [line for line in text.splitlines() if line.lstrip().startswith("#")]
        text = "\n".join([*comments, f"version: {VERSION}\n"])
    try:
        editor = _editor_for(text)
        document = editor.load(text)
    except YAMLError as error:
        raise UsageError(f"{source.path} cannot be edited: {error}. Add the entry yourself.") from None
    section_key = _key_in_any_case(document, section)
    if not document.get(section_key):
        document[section_key] = CommentedMap()
    body = document[section_key]
    # The entry goes through text, so that it is quoted as our reader needs.
    [(new_key, value)] = editor.load(as_yaml({key: entry})).items()
    # A kept question's name is the user's own. The other names are the graph's, which are read in any letter case.
    old_key = key if section == "approved" else _key_in_any_case(body, key)
    position = list(body).index(old_key) if old_key in body else len(body)
    # ruamel files the comments that follow an entry under its last value, so they are moved below the new entry.
    comments_below = _take_comments_below(body, old_key if old_key in body else list(body)[-1]) if body else ""
    body.pop(old_key, None)
    body.insert(position, new_key, value)
    if comments_below:
        holder, last_key = _last_value(body, new_key)
        token = CommentToken(f"\n{comments_below}", CommentMark(0))
        holder.ca.items[last_key] = [None, None, token, None] if isinstance(holder, dict) else [token, None, None, None]
    output = io.StringIO()
    editor.dump(document, output)
    return output.getvalue()


def _editor_for(text: str) -> YAML:
    _, indent, dash_offset = load_yaml_guess_indent(text)
    indent, dash_offset = indent or 2, dash_offset or 0
    editor = YAML()
    editor.preserve_quotes = True
    editor.explicit_start = text.startswith("---")
    editor.width = 100_000  # Or it would fold the user's long lines.
    editor.indent(mapping=dash_offset or indent, sequence=indent, offset=dash_offset)
    return editor


def _key_in_any_case(mapping: Any, wanted: str) -> Any:
    return next((key for key in mapping if str(key).casefold() == wanted.casefold()), wanted)


def _last_value(holder: Any, key: Any) -> tuple[Any, Any]:
    """The mapping or list, and the key in it, of what stands on an entry's last line."""
    value = holder[key]
    if not isinstance(value, dict | list) or not value or value.fa.flow_style():  # type: ignore[union-attr]
        return holder, key
    return _last_value(value, next(reversed(value)) if isinstance(value, dict) else len(value) - 1)


def _take_comments_below(body: Any, key: Any) -> str:
    """Remove and return the comments and blank lines under an entry. One at the end of its own line stays."""
    holder, last_key = _last_value(body, key)
    slots = holder.ca.items.get(last_key)
    token = slots and slots[2 if isinstance(holder, dict) else 0]
    if not token:
        return ""
    own_line, _, below = token.value.partition("\n")
    token.value = f"{own_line}\n"
    return str(below)
