"""How an answer shows values that are stored untidily, and what it refuses to do with them."""

import pytest

from qa_agent.plan import Plan, PlanError
from qa_agent.plan.notation import read_stages


@pytest.fixture
def answer_to(assistant):
    return lambda line: assistant.run("?", Plan(read_stages([line])))


def test_things_whose_only_property_is_hidden_are_shown_by_number(library, answer_to):
    made = library.write("UNWIND ['a', 'b'] AS text CREATE (n:Login {password: text}) RETURN id(n)").rows
    assert sorted(answer_to("a:Login ||  || a ||").rows) == sorted([f"login #{number}"] for (number,) in made)


def test_a_stray_spelling_does_not_label_its_group(library, answer_to):
    library.write("MATCH (b:Book {title: 'Fern Almanac'}) SET b.form = 'HARDBACK'")
    assert sorted(answer_to("b:Book ||  || b.form; count(b) ||").rows) == [["hardback", 4], ["paperback", 4]]
    assert answer_to("b:Book || b.price == 16 || b.form; count(b) ||").rows == [["hardback", 1]]


def test_a_list_of_names_names_its_thing(library, answer_to):
    library.write("CREATE (:Gene {names: ['BRCA1', 'RNF53']}), (:Gene {names: ['TP53']})")
    assert answer_to("g:Gene ||  || g ||").rows == [["BRCA1"], ["TP53"]]


def test_money_as_text_is_summed_but_text_that_is_no_number_is_neither_summed_nor_ranked(library, answer_to):
    library.write(
        """UNWIND [['$9.50', '12 or so'], ['$1,999.00', '9'], ['$20.00', 'about 100']] AS row
           CREATE (:Parcel {fee: row[0], weight: row[1]})"""
    )
    assert answer_to("p:Parcel ||  || sum(p.fee); max(p.fee) ||").rows == [[2028.5, 1999]]
    for total in ("sum", "max"):
        with pytest.raises(PlanError, match="beside text that is no number"):
            answer_to(f"p:Parcel ||  || {total}(p.weight) ||")
