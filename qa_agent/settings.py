"""What the user chose: by flag, in a named file, or in the environment, in that order."""

import io
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qa_agent.errors import UsageError
from qa_agent.files import read_text

SAMPLE = "films"
VARIABLES = {
    "uri": "NEO4J_URI",
    "username": "NEO4J_USERNAME",
    "password": "NEO4J_PASSWORD",
    "database": "NEO4J_DATABASE",
    "graph": "QA_AGENT_GRAPH",
    "bank_uri": "QA_AGENT_BANK_URI",
    "bank_username": "QA_AGENT_BANK_USERNAME",
    "bank_password": "QA_AGENT_BANK_PASSWORD",
    "bank_database": "QA_AGENT_BANK_DATABASE",
    "no_bank": "QA_AGENT_NO_BANK",
    "model": "QA_AGENT_MODEL",
    "api_key": "OPENAI_API_KEY",
    "base_url": "OPENAI_BASE_URL",
    "model_headers": "OPENAI_CUSTOM_HEADERS",
    "model_timeout": "QA_AGENT_MODEL_TIMEOUT",
    "no_values": "QA_AGENT_NO_VALUES",
    "home": "QA_AGENT_HOME",
    "definitions": "QA_AGENT_DEFINITIONS",
    "timeout": "QA_AGENT_TIMEOUT",
    "limit": "QA_AGENT_LIMIT",
}
# Other tools' spellings. Ignoring them would answer from the sample, or send a question to the wrong provider.
_ALIASES = {"uri": "NEO4J_URL", "username": "NEO4J_USER", "base_url": "OPENAI_API_BASE"}
# These are read where they are used, and only from the environment.
_ENVIRONMENT_ONLY = (
    "QA_AGENT_CACHE",
    "QA_AGENT_ENCODER",
    "QA_AGENT_IDLE",
    "QA_AGENT_JAVA_OPTIONS",
    "QA_AGENT_MAVEN_URL",
    "QA_AGENT_TOKEN",
)
_DEFINITIONS_NAMES = ("qa-agent.yaml", "qa-agent.yml")
# The credentials that belong to each address.
_GOES_WITH = {
    "uri": ("username", "password", "database"),
    "bank_uri": ("bank_username", "bank_password", "bank_database"),
    "base_url": ("api_key", "model_headers"),
}
_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_ARGUMENT = "argument"
_Layers = list[tuple[str, dict[str, Any]]]  # each source with its settings, strongest first


def _default_home() -> Path:
    from platformdirs import user_data_path

    return user_data_path("qa-agent", appauthor=False)


@dataclass(frozen=True)
class Settings:
    uri: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    database: str | None = None
    graph: str | None = None
    bank_uri: str | None = None
    bank_username: str | None = None
    bank_password: str | None = field(default=None, repr=False)
    bank_database: str | None = None
    no_bank: bool = False
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    model_headers: str | None = field(default=None, repr=False)
    model_timeout: float = 120.0
    no_values: bool = False
    home: Path = field(default_factory=_default_home)
    definitions: Path | None = None
    timeout: float = 30.0
    limit: int = 10_000
    sources: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """For each setting that was given: "argument", the file's path or "environment"."""

    @property
    def is_sample(self) -> bool:
        return not self.uri and self.graph in (None, SAMPLE) and "graph" not in self.sources

    @classmethod
    def load(cls, env_file: str | Path | None = None, **overrides: Any) -> "Settings":
        """An override of None is no override. Exactly one of `uri` and `graph` is set in the result."""
        if unknown := overrides.keys() - VARIABLES.keys():
            raise TypeError(f"No such setting: {', '.join(sorted(unknown))}")
        layers: _Layers = [(_ARGUMENT, {name: value for name, value in overrides.items() if value is not None})]
        if env_file:
            layers.append((str(env_file), _read_file(Path(env_file).expanduser())))
        layers.append(("environment", _pick(os.environ, "the environment")))
        _choose_graph(layers)
        sources = _part_credentials_from_other_addresses(layers)
        values: dict[str, Any] = {}
        for source, layer in reversed(layers):
            values |= layer
            sources |= dict.fromkeys(layer, source)
        values = {name: _convert(name, value) for name, value in values.items()}
        if "uri" not in values:
            values.setdefault("graph", SAMPLE)
        if "definitions" not in values:
            values["definitions"] = _find_definitions(Path.cwd())
        return cls(**values, sources=sources)


def _find_definitions(start: Path) -> Path | None:
    """The nearest qa-agent.yaml in this folder or one above it."""
    for folder in (start, *start.parents):
        spellings = "[qQ][aA][-_][aA][gG][eE][nN][tT].*"
        found = sorted(
            path for path in folder.glob(spellings) if path.name.lower().replace("_", "-") in _DEFINITIONS_NAMES
        )
        if len(found) > 1:
            raise UsageError(f"Both {found[0]} and {found[1].name} exist. Join them, or name one with --definitions.")
        if found:
            _refuse_another_users(found[0], start)
            return found[0]
    return None


def _refuse_another_users(path: Path, start: Path) -> None:
    """Anyone can leave a file in a folder such as /tmp, and definitions change answers. Git is as wary."""
    if os.name == "posix" and path.parent != start and path.stat().st_uid not in (0, os.getuid(), start.stat().st_uid):
        raise UsageError(f"{path} belongs to another user. To use it, name it with --definitions.")


def _pick(variables: Mapping[str, str | None], source: str) -> dict[str, Any]:
    _refuse_unknown_names(variables, source)
    picked = {}
    for name, variable in VARIABLES.items():
        value = variables.get(variable) or variables.get(_ALIASES.get(name, variable))
        if value:
            picked[name] = value if "password" in name else value.strip()
    return picked


def _refuse_unknown_names(variables: Mapping[str, str | None], source: str) -> None:
    """A misspelt QA_AGENT_NO_VALUES would otherwise send the values without a word."""
    known = [*VARIABLES.values(), *_ENVIRONMENT_ONLY]
    for name, value in variables.items():
        if value and name not in known and re.match("qa[-_]?agent[-_]", name, re.IGNORECASE):
            from difflib import get_close_matches

            [nearest] = get_close_matches(name.upper(), known, n=1, cutoff=0)
            raise UsageError(f"{name}, in {source}, is no setting of qa-agent's. Nearest: {nearest}.")


def _read_file(path: Path) -> dict[str, Any]:
    # The parser alone: nothing is interpolated, so a password may hold ${...} and a file cannot read the environment.
    from dotenv.parser import parse_stream

    variables = {}
    for entry in parse_stream(io.StringIO(read_text(path))):
        if entry.error or (entry.key and entry.value is None):
            text = entry.original.string
            line = entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise UsageError(f"{path}, line {line}: expected NAME=value. Correct the line, or start it with #.")
        if entry.key:
            variables[entry.key.upper()] = entry.value
    if not (found := _pick(variables, str(path))):
        raise UsageError(f"{path} holds no setting of qa-agent's. It needs lines such as NEO4J_URI=bolt://host:7687.")
    return found


def _choose_graph(layers: _Layers) -> None:
    """The first layer that names a graph or an address decides which of the two it is."""
    chosen = next((layer for _, layer in layers if "graph" in layer or "uri" in layer), None)
    if chosen is None:
        for name in _GOES_WITH["uri"]:
            if any(name in layer for _, layer in layers):
                raise UsageError(f"{VARIABLES[name]} is set, but NEO4J_URI is not. Set it, or name a --graph.")
        return
    if "graph" in chosen and "uri" in chosen:
        raise UsageError("Both a managed graph and a Neo4j address are named. Keep --graph or NEO4J_URI, not both.")
    unused = ("uri", *_GOES_WITH["uri"]) if "graph" in chosen else ("graph",)
    for _, layer in layers:
        for name in unused:
            layer.pop(name, None)


def _part_credentials_from_other_addresses(layers: _Layers) -> dict[str, str]:
    """Drop credentials that were meant for another address than the winning one, and say why."""
    dropped = {}
    for address, credentials in _GOES_WITH.items():
        position = next((index for index, (_, layer) in enumerate(layers) if address in layer), None)
        if position is None:
            continue
        winner, winning_layer = layers[position]
        for source, layer in layers[position + 1 :]:
            same_address = layer.get(address) == winning_layer[address]
            # An address typed as a flag takes the credentials of a layer that names no address of its own.
            if same_address or (winner == _ARGUMENT and address not in layer):
                continue
            for name in credentials:
                if layer.pop(name, None):
                    dropped[name] = f"{source}, but unused, because {VARIABLES[address]} comes from {winner}"
    return dropped


def _convert(name: str, value: Any) -> Any:
    if name in ("home", "definitions"):
        return Path(value).expanduser().absolute()
    if name in ("no_bank", "no_values") and isinstance(value, str):
        if value.lower() not in _SWITCH:
            raise UsageError(f'{VARIABLES[name]} is "{value}". Set it to 1 or 0.')
        return _SWITCH[value.lower()]
    if name in ("timeout", "model_timeout", "limit"):
        return _number(name, value)
    if name in _GOES_WITH and "@" in value:
        secret = VARIABLES["api_key" if name == "base_url" else name.replace("uri", "password")]
        raise UsageError(f"{VARIABLES[name]} holds a login. Take it out of the address, and set {secret}.")
    return value


def _number(name: str, value: Any) -> float:
    kind, least, most, wanted = {
        "timeout": (float, 0, 86_400, "seconds, up to 86400 (0 for no limit)"),
        "limit": (int, 1, 10**9, "a whole number of rows, from 1 to 1000000000"),
    }[name.removeprefix("model_")]
    try:
        number = kind(value)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise UsageError(f'The {name.replace("_", " ")} ({VARIABLES[name]}) is "{value}". Give {wanted}.')
    return number
