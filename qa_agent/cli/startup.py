"""Shortcuts to a quick start, which only a process of our own may take. A program that imports us gets none."""

import gc
import importlib
import sys


def hasten() -> None:
    # Imports make many objects and no garbage, and by default every 700 objects start a collection.
    gc.set_threshold(200_000)
    from qa_agent.models import sdk

    sdk.in_part = True


def import_driver_alone() -> None:
    """The driver imports numpy, pandas and pyarrow where it finds them, which would double our start-up."""
    unused = [name for name in ("numpy", "pandas", "pyarrow") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    try:
        importlib.import_module("neo4j")
    finally:
        for name in unused:
            del sys.modules[name]
