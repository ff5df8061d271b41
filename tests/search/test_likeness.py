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
    assert scores[sequel] == 1 > scores[blockbuster] > scores[unseen] == scores[original] == 0


def test_questions_for_things_like_a_named_one(settings_for):
    with Assistant(settings_for("films", no_bank=True)) as films:
        node = films.find("Toy Story")
        best = list(films.searcher.alike(node.element_id, [node.label], 3).values())
        for question in ("What is similar to Toy Story?", "movies like Toy Story"):
            assert [row[-2] for row in films.ask(question).rows[:3]] == best
        comedies = films.ask("Which comedies are similar to Toy Story?")
        assert comedies.rows and "Comedy" in comedies.reading and "likeness" in comedies.reading
