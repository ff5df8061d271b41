"""Which of a question's words a Plan accounts for."""

import re
from functools import cached_property

import numpy as np

from qa_agent.linking.english import asking_words, is_common
from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.grammar import FIRST_ITEM
from qa_agent.planners.local.items import Item, Kind
from qa_agent.planners.local.matching import CHANNELS, Channel

_UNDERSTOOD = {"earlier", "was_shown", "was_tested", "main_date"}  # An item with such a trait needs no word.


class Coverage:
    def __init__(self, derivation: Derivation) -> None:
        assert derivation.tree is not None
        self.derivation, self.tree, self.question = derivation, derivation.tree, derivation.grammar.question
        self.tokens = self.question.linked.tokens
        self.is_follow_up = derivation.keys[0] == "edit"

    @cached_property
    def used(self) -> list[int]:
        """The items that the Plan stands on, with the labels that it walks through."""
        grammar, items = self.derivation.grammar, self.question.items
        rows = {choice.option.row - FIRST_ITEM for choice in self.derivation.choices}
        labels = {grammar.labels[node.label] for node in self.tree.nodes if node.label in grammar.labels}
        owners = [self.question.catalog.owners[items[label].owner] for label in labels]
        labels |= {grammar.labels[name] for owner in owners for name in owner.overlaps if name in grammar.labels}
        chosen = labels | rows.intersection(range(len(items))) | self.derivation.used
        tested = {(items[at].owner, items[at].property) for at in chosen if items[at].mention}
        return sorted(
            chosen | {at for at, item in enumerate(items) if (item.owner, item.property) in tested and not item.mention}
        )

    @cached_property
    def named(self) -> np.ndarray:
        """For each word, whether it is in a phrase, a name or a number that the Plan uses."""
        fits = self.question.fits[:, self.used]
        spelt = fits[..., [Channel.IN_SPAN, Channel.IN_NAME, *range(Channel.EXACT, CHANNELS)]].max((1, 2)) > 0
        for decision, option in self.derivation.choices:
            if decision.step == "last word":
                first = next(
                    at for at in range(len(self.tokens)) if self.derivation.grammar.word_row(at) == decision.subject
                )
                spelt[first : int(option.key) + 1] = True
        return spelt

    @cached_property
    def weakest_word(self) -> float:
        """How like some part of the Plan the worst of the uncommon words is."""
        likeness = self.question.fits[:, self.used, Channel.LIKE_PHRASE].max(1)
        rare = [at for at, token in enumerate(self.tokens) if not self.named[at] and not is_common(token.word)]
        return float(min(likeness[rare], default=1))

    @property
    def is_yes_or_no(self) -> bool:
        return any(re.fullmatch(r"count\(\w+\) > 0", column) for column in self.tree.show)

    @property
    def is_spelt_out(self) -> bool:
        """Whether every content word names a part of the Plan, and each label and property that it picks is named."""
        for at, token in enumerate(self.tokens):
            if not (self.named[at] or token.is_function or token.root in asking_words()):
                return False
        items, is_exact = self.question.items, self.question.fits[..., Channel.EXACT :].max((0, 2)) > 0
        rows = {option.row - FIRST_ITEM for decision, option in self.derivation.choices if decision.step != "anchor"}
        picked = [at for at, item in enumerate(items) if at in rows and item.kind in (Kind.LABEL, Kind.PROPERTY)]
        return all(is_exact[at] or items[at].traits & _UNDERSTOOD for at in picked)

    @property
    def items(self) -> list[Item]:
        return [self.question.items[number] for number in self.used]

    def is_schema_word(self, at: int) -> bool:
        """Whether the word is close in meaning to a part of the Plan. People write "Customers" with a capital too."""
        return bool(self.question.fits[at, self.used, Channel.LIKE_PHRASE].max() > 0.55)

    def is_exactly_used(self, at: int) -> bool:
        """Whether the word is, or lies in, the longest phrase there for some part of the Plan."""
        return bool(self.question.fits[at, self.used, Channel.EXACT :].max() == 1)
