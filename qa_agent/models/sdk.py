"""Imports OpenAI's SDK, whose packages spend most of a second on classes that a chat request never touches."""

import importlib
import importlib.util
import sys
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

in_part = False  # Only a command turns this on, since in a user's program other code may want the whole SDK.
_DEFERRED = ("openai", "openai.lib", "openai.types", "openai.types.shared")


def import_client() -> ModuleType:
    """The module that holds `OpenAI` and `Timeout`."""
    if not in_part:
        return importlib.import_module("openai")
    for package in _DEFERRED:
        _defer(package)
    return importlib.import_module("openai._client")


def _defer(package: str) -> None:
    """Let the package's modules be imported without its __init__, which runs when one of its names is wanted."""
    spec = None if package in sys.modules else importlib.util.find_spec(package)
    if spec is None or spec.loader is None:
        return
    module, loader = importlib.util.module_from_spec(spec), spec.loader

    def missing(name: str) -> Any:
        if PathFinder.find_spec(name, module.__path__):
            return importlib.import_module(f"{package}.{name}")
        if name.startswith("__") and name not in ("__all__", "__version__"):
            raise AttributeError(name)  # Tools such as inspect probe every loaded module for these.
        del module.__getattr__
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = missing
    sys.modules[package] = module
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
