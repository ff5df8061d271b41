"""Reads a model's reply: a Plan in the short notation or as JSON, a decline, or Cypher."""

import re
from typing import Any, NamedTuple

from qa_agent.models import Reply, json_in
from qa_agent.models.replies import without_wrapping
from qa_agent.plan import Plan, PlanError, Stage
from qa_agent.plan.notation import LATER, read_stages
from qa_agent.vocabulary.validation import ValidationError, normalize

LONGEST_SENTENCE = 300
MOST_ASSUMPTIONS = 4
_TAGGED = re.compile(r"^[ \t>*`]*(assume|decline|why|cypher):[* \t]*(.*)", re.IGNORECASE | re.MULTILINE)
_STAGE = re.compile(rf"^[ \t]*(?:Plan:)?[ \t]*(`?)((?:\w+:|{LATER}\b).*\|\|.*?)\1[ \t\r]*$", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```\w*[ \t\r]*$", re.MULTILINE)


class ParsedReply(NamedTuple):
    """It holds `stages`, or `cypher`, or only the `reason` for a decline."""

    stages: tuple[Stage, ...] = ()
    assumptions: tuple[str, ...] = ()
    cypher: str = ""
    reason: str = ""


def parse_reply(reply: Reply) -> ParsedReply:
    fields = json_in(reply.text) or {}
    if fields.keys() & {"stages", "steps", "decline", "cypher"}:
        return _from_json(fields)
    if reply.cut_off:
        raise PlanError("It was cut off. Be brief.")
    return _from_lines(without_wrapping(reply.text))


def _from_lines(text: str) -> ParsedReply:
    tagged = list(_TAGGED.finditer(text))

    def said(tag: str) -> list[str]:
        return [_sentence(line[2]) for line in tagged if line[1].lower() == tag]

    if declines := said("decline"):
        return ParsedReply(reason=declines[0] or "The model declined.")
    for line, following in zip(tagged, [*tagged[1:], None], strict=False):
        if line[1].lower() == "cypher":
            body = text[line.start(2) : following.start() if following else None]
            cypher = next((part.strip() for part in _FENCE.split(body) if part.strip()), "")
            if cypher:
                return ParsedReply(cypher=cypher, reason=" ".join(said("why") + said("assume")))
    lines = list(dict.fromkeys(found[2] for found in _STAGE.finditer(text)))
    if not lines:
        raise PlanError("It held no line of the form `steps || where || show || order`.")
    # Taking a draft and its correction for two stages could give an answer that neither meant.
    if [line for line in lines if not re.match(rf"{LATER}\b", line)] != lines[:1]:
        raise PlanError(f'Give one Plan only. Each stage after the first starts with "{LATER} ".')
    return ParsedReply(read_stages(lines), tuple(filter(None, said("assume")))[:MOST_ASSUMPTIONS])


def _from_json(fields: dict[str, Any]) -> ParsedReply:
    if decline := _sentence(fields.get("decline")):
        return ParsedReply(reason=decline)
    if fields.get("cypher") and not fields.get("stages"):
        return ParsedReply(cypher=str(fields["cypher"]).strip(), reason=_sentence(fields.get("why")))
    try:
        stored = normalize("plan", {"stages": [fields] if "steps" in fields else fields.get("stages")})
    except ValidationError as error:
        raise PlanError(f"{'.'.join(map(str, error.problem.at))}: {error.problem.message}.") from None
    return ParsedReply(Plan.from_dict(stored).stages)


def _sentence(text: object) -> str:
    return " ".join(str(text or "").split())[:LONGEST_SENTENCE]
