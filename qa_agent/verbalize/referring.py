"""What a reading calls each step: "a movie" at first, and "the movie" after that."""

from collections import Counter

from qa_agent.morphology import indefinite, plural
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.terms import Term, ties
from qa_agent.verbalize.wording import numbered


class Characters:
    """`said` holds the conditions that give a step its name, and `folded` those said where the step first appears."""

    def __init__(self, stage: CheckedStage) -> None:
        self.stage, self.met = stage, set(stage.earlier)
        self.names: dict[str, str] = {}
        self.traits: dict[str, str] = {}
        self.said: list[Term] = []
        self.folded: list[Term] = []
        for term in stage.conditions:
            step, properties, values = self._tie(term)
            if step and step not in self.names and properties == stage.places[step].label.naming:
                self.names[step] = values
                self.said.append(term)
        self.nouns = self._nouns()

    def fold_traits(self) -> None:
        """From now on say `a customer with city "Bern"`, in place of a condition of its own."""
        for term in self.stage.conditions:
            step, properties, values = self._tie(term)
            if step and step not in self.names and step not in self.traits:
                self.traits[step] = f" with {' and '.join(properties)} {values}"
                self.folded.append(term)

    def one(self, step: str, article: str = "") -> str:
        """`article` replaces "a" or "the"."""
        noun, known = self.nouns[step], step in self.met
        trait = self._introduce(step)
        if step in self.names:
            return f"{noun} {self.names[step]}"
        if article or known:
            return f"{article or 'the'} {noun}{trait}"
        return indefinite(noun) + trait

    def many(self, step: str) -> str:
        called = f" called {self.names[step]}" if step in self.names else ""
        return plural(self.nouns[step]) + called + self._introduce(step)

    def is_described(self, step: str) -> bool:
        """Whether its next mention will take more than a noun."""
        return step in self.names or step in self.traits

    def _introduce(self, step: str) -> str:
        self.met.add(step)
        return self.traits.pop(step, "")

    def _tie(self, term: Term) -> tuple[str, tuple[str, ...], str]:
        """The step, properties and values of a condition that ties a step to mentions. The step is "" for any other."""
        parts = ties(term)
        if len({part.about.properties for part in parts}) != 1 or parts[0].args[0].name not in self.stage.places:
            return "", (), ""
        return parts[0].args[0].name, parts[0].about.properties, " or ".join(f'"{one.about.shown}"' for one in parts)

    def _nouns(self) -> dict[str, str]:
        stage = self.stage
        others = {term.args[term.args[0].name in self.names].name for term in stage.differ}
        shown = {part.name: part for term in stage.columns.values() for part in term.walk() if part.op == "node"}
        nouns, seen = {}, Counter[str]()
        for step, node in (stage.earlier | shown | {step: place.node for step, place in stage.places.items()}).items():
            if node.op == "node" and node.owner:
                nouns[step] = node.owner.noun
                if step not in self.names:
                    noun = f"other {nouns[step]}" if step in others - set(stage.earlier) else nouns[step]
                    seen[noun] += 1
                    nouns[step] = numbered(noun, seen[noun])
        return nouns
