"""A local note of where each stored `qa_` property came from. The graph holds the values and nothing else."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from qa_agent.files import write_whole

VERSION = 1


@dataclass(frozen=True)
class Record:
    origin: str
    time: float
    finished: bool
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Ledger:
    folder: Path

    def get(self, name: str) -> Record | None:
        try:
            saved = json.loads(self._path(name).read_bytes())
            return Record(**saved["record"]) if saved["version"] == VERSION else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def put(self, name: str, record: Record) -> None:
        write_whole(self._path(name), json.dumps({"version": VERSION, "record": asdict(record)}))

    def forget(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"
