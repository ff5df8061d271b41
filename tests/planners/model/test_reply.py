import pytest

from qa_agent.models import Reply
from qa_agent.plan import PlanError, Stage, Step
from qa_agent.planners.model.reply import ParsedReply, parse_reply

LINE = "b:Book || b.pages > 5 || b ||"
STAGE = Stage((Step("b", "", "Book"),), ("b.pages > 5",), ("b",))


@pytest.mark.parametrize(
    "wrapping", ["@", "```\n@\n```", "`@`", "Here it is:\r\n@\r\nDone.", "<think>c:Cat || || c ||</think>@", "@\n@"]
)
def test_a_plan_is_found_however_it_is_wrapped(wrapping):
    assert parse_reply(Reply(wrapping.replace("@", LINE))) == ParsedReply((STAGE,))


def test_later_stages_and_assumptions():
    parsed = parse_reply(Reply(f"{LINE}\nthen ||  || count(b) ||\nAssume: Thick is over  5 pages."))
    assert parsed == ParsedReply((STAGE, Stage(show=("count(b)",))), ("Thick is over 5 pages.",))


@pytest.mark.parametrize(
    "text",
    [
        "why: No Plan says it.\ncypher: MATCH (b {x: 1})\nRETURN b.a || b.b",
        "cypher:\n```cypher\nMATCH (b {x: 1})\nRETURN b.a || b.b\n```\nwhy: No Plan says it.",
    ],
)
def test_cypher_may_take_several_lines(text):
    assert parse_reply(Reply(text)) == ParsedReply((), (), "MATCH (b {x: 1})\nRETURN b.a || b.b", "No Plan says it.")


def test_a_decline():
    assert parse_reply(Reply("decline: No prizes are stored.")) == ParsedReply(reason="No prizes are stored.")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(LINE, cut_off=True),
        Reply(f"{LINE}\nNo, rather:\nb:Book ||  || b ||"),
        Reply("b:Book || b"),
        Reply("MATCH (n) RETURN n"),
    ],
)
def test_a_part_or_a_draft_is_never_taken_for_the_plan(reply):
    with pytest.raises(PlanError):
        parse_reply(reply)
