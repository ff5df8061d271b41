"""The one map of the home folder. A graph's key is its name if it is managed, and else a digest of its address."""

from dataclasses import dataclass
from pathlib import Path

BANK = "_bank"
VOCABULARY_COPIES = ("learnt.json", "learnt-spare.json")
_VOCABULARY_FILES = "learnt*.json"  # the two copies, and any damaged one that was set aside


@dataclass(frozen=True)
class Home:
    folder: Path

    @property
    def servers(self) -> Path:
        """A folder for each managed graph, and one for the managed bank."""
        return self.folder.resolve() / "servers"

    def index(self, key: str) -> Path:
        """The catalog, the name index and the vocabulary."""
        return self.folder / "indexes" / key

    def arrays(self, key: str) -> Path:
        return self.folder / "arrays" / f"{key}.npz"

    def search(self, key: str) -> Path:
        return self.folder / "search" / key

    def writes(self, key: str) -> Path:
        return self.folder / "writes" / key

    def history(self, key: str) -> Path:
        return self.folder / "history" / key

    def bank_mark(self, key: str) -> Path:
        """Exists once the managed bank holds this graph. Until then, asking has no cause to start it."""
        return self.servers / BANK / "graphs" / key

    def vocabulary_files(self, key: str = "*") -> list[Path]:
        """What brings a graph's words back, or every graph's."""
        copies = self._matching(self.index(key) / _VOCABULARY_FILES)
        return copies + self._matching(self.servers / BANK if key == "*" else self.bank_mark(key))

    def index_files(self, key: str = "*") -> list[Path]:
        """What holds copies of a graph's values, and can be built again."""
        own = [path for path in self._matching(self.index(key) / "*") if not path.match(_VOCABULARY_FILES)]
        return own + self._matching(self.arrays(key)) + self._matching(self.search(key))

    def phrase_vectors(self, key: str) -> list[Path]:
        """The local parser's vectors of schema words and category values."""
        return self._matching(self.index(key) / "phrases-*")

    def write_records(self, key: str = "*") -> list[Path]:
        return self._matching(self.writes(key))

    def histories(self, key: str = "*") -> list[Path]:
        return self._matching(self.history(key))

    def graphs(self, key: str = "*") -> list[Path]:
        return [path for path in self._matching(self.servers / key) if path.name != BANK]

    def _matching(self, pattern: Path) -> list[Path]:
        """Only the part below the home is a pattern, since the home's own name may hold a * or a [."""
        root = self.folder if pattern.is_relative_to(self.folder) else self.folder.resolve()
        return sorted(root.glob(str(pattern.relative_to(root))))
