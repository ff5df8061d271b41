"""The `qa-agent` and `ask` programs. They own their process and may tune it, which `main` alone never does."""

import gc
import importlib
import io
import logging
import os
import sys
import warnings

from qa_agent.cli.main import main

_OPTIONAL_FOR_THE_DRIVER = ("numpy", "pandas", "pyarrow")
_WITH_LARGE_ARRAYS = {"search", "embed", "similar", "predict"}


def qa_agent() -> int:
    return _run(sys.argv[1:])


def ask() -> int:
    return _run(["ask", *sys.argv[1:]])


def _run(argv: list[str]) -> int:
    # Imports make many objects and no garbage, and by default every 700 objects start a collection.
    gc.set_threshold(200_000)
    # The parser's matrices are small. Threads gain little on them, and on a busy machine they wait long for each other.
    if not _WITH_LARGE_ARRAYS.intersection(argv[:1]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The driver logs each failure that it also raises, and Python prints logs that have no handler.
    logging.getLogger("neo4j").addHandler(logging.NullHandler())
    # matplotlib warns of each character that its font lacks, even for an SVG, which uses the reader's fonts.
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    # A pipe on Windows would otherwise get the system's code page, which cannot hold every stored name.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _import_driver_alone()
        return main(argv)
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()  # Or Python would search everything for garbage on its way out.


def _import_driver_alone() -> None:
    """The driver imports numpy, pandas and pyarrow where it finds them, to send their values. No command sends any."""
    unused = [name for name in _OPTIONAL_FOR_THE_DRIVER if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]  # None makes an import fail.
    try:
        importlib.import_module("neo4j")
    finally:
        for name in unused:
            del sys.modules[name]
