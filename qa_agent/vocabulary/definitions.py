"""qa-agent.yaml: the user's vocabulary, measures, filters, hidden properties and kept questions."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from qa_agent.catalog import Catalog
from qa_agent.errors import UsageError
from qa_agent.files import read_text
from qa_agent.secrecy import Secrecy
from qa_agent.vocabulary.model import SECTIONS, VERSION, Vocabulary, applied, overruled
from qa_agent.vocabulary.pruning import prune_stale, why_stale
from qa_agent.vocabulary.validation import Problem, ValidationError, normalize, property_keys, resolve_name, validate

MAX_CHARACTERS = 5_000_000
KEYS = ("version", "graph", *SECTIONS, "ignore", "hidden", "unhidden", "approved")
_PASTED = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the no-break spaces with plain ones.",
    "```": "Take out the ``` lines.",
}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Only true and false are booleans, and dates stay text: the words no, on and off are vocabulary."""

    yaml_implicit_resolvers = {
        first: [
            (tag, form)
            for tag, form in resolvers
            if not tag.endswith(("timestamp", "value")) and (not tag.endswith("bool") or first in ("t", "T", "f", "F"))
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


@dataclass(frozen=True)
class Definitions:
    vocabulary: Vocabulary = field(default_factory=dict)
    hidden: tuple[str, ...] = ()
    approved: dict[str, dict[str, Any]] = field(default_factory=dict)
    unfit: dict[str, str] = field(default_factory=dict)  # why each other kept question cannot run, with its line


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
            raise self._at(mark.line if mark else 0, f"not valid YAML ({problem})") from None
        if not isinstance(data or {}, dict):
            raise self.error(Problem((), "expected sections such as `labels:` and `measures:`"))
        self.data = {str(key).lower(): value for key, value in (data or {}).items()}
        for key in self.data:
            if key not in KEYS:
                raise self.error(Problem((key,), f"no such section. The sections are: {', '.join(KEYS)}"))
        if str(self.data.get("version", VERSION)) != str(VERSION):
            raise self.error(Problem(("version",), f"this qa-agent reads version {VERSION}. Upgrade it"))

    def is_for(self, graph: str) -> bool:
        return str(self.data.get("graph") or graph).casefold() == graph.casefold()

    def secrecy(self, graph: str) -> Secrecy:
        """On another graph than the file's own, each hidden name is hidden under any label, and nothing is unhidden."""
        if not self.is_for(graph):
            return Secrecy.of(self.property_list("hidden"), any_label=True)
        return Secrecy.of(self.property_list("hidden"), self.property_list("unhidden"))

    def property_list(self, section: str) -> list[str]:
        try:
            return list(normalize("hidden", self.data[section])) if self.data.get(section) else []
        except ValidationError as error:
            raise self.error(
                Problem((section, *error.problem.at), "expected a list of names, such as Person.salary")
            ) from None

    def error(self, problem: Problem) -> UsageError:
        node, line = self.root, 0
        for part in problem.at:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if str(key.value).lower() == str(part).lower():
                        node, line = value, key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
        return self._at(line, str(problem))

    def _at(self, line: int, message: str) -> UsageError:
        """The line may fail for something that came with pasting it, and is hard to see."""
        near = "\n".join(self.text.split("\n")[max(line - 1, 0) : line + 1])
        hints = "".join(f" {hint}" for mark, hint in _PASTED.items() if mark in near)
        return UsageError(f"{self.path}, line {line + 1}: {message}.{hints}")

    def _refuse_aliases_and_depth(self) -> None:
        """Either can make a small file take all the memory or stack there is."""
        depth = 0
        for event in yaml.parse(self.text, _Loader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > 20 or isinstance(event, yaml.AliasEvent):
                cause = "nested over 20 deep" if depth > 20 else "aliases (*name) are not read. Write the value out"
                raise self._at(event.start_mark.line if event.start_mark else 0, cause)

    def _refuse_repeats(self, node: yaml.Node | None) -> None:
        """YAML would keep the last of two equal keys, and so silently drop a `hidden:` list."""
        for item in node.value if isinstance(node, yaml.SequenceNode) else ():
            self._refuse_repeats(item)
        seen = set()
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            name = str(key.value).lower() if node is self.root else str(key.value)
            if name in seen:
                raise self._at(key.start_mark.line, f"{key.value} stands twice. Join the two")
            seen.add(name)
            self._refuse_repeats(value)


def read_definitions(source: Source, catalog: Catalog, learnt: Vocabulary) -> Definitions:
    """Raises UsageError, with the line, at the first mistake. A Plan that no longer fits is only set aside."""
    secrets = [f"{owner.name}.{name}" for owner in catalog.owners.values() for name in owner.hidden]
    keys = [*property_keys(catalog), *secrets]
    keys += dict.fromkeys(name for owner in catalog.owners.values() for name in (*owner.properties, *owner.hidden))
    at: tuple[Any, ...] = ("hidden",)
    try:
        for section in ("hidden", "unhidden"):
            for index, key in enumerate(source.property_list(section)):
                at = (section, index)
                resolve_name(key, keys, "property")
        vocabulary, problems = validate(source.data, catalog, learnt)
        if problems:
            raise source.error(problems[0])
        approved, stale_plans, at = {}, {}, ("approved",)
        listed = source.data.get("approved") or {}
        if not isinstance(listed, dict):
            raise ValidationError("expected a mapping of names to questions")
        whole = applied(catalog, prune_stale(overruled(learnt, vocabulary), catalog)) if listed else catalog
        for name, entry in listed.items():
            at = ("approved", name)
            entry = normalize("approved", entry)
            if ("plan" in entry) == ("cypher" in entry):
                raise ValidationError("give either a plan or cypher")
            if reason := why_stale(entry, whole):
                stale_plans[str(name)] = str(source.error(Problem((*at, "plan"), reason)))
            else:
                approved[str(name)] = entry
    except ValidationError as error:
        raise source.error(error.problem.under(*at)) from None
    return Definitions(vocabulary, tuple(source.property_list("hidden")), approved, stale_plans)


def as_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
