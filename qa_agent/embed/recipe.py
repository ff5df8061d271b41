"""What to train. It imports no array library, so a command can check its flags first."""

import shlex
from dataclasses import dataclass, fields

from qa_agent.errors import UsageError

METHODS = (
    "subgraph2vec",
    "deepwalk",
    "node2vec",
    "line",
    "pte",
    "metapath2vec",
    "metapath2vec++",
    "regpattern2vec",
)
COMBINED = "combined"
PREDICTORS = (COMBINED, "paths", "degree", *(method for method in METHODS if method != "pte"))
LIMITS = {
    "walks": (1, 100_000),
    "length": (2, 10_000),
    "window": (1, 1000),
    "dimensions": (2, 4096),  # the widest that Neo4j's vector index takes
    "p": (1e-6, 1e6),
    "q": (1e-6, 1e6),
    "seed": (0, 2**32),
    "threads": (1, 1024),
}
ONLY_FOR = {
    "p": ("node2vec",),
    "q": ("node2vec",),
    "metapath": ("metapath2vec", "metapath2vec++"),
    "pattern": ("regpattern2vec",),
    "types": tuple(method for method in METHODS if method != "pte"),
}


@dataclass(frozen=True)
class Recipe:
    method: str = METHODS[0]
    types: tuple[str, ...] = ()
    """The relationship types to walk; none for all."""
    walks: int = 40
    length: int = 40
    window: int = 7
    dimensions: int = 128
    p: float = 1.0
    q: float = 1.0
    metapath: tuple[str, ...] = ()
    pattern: str = ""
    seed: int = 0
    threads: int | None = None
    """None for every core. One thread gives the same vectors every time."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f'There is no method "{self.method}". Choose from: {", ".join(METHODS)}.')
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise UsageError(f"--{name} is {value}. Give a number from {low:g} to {high:,.0f}.")

    def check_used_by(self, *methods: str) -> None:
        """A setting that would be ignored is a mistake."""
        for name in self.chosen():
            if set(methods).isdisjoint(ONLY_FOR.get(name, METHODS)):
                users = " or ".join(ONLY_FOR[name])
                raise UsageError(f"{methods[0]} does not use --{name}. Leave it out, or use --method {users}.")

    def chosen(self) -> dict[str, object]:
        """The settings that differ from their defaults."""
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) != field.default
        }

    def flags(self) -> str:
        """The command line that gives this recipe."""
        values = {"method": self.method} | self.chosen()
        texts = {name: ",".join(value) if isinstance(value, tuple) else str(value) for name, value in values.items()}
        return " ".join(f"--{name} {shlex.quote(text)}" for name, text in texts.items())


# Prediction trains several times over, and gains nothing from more walks.
PREDICT_RECIPE = Recipe(walks=10)
