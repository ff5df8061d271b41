"""What a follow-up can refer to, and whether a question does: a pronoun, or an unspoken subject."""

from collections.abc import Iterator

from qa_agent.linking import Linked
from qa_agent.linking.pronouns import PLURAL, POINTING
from qa_agent.linking.tokens import Token
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE
from qa_agent.planners.voter.grammar import phrases_at, word_set
from qa_agent.planners.voter.parses import Parse, Placed
from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.tags import Tag, skip
from qa_agent.planners.voter.trees import Node

_OPENERS = {"and", "but", "only", "just", "now", "same", "then", "also", "sort"}
_CLAUSES = {"that", "which", "who", "whose", "and", "but", "with", "also", "where"}
_PERSONAL = {"he", "him", "his", "she", "her", "hers"}
_THINGS = {"it", "its", "there"}


def earlier_senses(last: Checked) -> list[Sense]:
    """What "those" could be: first what was shown, then what was named, then whatever lay between."""
    stage = last.stages[-1]
    shown = {
        variable for name, term in stage.columns.items() if name not in stage.apart for variable in term.variables()
    }
    steps = {name: term for name, term in stage.earlier.items() if term.kind == "node" and not term.is_list}
    steps |= {name: place.node for name, place in stage.steps.items()}
    senses = []
    for name, term in steps.items():
        assert term.owner is not None
        if term.owner.name not in last.catalog.labels:
            continue  # A step with several labels is beyond the rules.
        named = any(term.owner.is_named_by(set(one.properties)) or one.count == 1 for one in stage.mentions_of(name))
        cost = 0 if name in shown else 0.3 if named else 0.8
        senses.append(
            Sense(
                "earlier",
                term.owner.name,
                name=name,
                cost=cost + 2 * (stage.branches(name) != [CORE] and not stage.mentions_of(name)),
                about=named,
            )
        )
    return senses


def pronoun_tags(linked: Linked, senses: list[Sense], last: Checked) -> Iterator[Tag]:
    for at, token in enumerate(linked.tokens):
        yield from (Tag(at, end, skip(0)) for end, _ in phrases_at(linked.tokens, at, "words", "swap") if not at)
        yield from [Tag(at, at + 1, skip(0))] * (token.word in ("only", "just", "instead", "put"))
        if token.word in word_set("pronouns") or _is_place(linked.tokens, at):
            for sense in senses:
                person = last.catalog.labels[sense.label].person
                cost = 2 * (token.word in _PERSONAL and not person) + 0.7 * (token.word in _THINGS and person)
                cost += 0.7 * (token.word in {*PLURAL, *POINTING, "ones"} and sense.about)
                cost += 0.7 * (token.word in ("they", "their") and not person)
                yield Tag(at, at + 1, sense._replace(cost=sense.cost + cost))


def _is_place(tokens: list[Token], at: int) -> bool:
    """A closing "there" is a pronoun, except in "how many are there"."""
    closing = 0 < at == len(tokens) - 1 and tokens[at].word == "there"
    return closing and tokens[at - 1].word not in ("is", "are", "was", "were", "be", "been", "out", "in")


def openings(senses: list[Sense]) -> list[Parse]:
    """Parses that begin with an unspoken subject."""
    return [
        Parse(sense.cost + 0.3, 0, (Node(sense.label, True),), (Placed(0, 0, sense, (0,)),), rank=sense.cost)
        for sense in senses
    ]


def opens_as_follow_up(tokens: list[Token]) -> bool:
    return tokens[0].word in _OPENERS or [token.word for token in tokens[1:2]] == ["about"]


def has_loose_pronoun(parse: Parse, tokens: list[Token], chatting: bool) -> bool:
    """Whether a pronoun can only mean something of the last answer, since nothing in the question is there for it."""
    nouns = [one.end for one in parse.placed if one.is_noun and one.sense.kind not in ("earlier", "asker")]
    covered = {
        at for one in parse.placed if one.sense.kind not in ("earlier", "skip") for at in range(one.start, one.end)
    }
    words = [*(token.word for token in tokens), ""]
    for at, word in enumerate(words[:-1]):
        following = words[at + 1]
        if chatting and at not in covered and _is_place(tokens, at):
            return True
        if word not in word_set("pronouns") or at in covered or following.endswith("ing"):
            continue
        if word in ("those", "ones") and not chatting and following:
            continue  # "those who live here"
        subject = words[at - 1] == "which" or (chatting and word == "that" and words[at - 1] in ("was", "is", "did"))
        if word in ("that", "this", "one") and following and not subject:
            continue
        since = min((end for end in nouns if end <= at), default=None)
        parted = since is not None and any(
            token.word in _CLAUSES or token.gap.strip() for token in tokens[since : at + 1]
        )
        # In "which films were they in", the films are no candidate: a pronoun needs a new clause to point back from.
        if since is None or (word in ("that", "those", "these") and not following) or (chatting and not parted):
            return True
    return False
