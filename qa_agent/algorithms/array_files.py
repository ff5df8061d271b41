"""Caches of named arrays, one file each."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from qa_agent.files import write_whole


def save_arrays(path: Path, meta: dict[str, Any], **arrays: Any) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, _meta=np.array(json.dumps(meta).encode()), **arrays)
    write_whole(path, buffer.getvalue())


def load_arrays(path: Path, **expected: Any) -> tuple[dict[str, Any], dict[str, np.ndarray]] | None:
    """The meta and arrays, or None if the file is absent, damaged, or its meta differs from what is expected."""
    try:
        with np.load(path) as file:
            meta = json.loads(file["_meta"].item())
            if any(meta.get(name) != value for name, value in expected.items()):
                return None
            return meta, {name: file[name] for name in file.files if name != "_meta"}
    except (FileNotFoundError, zipfile.BadZipFile, ValueError, KeyError, EOFError):
        return None
