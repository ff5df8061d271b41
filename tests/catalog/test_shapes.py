"""Graphs of the shapes that tools and models build."""

import pytest

from qa_agent.bank.pairs import answered_pairs
from qa_agent.catalog.describe import describe_schema
from qa_agent.plan import Plan
from qa_agent.plan.notation import read_stages
from qa_agent.planners import Candidate, Proposal, Source
from qa_agent.planners.unions import with_unions

FACTS = """
    CREATE (ada:Entity {name: 'Ada Rook'}), (ben:Entity {name: 'Ben Sill'}), (cy:Entity {name: 'Cy Tarn'}),
        (mill:Entity {name: 'Red Mill'}), (barn:Entity {name: 'Blue Barn'}),
        (ada)-[:RELATES_TO {name: 'teaches'}]->(ben), (ben)-[:RELATES_TO {name: 'Teaches'}]->(cy),
        (cy)-[:RELATES_TO {name: 'visits'}]->(barn),
        (ada)-[:RELATES_TO {name: 'LIVES_IN', invalid_at: datetime('2024-05-01T00:00Z')}]->(barn),
        (ada)-[:RELATES_TO {name: 'LIVES_IN'}]->(mill),
        (ben)-[:RELATES_TO {name: 'LIVES_IN', invalid_at: datetime('2999-01-01T00:00Z')}]->(mill)"""
EXTRACTED = """
    CREATE (firm:__Entity__:Firm {id: 'Corvane'}), (twin:__Entity__:Firm {id: 'Corvane Inc.'}),
        (other:__Entity__:Firm {id: 'Corvane Shipping'}),
        (:__Entity__:Person {id: 'Ada Rook'})-[:WORKS_AT]->(firm),
        (:__Entity__:Person {id: 'Ben Sill'})-[:EMPLOYED_BY]->(twin),
        (:__Entity__:Person {id: 'Cy Tarn'})-[:ENGINEER_AT]->(firm),
        (:__Entity__:Person {id: 'Dee Ulm'})-[:SUED]->(firm),
        (:__Entity__:Person {id: 'Eli Voss'})-[:WORKS_FOR]->(other)"""
CODE = """
    CREATE (round:Function {name: 'round_cents'}), (main:Function {name: 'main'}), (:Function {name: 'unused'}),
        (rate:Method {name: 'apply_rate'}), (billing:Module {name: 'billing.py'}), (users:Module {name: 'users.py'}),
        (main)-[:CALLS]->(round), (rate)-[:CALLS]->(round), (billing)-[:CALLS]->(round), (users)-[:CALLS]->(main),
        (billing)-[:DEFINES]->(rate), (users)-[:DEFINES]->(main)"""
RDF = """
    CREATE (:_GraphConfig {_keepLangTag: true}),
        (:Resource:ns0__Painting {rdfs__label: ['Nachtfähre@de', 'Night Ferry@en'], ns0__height: [45]})
            -[:ns0__paintedBy]->(:Resource:ns0__Painter {rdfs__label: ['Alma Ferrin@en'], ns0__birthYear: [1890]}),
        (:S3Bucket {name: 'logs'})"""


@pytest.fixture
def holding(library, assistant):
    def load(cypher):
        library.write("MATCH (n) DETACH DELETE n")
        library.write(cypher)
        return assistant.catalog

    return load


def test_a_relation_named_in_a_property_is_an_edge_with_its_direction(holding, planned, plan, library, assistant_with):
    catalog = holding(FACTS)
    assert {str(edge.hop): edge.count for edge in catalog.edges} == {
        "Entity~RELATES_TO~Entity": 6,
        "Entity>LIVES_IN>Entity": 3,
        "Entity>Teaches>Entity": 2,
        "Entity>visits>Entity": 1,
    }
    for way, name in ((">", "Cy Tarn"), ("<", "Ada Rook")):
        reply = plan(f"Entity{way}Teaches{way}Entity", "b", "a == <Entity>")
        assert planned("Who, with Ben Sill?", reply).rows == [[name]]
    repeated = plan("Entity>Teaches>Entity", "b", "a == <Entity>")
    repeated["stages"][0]["steps"][1]["max"] = 0
    assert planned("Who is taught in the end by Ada Rook?", repeated).rows == [["Ben Sill"], ["Cy Tarn"]]
    assert "-[r:RELATES_TO WHERE r.name IN ['visits']]->" in describe_schema(catalog)
    pairs = {pair.via: (pair.subject, *pair.answer) for pair in answered_pairs(library, catalog, {})}
    assert pairs["Entity<visits<Entity"] == ("Blue Barn", "Cy Tarn")
    assert "visits" not in str(assistant_with(no_values=True).prompt("Who is there?"))


def test_a_fact_that_has_ended_is_not_current_unless_its_dates_are_asked_for(holding, planned, plan):
    holding(FACTS)
    answer = planned("Where does Ada Rook live?", plan("Entity>LIVES_IN>Entity", "b", "a == <Entity>"))
    assert answer.rows == [["Red Mill"]] and "invalid at" in answer.reading
    assert (
        planned("Where does Ben Sill live?", plan("Entity>LIVES_IN>Entity", "b", "a == <Entity>")).rows == answer.rows
    )
    profile = planned("Tell me about Ada Rook", {}).rows
    assert "Red Mill" in str(profile) and "Blue Barn" not in str(profile)
    before = plan("Entity>LIVES_IN>Entity", "b", "a == <Entity>", "b_.invalid_at < '2025'")
    assert planned("Where did Ada Rook live before?", before).rows == [["Blue Barn"]]


def test_synonymous_types_and_variants_of_a_name_are_taken_together_and_said(holding, planned, plan):
    catalog = holding(EXTRACTED)
    assert {(edge.start, edge.end) for edge in catalog.edges} == {("Person", "Firm")}
    answer = planned("Who works at Corvane?", plan("Firm<WORKS_AT<Person", "b", "a == <Firm>"))
    assert answer.rows == [["Ada Rook"], ["Ben Sill"], ["Cy Tarn"]]
    assert 'also has "Corvane Shipping", which may be the same' in answer.message
    everyone = planned("Who is linked to Corvane?", plan("Firm~~__Entity__", "b", "a == <Firm>"))
    assert [name for [name] in everyone.rows] == ["Ada Rook", "Ben Sill", "Cy Tarn", "Dee Ulm"]
    assert "employed by" in answer.reading and 'Took "Corvane Inc." to be the same as "Corvane"' in answer.message
    engineers = plan("Firm<ENGINEER_AT<Person", "b", "a == <Firm>")
    assert planned("Who is an engineer at Corvane Inc.?", engineers).rows == [["Cy Tarn"]]


def test_a_graph_that_people_designed_keeps_its_types_and_names_apart(holding, planned, plan):
    holding(EXTRACTED.replace(":__Entity__", ""))
    assert planned("Who works at Corvane?", plan("Firm<WORKS_AT<Person", "b", "a == <Firm>")).rows == [["Ada Rook"]]


def test_prefixes_tool_labels_and_lists_of_one_read_well(holding, assistant, planned, plan):
    catalog = holding(RDF)
    assert {label.noun for label in catalog.labels.values()} == {"painter", "painting", "resource", "s3 bucket"}
    assert [str(edge.hop) for edge in catalog.edges] == ["ns0__Painting>ns0__paintedBy>ns0__Painter"]
    born = catalog.labels["ns0__Painter"].properties["ns0__birthYear"]
    assert (born.kind, born.is_list, born.low) == ("year", False, 1890)
    assert assistant.find("Nachtfaehre", "ns0__Painting").name == "Nachtfähre@de"
    assert planned("List the paintings", plan("ns0__Painting", "a")).rows == [["Night Ferry"]]


def test_names_are_found_in_a_question_without_spaces(holding, assistant):
    holding("CREATE (:Disease {name: '青石热'})-[:HAS]->(:Symptom {name: '头晕'}), (:Disease {name: '青石'})")
    linked = assistant.runner().link("青石热有头晕的症状吗？")
    assert [mention.shown for mention in linked.mentions if mention.score == 1] == ["青石热", "头晕"]


def test_one_type_between_several_labels_gives_their_union(holding, assistant):
    holding(CODE)

    def rows(question, notation):
        linked = assistant.runner().link(question)
        plan = Plan(read_stages([notation]), {"M1": linked.mentions[0]} if "M1" in notation else {})
        [candidate] = with_unions(Proposal(Source.LOCAL, (Candidate(plan),)), linked, assistant.graph_index).candidates
        return [row[0] for row in assistant.run(question, candidate.plan).rows]

    callers = "a:Function b:a<CALLS<Function || a == M1 || b ||"
    assert rows("Who calls round_cents?", callers) == ["apply_rate", "billing.py", "main"]
    assert rows("Which functions call round_cents?", callers) == ["main"]
    never_called = "a:Function b:a<CALLS<Function || not has(b) || a ||"
    assert rows("Which functions are never called?", never_called) == ["unused"]
    onward = "a:Function b:a<CALLS<Function|Method c:b<DEFINES<Module || a == M1 || c ||"
    assert rows("Which modules define a caller of round_cents?", onward) == ["billing.py", "users.py"]


def test_on_a_wide_graph_the_named_nodes_own_edges_reach_the_model(holding, assistant):
    others = (f"(:Kind{at % 30} {{name: 'thing {at}'}})-[:LINK_{at}]->(:Kind{at % 7})" for at in range(300))
    holding(f"CREATE (:Kind1 {{name: 'Mara Quill'}})-[:ZONED]->(:Rare {{name: 'Norvane'}}), {', '.join(others)}")
    linked = assistant.runner().link("What did Mara Quill set up?")
    assert [str(edge.hop) for edge in linked.own_edges] == ["Kind1>ZONED>Rare"]
    assert "Kind1>ZONED>Rare" in assistant.prompt(linked.text)[1]["content"]


def test_a_flag_that_is_only_ever_true_is_false_where_it_is_absent(holding, planned, plan):
    catalog = holding(
        """CREATE (:Host {name: 'WEB01.ACME.EXAMPLE', exposed: true})
            -[:RESEMBLES_HrH]->(:Host {name: 'DB01.ACME.EXAMPLE'})"""
    )
    assert planned("Which are not exposed?", plan("Host", "a", "not a.exposed")).rows == [["DB01.ACME.EXAMPLE"]]
    assert [(catalog.types[edge.type].noun, edge.mutual) for edge in catalog.edges] == [("resembles", True)]
    assert planned("Is DB01 exposed?", plan("Host", "a.exposed", "a == <Host>")).rows == [[False]]


def test_a_type_that_says_nothing_joins_any_two_entities_either_way(holding, assistant):
    catalog = holding(
        """CREATE (:base:person {entity_id: 'Ada Rook', entity_type: 'person'})
            -[:DIRECTED]->(:base:geo {entity_id: 'Greyport', entity_type: 'geo'})
            <-[:DIRECTED]-(:base:event {entity_id: 'The Flood', entity_type: 'event'})"""
    )
    assert [(str(edge.hop), edge.reads) for edge in catalog.edges] == [("base~DIRECTED~base", "is related to")]
    linked = assistant.runner().link("Which person is related to Greyport?")
    assert [(mention.owner, mention.shown) for mention in linked.mentions] == [("geo", "Greyport")]
    assert assistant.ask(linked.text).rows == [["Ada Rook"]]
    assert assistant.ask("What is Greyport connected to?").rows == [["Ada Rook"], ["The Flood"]]
