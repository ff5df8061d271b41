"""Which of a question's words a Plan accounts for, and the kinds of word that it may never pass over."""

import re
from functools import cached_property

import numpy as np

from qa_agent.linking.english import asking_words, is_common
from qa_agent.planners.local import trees
from qa_agent.planners.local.grammar import FIRST_ITEM, Derivation
from qa_agent.planners.local.items import Item, Kind, Role
from qa_agent.planners.local.matching import CHANNELS, Channel

_NEGATIONS = {"not", "no", "never", "without", "except", "excluding", "neither", "nor", "none", "nobody", "nothing"}
_COMPARISONS = {"than", "before", "after", "since", "until", "exceed", "exceeds", "exceeding"}
_BEFORE_A_NUMBER = {"over", "under", "above", "below", "least", "most", "between"}
_POINTERS = {"he", "she", "him", "those", "these"}
_REFLEXIVES = {"themselves", "himself", "herself", "itself"}
_BOUND = re.compile(r"\bat most\b|\bat least\b(?! (one|1|once)\b)")
_LIMITS_A_CONNECTION = {"avoiding", "ignoring", "through", "via", "using", "by"}
_EXCLUSIVE = {"only", "solely", "exclusively"}
_UNIVERSAL = {"all", "every"}
# After these, "all" just means the whole list: "the names of all ships".
_LISTING = """
    of for list show find me us give are is were across among over return get count at display name and what out see
    with pull up include
""".split()  # noqa: SIM905
_UNDERSTOOD = {"earlier", "was_shown", "was_tested", "main_date"}  # An item with such a trait needs no word.
_OPENS_A_FRAGMENT = re.compile(r"(and|but|only|just|same|by|per|(what|how) about|(of|among) (those|these|them))\b")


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

    def passed_over(self) -> str:
        """The words that keep the Plan from being the answer, whatever the networks think of it."""
        linked, said = self.question.linked, " ".join(self.tree.clauses)
        for item in self.question.items:
            if item.kind == Kind.LITERAL and item.span[1] and self._lacks(item):
                return linked.typed(item.span)
        if unused := self.disobeyed() or self._ignored_label() or self._ignored_edge():
            return unused
        negates = re.search(r"\bnot\b|!=|is None|== 0\b|[<>]", said)
        compares = self.tree.order or re.search(r"[<>]|!=|\b(not|versus|change|growth)\b", said)
        for at, token in enumerate(self.tokens):
            if self.named[at]:
                continue
            is_name = (token.capital or token.quoted) and not token.is_function and not self._is_schema_word(at)
            limits_the_way = self.derivation.keys[0] == "connect" and token.word in _LIMITS_A_CONNECTION
            if (
                is_name
                or limits_the_way
                or self._is_no_word(at)
                or (token.word in _NEGATIONS and not negates and not self.is_follow_up)
            ):
                return linked.typed((at, at + 1))
            if (self._is_comparison(at) and not compares and not self.is_follow_up) or self._quantifies(at, said):
                return linked.typed((at, at + 1))
        if pointer := self._loose_pointer():
            return pointer
        bound = _BOUND.search(linked.text.lower())
        if bound and not re.search("[<>]", said):
            return bound[0]
        opening = _OPENS_A_FRAGMENT.match(linked.text.lower())
        return opening[0] if opening and self.question.previous and not self.is_follow_up else ""

    def disobeyed(self) -> str:
        """Words whose meaning is settled, and which the Plan takes otherwise."""
        return self.ignored_definition() or self._misplaced_pronoun()

    def _misplaced_pronoun(self) -> str:
        """After a list of things, "they" are those things, and not the one that the last question named."""
        previous = self.question.previous
        pronouns = [token.typed for token in self.tokens if token.word in ("they", "them", "their")]
        if previous is None or not self.is_follow_up or not pronouns:
            return ""
        listed = {step for step, _ in trees.references(previous.show)}
        walked = {above for step, _ in trees.references(self.tree.clauses) for above in self.tree.above(step)}
        return "" if listed & walked else pronouns[0]

    def ignored_definition(self) -> str:
        """Words that are the name of a measure or a filter, and of nothing that the Plan uses."""
        fits, items = self.question.fits, self.question.items
        formulas = [at for at, item in enumerate(items) if item.kind == Kind.PROPERTY and "formula" in item.traits]
        is_defined = fits[:, formulas, Channel.EXACT + Role.NAME].max(1, initial=0) == 1
        used = fits[:, self.used]
        is_exact = used[..., Channel.EXACT :].max((1, 2)) == 1
        is_explained = is_exact | used[..., [Channel.IN_SPAN, Channel.IN_NAME]].any((1, 2))
        ignored = [self.tokens[at] for at in np.flatnonzero(is_defined & ~is_explained)]
        return " ".join(token.typed for token in ignored if not token.is_function)

    def _ignored_label(self) -> str:
        """The "bank" of "which bank", if it names a label and the Plan has only something near, such as an account."""
        labels = list(self.derivation.grammar.labels.values())
        for at, token in enumerate(self.tokens[1:], 1):
            fits = self.question.fits[at]
            is_asked_for = self.tokens[at - 1].word in ("which", "what", "many")
            is_a_label = fits[labels, Channel.EXACT + Role.NAME].max() == 1
            if is_asked_for and is_a_label and fits[self.used, Channel.EXACT :].max() < 1:
                return token.typed
        return ""

    def _ignored_edge(self) -> str:
        """A last word that looks idle and is the name of an edge, as in "what does she like?"."""
        edges = [at for at, item in enumerate(self.question.items) if item.hop]
        names_an_edge = self.question.fits[-1, edges, Channel.EXACT + Role.NAME].max(initial=0) == 1
        walks = any(node.hop for node in self.tree.nodes)
        return self.tokens[-1].typed if names_an_edge and not self.named[-1] and not walks else ""

    def _loose_pointer(self) -> str:
        """A pronoun that points at the last answer, or back at its own subject, where the Plan does not."""
        previous, words = self.question.previous, [token.word for token in self.tokens]
        if not re.search(r"s\d+ == s\d+\b", " ".join(self.tree.where)) and (found := _REFLEXIVES.intersection(words)):
            return min(found)
        if previous is None or not (found := _POINTERS.intersection(words)):
            return ""
        keeps_nothing = previous.where and not set(previous.where) & set(self.tree.where)
        return min(found) if keeps_nothing or not self.is_follow_up else ""

    def totals_a_shared_value(self) -> bool:
        """Whether it totals a property of nodes that many others share, such as the memory of their model of machine.

        Each shared node would count once, where it may be meant once for each node that shares it.
        """
        catalog, nodes = self.question.catalog, self.tree.nodes
        for number in re.findall(r"\b(?:sum|avg|median)\(s(\d+)[.\[]", " ".join(self.tree.clauses)):
            step = int(number)
            hops = [(node.hop, at) for at, node in enumerate(nodes) if node.parent == step and node.hop]
            if (own := nodes[step].hop) and (parent := nodes[step].parent) is not None:
                hops.append((own.back(), parent))
            for hop, other in hops:
                links = sum(edge.count for edge in catalog.edges_of(hop))
                is_shared = (
                    3 * catalog.labels[nodes[step].label].count <= links <= catalog.labels[nodes[other].label].count
                )
                if is_shared:
                    return True
        return False

    def _lacks(self, item: Item) -> bool:
        """ "Which one" and "at least one" say no number that a Plan needs."""
        is_idle = item.name in ("one", "1", "zero", "0") or item.name == "today"
        return not is_idle and not self.named[slice(*item.span)].any()

    def _is_schema_word(self, at: int) -> bool:
        """People write "Customers" and "ID" with capitals too."""
        return bool(self.question.fits[at, self.used, Channel.LIKE_PHRASE].max() > 0.55)

    def _is_no_word(self, at: int) -> bool:
        """The encoder splits an unknown string into many pieces, and finds it a little like everything."""
        is_unknown = self.question.word_of_piece.count(at) >= 3 and not is_common(self.tokens[at].word)
        return is_unknown and self.tokens[at].word.isalpha() and not self._is_schema_word(at)

    def _is_comparison(self, at: int) -> bool:
        before_number = any(item.literal and item.span[0] == at + 1 for item in self.question.items)
        return self.tokens[at].word in _COMPARISONS or (self.tokens[at].word in _BEFORE_A_NUMBER and before_number)

    def _quantifies(self, at: int, said: str) -> bool:
        """Whether it is the "only" of "acted only in", or the "all" of "acted in all"."""
        word, before = self.tokens[at].word, self.tokens[at - 1].word if at else "list"
        if word in _EXCLUSIVE:
            counts = any(
                item.literal and item.literal.number and item.span[0] == at + 1 for item in self.question.items
            )
            return not (self.is_follow_up or counts or before in ("list", "show", "me"))
        totals = self.tree.order or re.search(r"\b(sum|avg|min|max|median|overall)\(", said)
        return word in _UNIVERSAL and before not in _LISTING and not totals and not self.is_follow_up
