"""Likeness, on arrays and in questions."""

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.assistant import Assistant
from qa_agent.search.index import Index
from qa_agent.search.likeness import Likeness


def test_a_sequel_beats_a_film_that_more_of_the_same_people_saw():
    titles = ["Harbour Lights", "Harbour Lights Again", "Blockbuster", "Unseen", *(f"film{at}" for at in range(30))]
    original, sequel, blockbuster, unseen = range(4)
    director, *viewers = range(len(titles), len(titles) + 11)
    edges = [(director, original, 0), (director, sequel, 0)]
    edges += [(viewer, film, 1) for viewer in viewers for film in (original, blockbuster)]
    edges += [(viewer, sequel, 1) for viewer in viewers[:3]]
    arrays = GraphArrays.of(viewers[-1] + 1, *np.transpose(edges), types=("DIRECTED", "SAW"))
    index = Index.build(arrays, ((film, "title", title) for film, title in enumerate(titles)))
    scores = Likeness(arrays, index).scores(original, np.arange(arrays.count) < len(titles))
    assert 1 > scores[sequel] > scores[blockbuster] > scores[unseen] == scores[original] == 0


def test_a_word_of_a_name_counts_for_little_and_thin_evidence_gives_a_low_score():
    customers = [("Dale Hall", "Retail", "Hull"), ("Holt Hall", "Health", "York"), ("Birch Court", "Retail", "Hull")]
    customers += [(f"Firm{at}", f"sector{at % 3}", f"town{at % 4}") for at in range(12)]
    customers += [(f"Shop{at}", "Retail", "York") for at in range(5)]
    arrays = GraphArrays.of(len(customers), [], [])
    fields = ("name", "sector", "town")
    texts = [(at, name, text) for at, row in enumerate(customers) for name, text in zip(fields, row, strict=True)]
    likeness = Likeness(arrays, Index.build(arrays, texts))
    scores = likeness.scores(0, np.ones(arrays.count, bool))
    assert 0.6 > scores[2] > scores[-1] > scores[1] > 0
    assert 0 < likeness.scores(0, np.arange(arrays.count) != 2)[1] < 0.05
    assert likeness.scores(0, np.arange(arrays.count) < 2).max() < 0.05


def test_questions_for_things_like_a_named_one(settings_for):
    with Assistant(settings_for("films", no_bank=True)) as films:
        node = films.find("Toy Story")
        best = list(films.searcher.alike(node.element_id, [node.label], 3).values())
        for question in ("What is similar to Toy Story?", "movies like Toy Story"):
            assert [row[-2] for row in films.ask(question).rows[:3]] == best
        comedies = films.ask("Which comedies are similar to Toy Story?")
        assert comedies.rows and "Comedy" in comedies.reading and "likeness" in comedies.reading
