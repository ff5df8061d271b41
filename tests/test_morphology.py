import pytest

from qa_agent.morphology import counted, indefinite, plural, root, singular

NOUNS = "child:children person:people company:companies day:days address:addresses status:statuses campus:campuses "
NOUNS += "analysis:analyses movie:movies cow:cows salesman:salesmen human:humans quiz:quizzes series:series case:cases "
NOUNS += "specimen:specimens drive:drives sku:skus shelf:shelves"


@pytest.mark.parametrize(("noun", "many"), [pair.split(":") for pair in NOUNS.split()])
def test_a_noun_and_its_plural(noun, many):
    assert (plural(noun), plural(many)) == (many, many)
    assert (singular(many), singular(noun)) == (noun, noun)


def test_a_phrase_is_counted_by_its_last_word():
    assert [counted(count, "foster child") for count in (1, 1200)] == ["1 foster child", "1,200 foster children"]


@pytest.mark.parametrize(
    "phrase",
    ["an hour", "a house", "a user", "an umbrella", "a unit", "an uninsured car", "a euro", "an MRI", "a RACE"],
)
def test_the_article_goes_by_sound(phrase):
    assert indefinite(phrase.partition(" ")[2]) == phrase


def test_forms_share_a_root_but_derived_words_do_not():
    assert root("bought") == root("buying") and root("children") == root("child")
    assert root("reviewer") != root("review")
