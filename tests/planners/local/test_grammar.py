"""What the parser can write, apart from what its weights make of a question. No server is needed."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.catalog import Catalog, Edge, ElementType, Property
from qa_agent.linking import Linked
from qa_agent.linking.quantities import quantities
from qa_agent.linking.tokens import tokenize
from qa_agent.models.layers import MASKED, Layers
from qa_agent.plan import Mention, check
from qa_agent.planners.local import networks, packing, remarks, trees, vetoes
from qa_agent.planners.local.coverage import Coverage
from qa_agent.planners.local.derivation import Derivation
from qa_agent.planners.local.features import decoder_inputs, features
from qa_agent.planners.local.grammar import DeadEnd, Grammar
from qa_agent.planners.local.matching import Matcher
from qa_agent.planners.local.parser import Phrases, batch_of, past_blank, search
from qa_agent.planners.local.question import read_question, read_words
from qa_agent.planners.local.schema import schema_items
from qa_agent.planners.local.weights import load_weights
from training.notation import read_plan
from training.oracle import Missing, derive

TODAY = date(2026, 6, 17)
VOCABULARY = {"properties": {"BORROWED.days": {"units": {"day": 1, "week": 7}}}}
LOANS = "r:Reader b:r>BORROWED>Book"
WRITTEN = "b:Book a:b<WROTE<Author"


def element(name, kinds, **fields):
    return ElementType(
        name, 9, {key: Property(key, kind, present=9, distinct=9) for key, kind in kinds.items()}, **fields
    )


CATALOG = Catalog(
    {
        "Author": element("Author", {"name": "text"}, naming=("name",), show=("name",)),
        "Book": element(
            "Book", {"title": "text", "pages": "integer", "year": "year"}, naming=("title",), show=("title",)
        ),
        "Reader": element("Reader", {"name": "text"}, naming=("name",), show=("name",)),
    },
    {
        "WROTE": element("WROTE", {}, is_type=True),
        "COACHED_BY": element("COACHED_BY", {}, is_type=True),
        "REPORTS_TO": element("REPORTS_TO", {}, is_type=True),
        "BORROWED": element("BORROWED", {"date": "date", "days": "integer"}, is_type=True),
    },
    (
        Edge("Author", "WROTE", "Book", 9, ("Author",), ("Book",)),
        Edge("Reader", "BORROWED", "Book", 9, ("Reader",), ("Book",)),
        Edge("Author", "COACHED_BY", "Author", 9, ("Author",), ("Author",)),
        Edge("Author", "REPORTS_TO", "Author", 9, ("Author",), ("Author",)),
    ),
)


@pytest.fixture(scope="module")
def phrases(encoder):
    return Phrases(encoder)


@pytest.fixture(scope="module")
def grammar_of(phrases):
    matcher = Matcher(CATALOG, schema_items(CATALOG, VOCABULARY), phrases.embed)

    def grammar(text, previous=None):
        tokens = tokenize(text)
        vane = [at for at, token in enumerate(tokens) if token.word == "vane"]
        mentions = [Mention("Vane", "Author", (("name", ("Vane",)),), span=(at, at + 1)) for at in vane]
        linked = Linked(text, tokens, mentions, quantities(text, tokens, TODAY))
        words = read_words(linked, phrases.encoder, phrases.embed)
        return Grammar(read_question(linked, words, matcher, previous, TODAY))

    return grammar


def test_a_plan_starts_at_the_named_thing_and_keeps_its_relationships(grammar_of):
    notation = f"{LOANS} a:b<WROTE<Author || a.name == 'Vane'; b_.days > 14 || r"
    tree = derive(grammar_of("Who kept a book by Vane for over 2 weeks?"), read_plan(notation)).tree
    plan = trees.to_plan(tree)
    assert [step.via for step in plan.stages[0].steps] == ["Author", "Author>WROTE>Book", "Book<BORROWED<Reader"]
    assert plan.stages[0].where == ("a == M1", "r_.days > 14")
    assert check(plan, CATALOG).stages


def test_a_name_that_the_question_lacks_cannot_be_written(grammar_of):
    with pytest.raises(Missing):
        derive(grammar_of("What did Finch write?"), read_plan("a:Author b:a>WROTE>Book || a.name == 'Finch' || b"))


@pytest.mark.parametrize(("text", "period"), [("what about August?", "2024-08"), ("and the month before?", "2024-08")])
def test_a_follow_up_edits_the_last_plan_and_says_how(grammar_of, text, period):
    previous = trees.from_plan(read_plan(f"{LOANS} || b_.date == '2024-09' || count(b_)"))
    derivation = derive(grammar_of(text, previous), read_plan(f"{LOANS} || b_.date == '{period}' || count(b_)"), True)
    assert derivation.keys[0] == "edit" and derivation.tree.where == (f"s1_.date == '{period}'",)
    assert "drops the condition date is 2024-09; adds the condition date is 2024-08" in remarks.changes(
        previous, derivation.tree
    )


@pytest.mark.parametrize(
    ("text", "passed_over"),
    [
        ("Who borrowed books by Vane?", ""),
        ("List all the readers who borrowed books by Vane", ""),
        ("Who borrowed 3 books by Vane?", "3"),
        ("Who illegally borrowed books by Vane?", "illegally"),
        ("Who actually borrowed books by Vane?", ""),
        ("Who never borrowed books by Vane?", "never"),
        ("Who borrowed all the books by Vane?", "all"),
        ("Who borrowed only books by Vane?", "only"),
        ("Who borrowed more books than Vane?", "than"),
        ("Who in Oslo borrowed books by Vane?", "Oslo"),
    ],
)
def test_some_words_may_never_be_passed_over(grammar_of, text, passed_over):
    plan = read_plan(f"{LOANS} a:b<WROTE<Author || a.name == 'Vane' || r")
    assert vetoes.passed_over(Coverage(derive(grammar_of(text), plan))) == passed_over


@pytest.mark.parametrize(
    ("text", "notation", "passed_over"),
    [
        ("the oldest loan", f"{LOANS} || || b || b_.date top 1", ""),
        ("the oldest loan", f"{LOANS} || || b || -b_.date top 1", "oldest"),
        ("loans from newest to oldest", f"{LOANS} || || b || b_.date", "newest"),
        ("loans, with the oldest last", f"{LOANS} || || b || -b_.date", ""),
        ("the pages and year of books by Vane", f"{WRITTEN} || a.name == 'Vane' || b.pages", "year"),
        ("the pages and year of books by Vane", f"{WRITTEN} || a.name == 'Vane' || b.pages; b.year", ""),
        ("books starting with sea-", "b:Book || starts(b.title, 'sea') || b", "sea-"),
        ("books starting with sea", "b:Book || starts(b.title, 'sea') || b", ""),
        ("What percent of books are by Vane?", f"{WRITTEN} || || percent(b, a.name == 'Vane')", ""),
        ("What percent of the pages are by Vane?", f"{WRITTEN} || || percent(b, a.name == 'Vane')", "pages"),
    ],
)
def test_the_order_and_the_columns_must_be_those_asked_for(grammar_of, text, notation, passed_over):
    assert vetoes.passed_over(Coverage(derive(grammar_of(text), read_plan(notation)))) == passed_over


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Who coached Vane?", ">COACHED_BY>", "<COACHED_BY<"),
        ("Who did Vane coach?", "<COACHED_BY<", ">COACHED_BY>"),
        ("Who was Vane coached by?", ">COACHED_BY>", "<COACHED_BY<"),
        ("Who was coached by Vane?", "<COACHED_BY<", ">COACHED_BY>"),
        ("Who reports to Vane?", "<REPORTS_TO<", ">REPORTS_TO>"),
        ("Who does Vane report to?", ">REPORTS_TO>", "<REPORTS_TO<"),
        ("Who are Vane's reports?", "<REPORTS_TO<", ""),
        ("Who is the coach of Vane?", ">COACHED_BY>", ""),
    ],
)
def test_word_order_settles_the_direction_between_two_of_a_kind(grammar_of, text, right, wrong):
    def disobeyed(hop):
        plan = read_plan(f"a:Author b:a{hop}Author || a.name == 'Vane' || b")
        return vetoes.disobeyed(Coverage(derive(grammar_of(text), plan)))

    assert not disobeyed(right)
    assert not wrong or disobeyed(wrong)


@pytest.mark.parametrize(
    ("condition", "is_absurd"),
    [("b.pages > b.pages", True), ("b > r", True), ("b.pages > b_.days", False), ("b in (M1, M2)", False)],
)
def test_a_comparison_can_be_absurd(condition, is_absurd):
    assert trees.is_absurd(trees.from_plan(read_plan(f"{LOANS} || {condition} || b"))) == is_absurd


@pytest.mark.parametrize(
    ("text", "word"), [("list the novels", "novels"), ("list what came", None), ("list those compared", None)]
)
def test_only_a_word_that_could_name_a_label_is_offered_for_it(grammar_of, text, word):
    lesson = remarks.lesson(Coverage(derive(grammar_of(text), read_plan("b:Book || || b"))))
    assert (lesson and lesson.word) == word


def test_two_years_can_be_compared_where_only_the_year_is_stored(grammar_of):
    plan = read_plan("b:Book || || versus(count(b), b.year, '2024', '2025')")
    derivation = derive(grammar_of("books of 2024 against 2025"), plan)
    assert derivation.tree.show == ("versus(count(s0), s0.year, '2024', '2025')",)


@settings(max_examples=300)
@given(st.randoms(use_true_random=False))
def test_any_choices_walk_real_edges_and_read_back_as_the_same_plan(grammar_of, rng):
    derivation = Derivation(grammar_of("Vane 300 in 2025"), ["new"])
    with suppress(DeadEnd):
        while derivation.decision and len(derivation.choices) < 200:
            keys = [option.key for option in derivation.decision.options]
            endings = [key for key in keys if key in ("end", "stop")] or [key for key in keys if isinstance(key, int)]
            derivation.choose(rng.choice(endings if endings and rng.random() < 0.6 else keys))
    if derivation.tree and derivation.tree.nodes:
        again = trees.from_plan(trees.to_plan(derivation.tree))
        assert all(CATALOG.edges_of(node.hop) for node in again.nodes if node.hop)
        assert trees.signature(again, CATALOG) == trees.signature(derivation.tree, CATALOG)


def test_the_signature_tells_plans_apart_by_meaning_alone():
    forward = trees.from_plan(read_plan(f"{LOANS} || b.pages > 9; b_.days > 2 || r"))
    backward = trees.from_plan(read_plan("b:Book r:b<BORROWED<Reader || r_.days > 2; b.pages > 9 || r"))
    assert trees.signature(forward, CATALOG) == trees.signature(backward, CATALOG)
    assert trees.signature(forward, CATALOG) != trees.signature(replace(forward, show=("s1",)), CATALOG)


def scored_at_once(derivation, batch):
    """The derivation's log-probability from one pass of the decoder over all its choices, as in training."""
    layers = Layers(load_weights("parser"))
    memory, items = networks.remember(layers, batch), len(derivation.grammar.items)
    inputs, used = decoder_inputs(derivation, items + 1)
    times = np.arange(len(inputs))
    rows, visible = memory.table[0][past_blank(inputs[:, :4], items)], np.float32(MASKED) * (times[:, None] < times)
    steps = networks.Steps(rows[None], inputs[None, :, 4], times[None], used[None], visible)
    total = 0
    for (decision, option), scores in zip(
        derivation.choices, networks.decode(layers, memory, steps, None)[0][0], strict=True
    ):
        logits = scores[past_blank(np.array([option[1:] for option in decision.options]), items)].sum(1)
        total += logits[decision.options.index(option)] - np.logaddexp.reduce(logits)
    return total


def test_decoding_step_by_step_scores_as_decoding_at_once_does(grammar_of, phrases):
    grammar = grammar_of("How many pages has the longest book by Vane?")
    inputs = features(grammar.question)
    batch = batch_of(inputs, phrases.table([text for texts in inputs.phrases for text in texts]))
    parses = search(load_weights("parser"), grammar, batch)
    at_once = [scored_at_once(parse.derivation, batch) for parse in parses]
    assert parses and at_once == pytest.approx([parse.log_probability for parse in parses], abs=1e-3)


def test_packed_weights_come_back_nearly_as_they_were(tmp_path):
    rng = np.random.default_rng(0)
    pretrained = {"old": rng.normal(size=(8, 64)).astype(np.float32)}
    weights = {
        "old": pretrained["old"] + 0.01 * rng.normal(size=(8, 64)),
        "new": rng.normal(size=(8, 64)),
        "bias": np.ones(8),
    }
    packing.pack(weights, pretrained, tmp_path / "packed.npz")
    unpacked = packing.unpack(tmp_path / "packed.npz", pretrained)
    assert {name: np.allclose(unpacked[name], weights[name], atol=0.02) for name in unpacked} == dict.fromkeys(
        weights, True
    )
