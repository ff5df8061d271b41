"""qa-agent.yaml: the user's vocabulary, measures, filters, hidden properties and approved questions."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from qa_agent.bank.checks import Fault, Unfit, property_keys, shaped, sound, spelt
from qa_agent.bank.vocabulary import SECTIONS, VERSION, Vocabulary, applied, overruled, without
from qa_agent.catalog import Catalog
from qa_agent.errors import UsageError
from qa_agent.files import read_text
from qa_agent.plan import Plan, PlanError, check

MAX_CHARACTERS = 5_000_000
KEYS = ("version", "graph", *SECTIONS, "ignore", "hidden", "approved")


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Only true and false are booleans, and dates stay text: the words no, on and off are vocabulary."""

    yaml_implicit_resolvers = {
        first: [
            (tag, form)
            for tag, form in resolvers
            if not tag.endswith(("timestamp", "value")) and (not tag.endswith("bool") or first in "tTfF")
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


@dataclass(frozen=True)
class Definitions:
    vocabulary: Vocabulary = field(default_factory=dict)
    hidden: tuple[str, ...] = ()
    approved: dict[str, dict[str, Any]] = field(default_factory=dict)


class Source:
    """A YAML or JSON file that can name the line of any of its parts."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path, self.text = path, read_text(path) if text is None else text
        if len(self.text) > MAX_CHARACTERS:
            raise UsageError(f"{path} has over {MAX_CHARACTERS:,} characters. Shorten it.")
        try:
            self._refuse_aliases_and_depth()
            loader = _Loader(self.text)
            self.root = loader.get_single_node()
            self._refuse_repeats(self.root)
            data = loader.construct_document(self.root) if self.root else None
        except (yaml.YAMLError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or getattr(error, "reason", error)
            tabs = " Indent with spaces, not tabs." * any(line.startswith("\t") for line in self.text.splitlines())
            raise UsageError(
                f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML ({problem}).{tabs}"
            ) from None
        if not isinstance(data or {}, dict):
            raise self.error(Fault((), "expected sections such as `labels:` and `measures:`"))
        self.data = {str(key).lower(): value for key, value in (data or {}).items()}
        for key in self.data.keys() - set(KEYS):
            raise self.error(Fault((key,), f"no such section. The sections are: {', '.join(KEYS)}"))
        if str(self.data.get("version", VERSION)) != str(VERSION):
            raise self.error(Fault(("version",), f"this qa-agent reads version {VERSION}. Upgrade it"))

    def error(self, fault: Fault) -> UsageError:
        node, line = self.root, 0
        for part in fault.at:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if str(key.value).lower() == str(part).lower():
                        node, line = value, key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
        where = " > ".join(str(part) for part in fault.at if part != "")
        return UsageError(f"{self.path}, line {line + 1}: {where}{': ' * bool(where)}{fault.message}.")

    def _refuse_aliases_and_depth(self) -> None:
        """Either can make a small file take all the memory or stack there is."""
        depth = 0
        for event in yaml.parse(self.text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > 20 or isinstance(event, yaml.AliasEvent):
                cause = "nested over 20 deep" if depth > 20 else "aliases (*name) are not read. Write the value out"
                raise UsageError(f"{self.path}, line {event.start_mark.line + 1}: {cause}.")

    def _refuse_repeats(self, node: yaml.Node | None) -> None:
        """YAML would keep the last of two equal keys, and so silently drop a `hidden:` list."""
        seen = set()
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            name = str(key.value).lower() if node is self.root else str(key.value)
            if name in seen:
                raise UsageError(
                    f"{self.path}, line {key.start_mark.line + 1}: {key.value} stands twice. Join the two."
                )
            seen.add(name)
            self._refuse_repeats(value)


def read_definitions(source: Source, catalog: Catalog, learnt: Vocabulary) -> Definitions:
    """Raises UsageError, with the line, at the first mistake."""
    hidden = []
    secrets = [f"{owner.name}.{name}" for owner in catalog.owners.values() for name in owner.hidden]
    keys = [*property_keys(catalog), *secrets]
    keys += dict.fromkeys(name for owner in catalog.owners.values() for name in (*owner.properties, *owner.hidden))
    at: tuple[Any, ...] = ("hidden",)
    try:
        for index, key in enumerate(shaped("hidden", source.data.get("hidden"))):
            at = ("hidden", index)
            hidden.append(spelt(key, keys, "property"))
        visible = without(catalog, hidden)
        vocabulary, faults = sound(source.data, visible, learnt)
        if faults:
            raise source.error(faults[0])
        approved, at = {}, ("approved",)
        listed = source.data.get("approved") or {}
        if not isinstance(listed, dict):
            raise Unfit("expected a mapping of names to questions")
        whole = applied(visible, overruled(learnt, vocabulary))
        for name, entry in listed.items():
            at = ("approved", name)
            approved[str(name)] = _approved(shaped("approved", entry), whole)
    except Unfit as unfit:
        raise source.error(Fault((*at, *unfit.fault.at), unfit.fault.message)) from None
    return Definitions(vocabulary, tuple(hidden), approved)


def _approved(entry: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    if ("plan" in entry) == ("cypher" in entry):
        raise Unfit("give either a plan or cypher")
    try:
        if "plan" in entry:
            check(Plan.from_dict(entry["plan"]), catalog)
    except PlanError as error:
        raise Unfit(str(error).rstrip("."), "plan") from None
    return entry


def with_entry(source: Source, section: str, key: str, entry: Any) -> str:
    """The file's text with one entry added or replaced. Everything else, comments included, stays as it is."""
    lines = (source.text.rstrip("\n") if source.text.strip() else f"version: {VERSION}").split("\n")
    sections = {str(name.value).lower(): (name, body) for name, body in source.root.value} if source.data else {}
    if source.data and source.root.flow_style:
        return as_yaml(source.data | {section: (source.data.get(section) or {}) | {key: entry}})
    if section not in sections:
        return "\n".join([*lines, f"{section}:", *_indented({key: entry}, 2), ""])
    name, body = sections[section]
    if not isinstance(body, yaml.MappingNode) or body.flow_style:
        whole = {section: (source.data[section] or {}) | {key: entry}}
        lines[name.start_mark.line : _last_line(body) + 1] = _indented(whole, name.start_mark.column)
        return "\n".join([*lines, ""])
    start = end = _last_line(body) + 1
    for old, value in body.value:
        if old.value == key:
            start, end = old.start_mark.line, _last_line(value) + 1
    lines[start:end] = _indented({key: entry}, body.start_mark.column)
    return "\n".join([*lines, ""])


def as_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


def _indented(data: dict[str, Any], columns: int) -> list[str]:
    return [" " * columns + line for line in as_yaml(data).rstrip("\n").split("\n")]


def _last_line(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line - (node.end_mark.column == 0))
