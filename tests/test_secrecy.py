import pytest

from qa_agent.secrecy import Secrecy, looks_like_credential, masked, may_be_sent

# Put together here, so that no scanner takes this file for a leak.
CREDENTIALS = [
    "mongodb+srv://app:s3cr3t@cluster.example/db",
    "redis://:pw@cache:6379",
    "jdbc:mysql://db/x?user=app&password=pw",
    "Server=db;User Id=sa;Pwd=abc;",
    "bearer abc.def",
    "Basic YWRtaW46aHVudGVyMg==",
    "Token " + "a1" * 10,
    "sk-" + "proj-abc123",
    "ghp_" + "Ab1" * 12,
    "xoxb-" + "1234567890-abc",
    "AKIA" + "ABCDEFGH12345678",
    "AIza" + "x1" * 17,
    "eyJhbGciOiJIUzI1NiJ9.e30.abc",
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE",
    "$2b$12$abcdefghijklmnopqrstuv",
    "GITHUB_TOKEN=abcd",
    '{"apiKey": "abcd"}',
    "password: hunter2",
    "https://store.example/file?sv=2024&sig=abc%3D",
]
ORDINARY = [
    "Top Secret: The Movie",
    "Forgot password: cannot log in",
    "Basic Understanding",
    "Bearer Bonds",
    "Token Ring",
    "https://example.com:8080/a/b@2x.png",
    "ada@example.com",
    "max_tokens=100",
    "bypass=true",
    "SK-1042",
    "task-management-and-planning",
    "Windows_Server_2019_Standard",
    "$1,999.00",
]


@pytest.mark.parametrize("text", CREDENTIALS)
def test_a_credential_is_known_by_its_form(text):
    assert looks_like_credential(text) and not may_be_sent(text)
    assert "<hidden>" in masked([{"note": f"see {text}"}])[0]["note"]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_not_taken_for_one(text):
    assert may_be_sent(text) and masked(text) == text


@pytest.mark.parametrize(
    ("name", "value", "hidden"),
    [
        ("password", "x", True),
        ("passwordHash", "x", True),
        ("refresh_token", "x", True),
        ("tokens", ["x"], True),
        ("pass", "x", True),
        ("pin", 4321, True),
        ("ssn", 123456789, True),
        ("creditCardNumber", 4111, True),
        ("pass", 17, False),
        ("n_tokens", 400, False),
        ("passAccuracy", 0.8, False),
        ("passType", "long", False),
        ("tokenName", "Ether", False),
        ("passwordAttempts", 3, False),
        ("pwdNeverExpires", True, False),
        ("secretary", "Ann", False),
    ],
)
def test_a_name_hides_only_what_could_be_a_secret(name, value, hidden):
    assert Secrecy().hides_value(name, value) == hidden


def test_the_users_lists_go_by_label_where_it_is_known_and_hiding_wins():
    secrecy = Secrecy.of(["Reader.Town", "pin"], ["Pool.token", "pin"])
    assert secrecy.hides("town", ["Reader"]) and secrecy.hides("town") and not secrecy.hides("town", ["Branch"])
    assert secrecy.hides("token", ["User"]) and not secrecy.hides("token", ["Pool"]) and secrecy.hides("pin")
