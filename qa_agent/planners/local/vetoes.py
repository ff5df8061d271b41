"""What keeps a Plan from being the answer, whatever the networks think of it.

Each test gives the words of the question that the Plan passes over or goes against, or else an empty string.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from qa_agent.linking.english import is_common
from qa_agent.linking.pronouns import PERSONAL, PLURAL, POINTING, REFLEXIVE
from qa_agent.planners.local import trees
from qa_agent.planners.local.coverage import Coverage
from qa_agent.planners.local.items import Kind, Role
from qa_agent.planners.local.matching import Channel
from qa_agent.planners.local.voice import reversed_verb

UNRELATED = 0.3  # An uncommon word that is less like every part of a Plan is not accounted for.
_NEGATIONS = """
    not no never without except excluding ignoring neither nor none nobody nothing
""".split()  # noqa: SIM905
_COMPARISONS = {"than", "before", "after", "since", "until", "exceed", "exceeds", "exceeding"}
_BEFORE_A_NUMBER = {"over", "under", "above", "below", "least", "most", "between"}
_BOUND = re.compile(r"\bat most\b|\bat least\b(?! (one|1|once)\b)")
_LIMITS_A_CONNECTION = {"avoiding", "ignoring", "through", "via", "using", "by"}
_EXCLUSIVE = {"only", "solely", "exclusively"}
_UNIVERSAL = {"all", "every"}
# After these, "all" just means the whole list: "the names of all ships".
_LISTING = """
    of for list show find me us give are is were across among over return get count at display name and what out see
    with pull up include
""".split()  # noqa: SIM905
_IDLE_ADVERBS = """
    actually really usually typically generally normally originally finally specifically basically additionally
    respectively individually collectively cumulatively alphabetically chronologically numerically annually tally
""".split()  # noqa: SIM905
_OPENS_A_FRAGMENT = re.compile(r"(and|but|only|just|same|by|per|(what|how) about|(of|among) (those|these|them))\b")
_WANTS_LATEST_FIRST = {"youngest": True, "newest": True, "oldest": False, "eldest": False}
_SHARE_OF = re.compile(r"\b(?:percent|percentage|share|proportion|fraction) of\b", re.IGNORECASE)


def is_vetoed(coverage: Coverage) -> bool:
    has_a_date_that_reads_both_ways = any(item.literal and item.literal.doubtful for item in coverage.items)
    if has_a_date_that_reads_both_ways or coverage.weakest_word < UNRELATED:
        return True
    return bool(passed_over(coverage)) or _totals_a_shared_value(coverage)


def disobeyed(coverage: Coverage) -> str:
    """Words whose meaning is settled, and which the Plan takes otherwise."""
    return _first_found(coverage, (ignored_definition, _misplaced_pronoun, _reversed_age, reversed_verb))


def passed_over(coverage: Coverage) -> str:
    tests = (
        _unused_number,
        disobeyed,
        _unused_label,
        _unused_edge,
        _unused_amount,
        _unused_word,
        _second_column,
        _loose_pronoun,
        _unused_bound,
        _dropped_hyphen,
        _fragment_read_afresh,
    )
    return _first_found(coverage, tests)


def _first_found(coverage: Coverage, tests: Sequence[Callable[[Coverage], str]]) -> str:
    return next((words for test in tests if (words := test(coverage))), "")


def ignored_definition(coverage: Coverage) -> str:
    """Words that are the name of a measure, a filter or a stored flag, and of nothing that the Plan uses."""
    fits, items = coverage.question.fits, coverage.question.items
    terms = [at for at, item in enumerate(items) if item.kind == Kind.PROPERTY and item.traits & {"formula", "boolean"}]
    is_defined = fits[:, terms, Channel.EXACT + Role.NAME].max(1, initial=0) == 1
    is_in_a_name = fits[:, coverage.used][..., [Channel.IN_SPAN, Channel.IN_NAME]].any((1, 2))
    defined = np.flatnonzero(is_defined & ~is_in_a_name).tolist()
    ignored = [coverage.tokens[at] for at in defined if not coverage.is_exactly_used(at)]
    return " ".join(token.typed for token in ignored if not token.is_function)


def _misplaced_pronoun(coverage: Coverage) -> str:
    """After a list of things, "they" are those things, and not the one that the last question named."""
    previous, tree = coverage.question.previous, coverage.tree
    pronouns = [token.typed for token in coverage.tokens if token.word in PLURAL]
    if previous is None or not coverage.is_follow_up or not pronouns:
        return ""
    listed = {step for step, _ in trees.references(previous.show)}
    walked = {above for step, _ in trees.references(tree.clauses) for above in tree.above(step)}
    return "" if listed & walked else pronouns[0]


def _reversed_age(coverage: Coverage) -> str:
    """The youngest has the latest date, and the oldest the earliest."""
    tree = coverage.tree
    said = [token for token in coverage.tokens if token.word in _WANTS_LATEST_FIRST]
    read = trees.property_read(trees.parse(tree.order)) if said and tree.order else None
    if read is None:
        return ""
    kinds = {item.property.kind for item in coverage.items if item.property and item.property.name == read[1]}
    # In "with the oldest last", the word speaks of the other end.
    turns_it_round = any(token.word in ("last", "bottom", "end") for token in coverage.tokens)
    if turns_it_round or not kinds & {"date", "datetime", "year"}:
        return ""
    return "" if tree.descending == _WANTS_LATEST_FIRST[said[0].word] else said[0].typed


def _unused_number(coverage: Coverage) -> str:
    """ "Which one" and "at least one" say no number that a Plan needs."""
    for item in coverage.question.items:
        is_needed = item.kind == Kind.LITERAL and item.span[1] and item.name not in ("one", "1", "zero", "0", "today")
        if is_needed and not coverage.named[slice(*item.span)].any():
            return coverage.question.linked.typed(item.span)
    return ""


def _unused_label(coverage: Coverage) -> str:
    """The "bank" of "which bank", if it names a label and the Plan has only something near, such as an account."""
    labels = list(coverage.derivation.grammar.labels.values())
    for at, token in enumerate(coverage.tokens[1:], 1):
        is_asked_for = coverage.tokens[at - 1].word in ("which", "what", "many")
        is_a_label = coverage.question.fits[at, labels, Channel.EXACT + Role.NAME].max() == 1
        if is_asked_for and is_a_label and not coverage.is_exactly_used(at):
            return token.typed
    return ""


def _unused_edge(coverage: Coverage) -> str:
    """A last word that looks idle and is the name of an edge, as in "what does she like?"."""
    edges = [at for at, item in enumerate(coverage.question.items) if item.hop]
    names_an_edge = coverage.question.fits[-1, edges, Channel.EXACT + Role.NAME].max(initial=0) == 1
    walks = any(node.hop for node in coverage.tree.nodes)
    return coverage.tokens[-1].typed if names_an_edge and not coverage.named[-1] and not walks else ""


def _unused_amount(coverage: Coverage) -> str:
    """The "money" of "what percent of the money", where the Plan gives a percentage of how many."""
    phrase = _SHARE_OF.search(coverage.question.linked.text)
    if not phrase or not any(column.startswith("percent(") for column in coverage.tree.show):
        return ""
    fits, items = coverage.question.fits, coverage.question.items
    words = [at for at, token in enumerate(coverage.tokens) if token.start >= phrase.end() and not token.is_function]
    amounts = [at for at, item in enumerate(items) if item.kind == Kind.PROPERTY and item.traits & {"integer", "float"}]
    labels = list(coverage.derivation.grammar.labels.values())
    for at in words[:1]:
        likeness = fits[at, :, Channel.LIKE_PHRASE]
        if not coverage.named[at] and likeness[amounts].max(initial=0) > likeness[labels].max():
            return coverage.tokens[at].typed
    return ""


def _unused_word(coverage: Coverage) -> str:
    """A name, a negation, a comparison or a quantifier that no part of the Plan stands for."""
    tree, said = coverage.tree, " ".join(coverage.tree.clauses)
    # A follow-up can negate or compare by dropping a clause.
    negates = coverage.is_follow_up or re.search(r"\bnot\b|!=|is None|== 0\b|[<>]", said)
    compares = coverage.is_follow_up or tree.order or re.search(r"[<>]|!=|\b(not|versus|change|growth)\b", said)
    for at, token in enumerate(coverage.tokens):
        if coverage.named[at]:
            continue
        if (
            _looks_like_a_name(coverage, at)
            or _says_how(coverage, at)
            or _quantifies(coverage, at)
            or (token.word in _LIMITS_A_CONNECTION and coverage.derivation.keys[0] == "connect")
            or (token.word in _NEGATIONS and not negates)
            or (_is_comparison(coverage, at) and not compares)
        ):
            return coverage.question.linked.typed((at, at + 1))
    return ""


def _second_column(coverage: Coverage) -> str:
    """The "longitude" of "latitude and longitude", where the Plan shows just one value."""
    show, tokens = coverage.tree.show, coverage.tokens
    if len(show) > 1 or trees.reference(trees.parse(show[0])) or coverage.is_yes_or_no:
        return ""
    fits, items = coverage.question.fits, coverage.question.items
    properties = [at for at, item in enumerate(items) if item.kind == Kind.PROPERTY]
    for at in range(2, len(tokens)):
        follows_and = tokens[at - 1].word == "and" and not tokens[at].is_function and not coverage.named[at]
        if follows_and and fits[at, properties, Channel.BEST_FOR_WORD].max(initial=0) > UNRELATED:
            return tokens[at].typed
    return ""


def _looks_like_a_name(coverage: Coverage, at: int) -> bool:
    """By its capital or quotes, or because the encoder splits it into many pieces, as it does an unknown string."""
    token = coverage.tokens[at]
    is_marked = (token.capital or token.quoted) and not token.is_function
    is_unknown = coverage.question.word_of_piece.count(at) >= 3 and token.word.isalpha() and not is_common(token.word)
    is_superlative = token.word.endswith("est") and coverage.tree.order  # such as "priciest"
    return (is_marked or (is_unknown and not is_superlative)) and not coverage.is_schema_word(at)


def _says_how(coverage: Coverage, at: int) -> bool:
    """An adverb such as "illegally" narrows its verb. Not so one such as "actually", or one that asks for an order."""
    word = coverage.tokens[at].word
    is_adverb = word.endswith(("ally", "fully", "ously", "ingly", "edly", "ively"))
    return is_adverb and word not in _IDLE_ADVERBS and not coverage.is_schema_word(at)


def _is_comparison(coverage: Coverage, at: int) -> bool:
    word = coverage.tokens[at].word
    before_number = any(item.literal and item.span[0] == at + 1 for item in coverage.question.items)
    return word in _COMPARISONS or (word in _BEFORE_A_NUMBER and before_number)


def _quantifies(coverage: Coverage, at: int) -> bool:
    """Whether it is the "only" of "acted only in", or the "all" of "acted in all"."""
    if coverage.is_follow_up:
        return False
    word, before = coverage.tokens[at].word, coverage.tokens[at - 1].word if at else "list"
    if word in _EXCLUSIVE:
        items = coverage.question.items
        counts = any(item.literal and item.literal.number and item.span[0] == at + 1 for item in items)
        return not counts and before not in ("list", "show", "me")
    totals = coverage.tree.order or re.search(r"\b(sum|avg|min|max|median|overall)\(", " ".join(coverage.tree.clauses))
    return word in _UNIVERSAL and before not in _LISTING and not totals


def _loose_pronoun(coverage: Coverage) -> str:
    """A pronoun that points at the last answer, or back at its own subject, where the Plan does not."""
    previous, where = coverage.question.previous, coverage.tree.where
    words = {token.word for token in coverage.tokens}
    if words & REFLEXIVE and not re.search(r"s\d+ == s\d+\b", " ".join(where)):
        return min(words & REFLEXIVE)
    pointers = words & (PERSONAL | POINTING)
    if previous is None or not pointers:
        return ""
    keeps_nothing = previous.where and not set(previous.where) & set(where)
    return min(pointers) if keeps_nothing or not coverage.is_follow_up else ""


def _unused_bound(coverage: Coverage) -> str:
    bound = _BOUND.search(coverage.question.linked.text.lower())
    return bound[0] if bound and not re.search("[<>]", " ".join(coverage.tree.clauses)) else ""


def _dropped_hyphen(coverage: Coverage) -> str:
    """In "starting with anti-", the hyphen may or may not be part of the text."""
    for text in re.findall(r"\b(?:starts|ends|contains)\([^,]+, '([^']+)'\)", " ".join(coverage.tree.clauses)):
        pattern = rf"(?<!\w)[-_/]{re.escape(text)}|{re.escape(text)}[-_/](?!\w)"
        if found := re.search(pattern, coverage.question.linked.text):
            return found[0]
    return ""


def _fragment_read_afresh(coverage: Coverage) -> str:
    opening = _OPENS_A_FRAGMENT.match(coverage.question.linked.text.lower())
    return opening[0] if opening and coverage.question.previous and not coverage.is_follow_up else ""


def _totals_a_shared_value(coverage: Coverage) -> bool:
    """Whether it totals a property of nodes that many others share, such as the memory of their model of machine.

    Each shared node would count once, where it may be meant once for each node that shares it.
    """
    catalog, nodes = coverage.question.catalog, coverage.tree.nodes
    for number in re.findall(r"\b(?:sum|avg|median)\(s(\d+)[.\[]", " ".join(coverage.tree.clauses)):
        step = int(number)
        hops = [(node.hop, at) for at, node in enumerate(nodes) if node.parent == step and node.hop]
        if (own := nodes[step].hop) and (parent := nodes[step].parent) is not None:
            hops.append((own.back(), parent))
        for hop, other in hops:
            links = sum(edge.count for edge in catalog.edges_of(hop))
            if 3 * catalog.labels[nodes[step].label].count <= links <= catalog.labels[nodes[other].label].count:
                return True
    return False
