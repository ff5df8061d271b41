"""Questions about what a text says."""

import pytest

from qa_agent.desk.charts import choose_chart
from qa_agent.desk.why import why
from qa_agent.plan import Plan, PlanError
from qa_agent.plan.notation import read_stages
from qa_agent.planners import Candidate, Proposal, Source
from qa_agent.planners.topics import lift_topic

FORUM = """
    CREATE (ada:User {name: 'Ada Rook'}), (ben:User {name: 'Ben Sill'}),
        (ada)-[:ASKED]->(:Question {title: 'Too many open', year: 2021, body:
            'Our driver does no connection pooling, so the database soon runs out of connections to the pool.'}),
        (ada)-[:ASKED]->(:Question {title: 'Idle sessions', year: 2020, body:
            'After lunch the office is quiet, the reports are late, and we wonder if connection pooling would help.'}),
        (ben)-[:ASKED]->(:Question {title: 'Flat bread', year: 2021, body:
            'My sourdough loaf does not rise in the oven, however long I leave the dough to prove overnight.'}),
        (manual:Document {fileName: 'manual.pdf'}), (recipes:Document {fileName: 'recipes.pdf'}),
        (manual)<-[:PART_OF]-(:Chunk {id: 'c1', text: 'Replace the brake pads when they are worn down to the groove.'}),
        (manual)<-[:PART_OF]-(:Chunk {id: 'c2', text: 'Brake pads squeal when worn, so check the brake pads often.'}),
        (recipes)<-[:PART_OF]-(:Chunk {id: 'c3', text: 'Whisk the eggs with the sugar until they are pale and thick.'})
"""


@pytest.fixture
def run(library, assistant):
    library.write("MATCH (n) DETACH DELETE n")
    library.write(FORUM)
    return lambda notation: assistant.run("?", Plan(read_stages([notation])))


def test_about_filters_walks_ranks_and_shows_its_evidence(run, assistant):
    answer = run("q:Question || about(q, 'connection pooling') || q ||")
    assert answer.columns == ["question", "relevance", "passage"]
    assert [row[0] for row in answer.rows] == ["Too many open", "Idle sessions"]
    assert "no connection pooling" in answer.rows[0][2]
    assert 'is about "connection pooling"' in answer.reading and "not an exact count" in answer.message
    assert assistant.cypher(answer.cypher, answer.parameters).rows == answer.rows
    assert why(assistant, answer)[0].count == 2

    assert run("q:Question || about(q, 'connection pooling'); q.year == 2021 || count(q) ||").rows == [[1]]
    assert run("q:Question || not about(q, 'connection pooling') || q ||").rows == [["Flat bread"]]
    assert run("q:Question || about(q, 'baking bread') || q || top 1").rows[0][0] == "Flat bread"
    assert run("q:Question || about(q, 'lunar eclipses') || q ||").rows == []
    [[asker, _, passage]] = run("u:User q:u>ASKED>Question || about(q, 'connection pooling') || u ||").rows
    assert (asker, passage) == ("Ada Rook", answer.rows[0][2])

    chunks = run("c:Chunk || about(c, 'brake pads') || c ||")
    assert [row[chunks.columns.index("source")] for row in chunks.rows] == ["manual.pdf"] * 2
    with pytest.raises(PlanError, match="about"):
        run("q:Question || about(q.body, 'bread') || q ||")


def test_a_topic_is_lifted_out_of_a_question_and_put_back_into_its_plan(run, assistant):
    def lifted(question):
        return lift_topic(assistant.runner().link(question), assistant.graph_index)

    for question, topic, rest in [
        ("Which questions from 2021 are about connection pooling?", "connection pooling", "Which questions from 2021?"),
        ("List questions about leaks in production from 2021", "leaks in production", "List questions from 2021"),
        ("How many questions about bread did Ben Sill ask?", "bread", "How many questions did Ben Sill ask?"),
        ('Questions about "bread that is dense" by Ada Rook', "bread that is dense", "Questions by Ada Rook"),
    ]:
        found = lifted(question)
        assert (found.text, found.rest.text) == (topic, rest)
    for question in ("What about bread?", "Who asked about Flat bread?", "Who has about 3 questions?", "More about it"):
        assert lifted(question) is None

    def answered(question, notation):
        proposal = Proposal(Source.LOCAL, (Candidate(Plan(read_stages([notation]))),))
        candidates = lifted(question).added_to(proposal).candidates
        return [row[0] for candidate in candidates for row in assistant.run(question, candidate.plan).rows]

    assert answered("Which documents are about brakes?", "d:Document ||  || d ||") == ["manual.pdf"]
    assert answered("Which questions are not about pooling?", "q:Question ||  || q ||") == ["Flat bread"]
    assert answered("Which users are about bread?", "u:User ||  || u ||") == []


def test_likeness_ranks_by_what_is_worked_out_beforehand(run, assistant):
    answer = run("a:Question b:Question || a.title == 'Too many open' || b || -likeness(a, b) top 1")
    assert [(row[0], row[-1]) for row in answer.rows] == [("Idle sessions", ["Ada Rook"])]
    assert assistant.cypher(answer.cypher, answer.parameters).rows == answer.rows
    with pytest.raises(PlanError, match="names"):
        run("a:Question b:Question || b.year == 2021 || b; likeness(a, b) ||")


def test_a_question_about_a_topic_needs_no_model(run, assistant):
    answer = assistant.ask("Which questions from 2021 are about connection pooling?")
    assert [row[0] for row in answer.rows] == ["Too many open"]


def test_short_comments_can_be_asked_about(library, assistant):
    library.write("MATCH (n) DETACH DELETE n")
    library.write("UNWIND range(1, 20) AS n CREATE (:Job {ref: n, comments: ['Tap still leaking', 'On time'][n % 2]})")
    assert lift_topic(assistant.runner().link("Which jobs are about water leaks?"), assistant.graph_index)
    plan = Plan(read_stages(["j:Job || about(j, 'leaks') || count(j) ||"]))
    assert assistant.run("?", plan).rows == [[10]]


def test_short_comments_are_shown_kept_apart_counted_as_an_estimate_and_never_taken_for_lost(library, assistant):
    comments = ["Dog barked", "Dog barked", "Sticky keys", "Mould on the felts", "Left a card", *[None] * 7]
    library.write("MATCH (n) DETACH DELETE n")
    library.write(
        "CREATE (tuner:Tuner {name: 'Ada Rook'}) WITH tuner UNWIND range(0, 11) AS at "
        "CREATE (tuner)<-[:HAS_TUNER]-(:Visit {visitId: 'V10' + at, service: 'Full regulation', comments: $texts[at]})",
        {"texts": comments},
    )

    def run(show):
        return assistant.run("?", Plan(read_stages([f"v:Visit || about(v, 'dog') || {show} ||"])))

    assert [row[-1] for row in run("v").rows] == ["Dog barked"] * 2
    texts = run("v.comments")
    assert sorted(row[0] for row in texts.rows) == ["V100", "V101"] and "passage" not in texts.columns
    assert "there are 2 results" in texts.summary and choose_chart(run("v")) is None
    count = run("count(v)")
    assert count.summary.startswith("Going by a text search") and count.titles == ["Number of visits (rough estimate)"]

    for question, rest in [
        ("How many comments are about dogs?", "How many visits are there?"),
        ("Which visits have comments about dogs?", "Which visits?"),
        ("Which tuners have a comment about dogs?", "Which tuners have a visit?"),
    ]:
        assert lift_topic(assistant.runner().link(question), assistant.graph_index).rest.text == rest
    assert assistant.ask("How many comments are about dogs?").rows == [[2]]

    results = assistant.searcher.search("dog keys").results
    assert not any(result.inferred or any(match.inferred for match in result.why) for result in results)
    first, second = (result.element_id for result in assistant.searcher.search("dog").results[:2])
    shared = assistant.searcher.words_in_common(first, [second])
    assert shared == {second: ["comments: dog barked", "service: full regulation"]}
