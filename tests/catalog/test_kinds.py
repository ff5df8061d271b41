"""What a property is taken for, given its name and its values."""

import pytest

from qa_agent.catalog.formats import UNCLEAR_DATE
from qa_agent.catalog.kinds import classify
from qa_agent.catalog.model import ElementType, Property
from qa_agent.catalog.naming import with_naming


def learnt(*values, name="value"):
    return classify(name, list(values))


@pytest.mark.parametrize(
    ("values", "kind", "blanks"),
    [
        (("1", "2", "None"), "integer", ("None",)),
        (("true", "False", "unknown"), "boolean", ("unknown",)),
        (("2020-01-31", "0000-00-00"), "date", ("0000-00-00",)),
        (("Mild", "Severe", "None"), "text", ()),
        (("Nan", "Null", "NaN", "NULL"), "text", ("NULL", "NaN")),
        (("1", "2", "many"), "text", ()),
        ((*map(str, range(30)), "many"), "integer", ("many",)),
        ((*map(str, range(30)), "12a"), "text", ()),
        ((*map(str, range(30)), "00"), "text", ()),
        (("007", "12"), "text", ()),
        (("1,234", "12"), "integer", ()),
        (("1,23", "12"), "float", ()),
        (("٣", "12"), "text", ()),
        (("NULL",), "text", ("NULL",)),
    ],
)
def test_text_is_read_as_another_kind_only_if_no_value_is_lost(values, kind, blanks):
    prop = learnt(*values)
    assert (prop.kind, prop.blanks, prop.present) == (kind, blanks, len(values) - len(blanks))


@pytest.mark.parametrize("names", [("release_date", "created", "edited"), ("createdAt", "closed", "edited")])
def test_a_things_own_date_is_its_usual_one(names):
    dates = {name: Property(name, "date", present=1) for name in sorted(names)}
    assert with_naming(ElementType("Thing", 1, dates)).date == names[0]


def test_an_identifier_stays_text():
    assert (learnt("10", "11", name="orderID").kind, learnt("10", "11", name="orderID").role) == ("text", "key")


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        (("01/02/2024", "13/02/2024"), "d/m/y"),
        (("01/02/2024", "02/13/2024"), "m/d/y"),
        (("01/01/2024", "02/02/2023"), "d/m/y"),
        (("01/02/2024", "03/04/2024"), UNCLEAR_DATE),
        (("13/02/2024", "02/13/2024"), UNCLEAR_DATE),
        (("13/02/24", "14/02/24"), UNCLEAR_DATE),
        (("13/02/2024 09:30", "14/02/2024 10:00"), "d/m/y h:m"),
        (("2/13/2024 9:30:05 PM", "2/1/2024 12:00:00 AM"), "m/d/y h:m"),
        (("01/02/2024 09:30", "03/04/2024 10:00"), UNCLEAR_DATE),
        (("13/02/2024 25:30", "14/02/2024 10:00"), UNCLEAR_DATE),
        (("March 2020", "April 2021"), UNCLEAR_DATE),
        (("1.2.3", "1.10.0"), ""),
    ],
)
def test_a_date_is_read_one_way_or_marked_unclear(values, stored):
    assert learnt(*values).stored == stored


@pytest.mark.parametrize(
    "values",
    [
        ("$5", "€7"),
        ("$1.2M", "$900K"),
        ("$1.2M", "$3M"),
        ("5 kg", "300 g"),
        ("1,234.50", "1.234,50"),
        ("1.200 €", "980 €"),
        ("10", "9", "about 12"),
        (10, 9, "12 or so"),
        ("9", "about 100", "12 or so"),
    ],
)
def test_text_that_cannot_be_read_as_numbers_is_not_ranked(values):
    prop = learnt(*values, name="price")
    assert prop.kind == "text" and prop.unordered


@pytest.mark.parametrize(
    ("name", "values"),
    [("seat", ("12A", "14A")), ("contact", ("+447911123456",)), ("name", ("1 Squadron",)), ("area", ("007", "012"))],
)
def test_codes_and_names_with_digits_stay_plain_text(name, values):
    prop = learnt(*values, name=name)
    assert (prop.kind, prop.unordered) == ("text", "")


@pytest.mark.parametrize(
    ("kind", "values", "names"),
    [
        ("integer", (1900, 2050), "calories birthWeight salaryPerYear yearlyCost elevation rating"),
        ("year", (1900, 2050), "year birthYear yearbuilt year_of_birth released founded_in fiscalyear"),
        ("integer", (450_000_000,), "responseTime cpuTime gcTime population"),
        ("integer", (1_700_000_000,), "responseTime runtime bytesSeen createdBy updatedCount startBalance revenue"),
        ("datetime", (1_700_000_000,), "whencreated lastlogontimestamp firstseen pwdlastset pickupTime readAt ts"),
        ("datetime", (450_000_000,), "createdAt startTime date_of_birth timestamp_ms"),
        ("date", (20240131, 20231201), "orderDate"),
        ("integer", (20240131, 20241301), "orderDate"),
    ],
)
def test_a_number_is_a_year_or_a_date_only_if_its_name_says_so(kind, values, names):
    assert {name: learnt(*values, name=name).kind for name in names.split()} == dict.fromkeys(names.split(), kind)


@pytest.mark.parametrize("values", [("none", "low", "high"), ("NONE", "nil", "some"), ("+", "-")])
def test_a_word_for_nothing_is_a_value_among_words(values):
    assert set(learnt(*values * 3, name="risk").values) == set(values)


def test_values_that_differ_only_in_case_are_noticed():
    assert learnt("Closed", "closed ").mixed_case and not learnt("Closed", "Open", "Open").mixed_case
    stored = ["CLOSED", "closed", "Closed", "Closed ", "usa", *["USA"] * 3, "OPEN", "open", "Held"]
    assert learnt(*stored).usual_spellings == ("USA", "Closed", "open")


@pytest.mark.parametrize(
    ("label", "columns", "naming"),
    [
        ("Teacher", {"Phone": [71, 72, 73], "Fname": "abc", "LName": "xyz"}, ("Fname", "LName")),
        ("Student", {"stu_fname": "abc", "stu_lname": "xyz"}, ("stu_fname", "stu_lname")),
        ("Teacher", {"Phone": [71, 72, 73], "TeachID": [1, 2, 3]}, ("TeachID",)),
        ("Teacher", {"address": "abc", "nickname": "xyz"}, ("nickname",)),
        ("Voyage", {"destination": "aabcd"}, ()),
        ("Team", {"Team": "aabcd"}, ()),
        ("Team", {"Team": "abcde"}, ("Team",)),
    ],
)
def test_a_label_is_named_by_what_tells_its_nodes_apart(label, columns, naming):
    properties = {name: learnt(*values, name=name) for name, values in columns.items()}
    count = len(next(iter(columns.values())))
    assert with_naming(ElementType(label, count, properties)).naming == naming


@pytest.mark.parametrize(
    ("columns", "show"),
    [
        ({"van_id": [1, 2, 3], "van_details": ["Tipper", "Luton", "Flatbed"]}, ("van_id", "van_details")),
        ({"van_id": [1, 2, 3], "depot_details": ["North", "South", "East"]}, ("van_id",)),
    ],
)
def test_a_serial_number_is_shown_with_a_text_of_its_own(columns, show):
    properties = {name: learnt(*values, name=name) for name, values in columns.items()}
    assert with_naming(ElementType("Van", 3, properties)).show == show
