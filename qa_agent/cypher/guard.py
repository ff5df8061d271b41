"""The gate for Cypher that our compiler did not write.

No one check is enough. A read transaction allows LOAD CSV and procedures with effects, and a plan shows no operator
for a clause nested in an expression. So the tokens are checked, then the plan, and then it runs as a read.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from qa_agent.cypher.text import Token, tokens
from qa_agent.errors import Refused
from qa_agent.graph.faults import QueryError
from qa_agent.graph.graph import Graph, Parameters, Rows

MAX_LENGTH = 100_000
MAX_RANGE = 1_000_000
_OPENINGS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL", "LET", "FILTER", "FOR", "WHEN", "{"}
_OTHER_OPENINGS = re.compile(
    "CREATE|INSERT|MERGE|SET|REMOVE|DELETE|DETACH|NODETACH|FOREACH|DROP|ALTER|RENAME|GRANT|DENY|REVOKE|START|STOP"
    "|ENABLE|DEALLOCATE|REALLOCATE|DRYRUN|LOAD|SHOW|TERMINATE|USE|USING|PROFILE|EXPLAIN|CYPHER|:"
)
# Cypher reserves no words, so `show` or `call` may be a name. It is one if what follows can follow a name.
_AFTER_A_NAME = re.compile(
    "AS|AND|OR|XOR|IN|IS|STARTS|ENDS|CONTAINS|WHEN|THEN|ELSE|END|ASC(ENDING)?|DESC(ENDING)?|WHERE|ORDER|SKIP|OFFSET"
    "|LIMIT|MATCH|OPTIONAL|WITH|UNWIND|RETURN|CALL|UNION|LET|FILTER|NEXT|SET|CREATE|MERGE|DELETE|DETACH|REMOVE"
)
_PROCEDURES = re.compile(
    r"db\.(labels|relationshipTypes|propertyKeys|schema\.(visualization|nodeTypeProperties|relTypeProperties)"
    r"|index\.(fulltext|vector)\.query(Nodes|Relationships))"
)
_FUNCTIONS = re.compile(
    r"(date|(local)?(date)?time)\.(truncate|realtime|statement|transaction|fromepoch(millis)?)"
    r"|duration\.(between|in(months|days|seconds))|point\.(distance|withinbbox)|vector\.similarity\.(cosine|euclidean)"
    r"|coll\.(distinct|flatten|indexof|insert|max|min|remove|sort)|string\.(indexof|join|regexreplace)",
    re.IGNORECASE,
)
_OPERATORS = re.compile("LoadCSV|Show|Terminate|Transaction|Administration")
_UNKNOWN_NAME = {"01N50", "01N51", "01N52"}


def guarded_read(
    graph: Graph, cypher: str, parameters: Parameters = None, *, limit: int | None = None, strict_names: bool = False
) -> Rows:
    """Run one statement, if it only reads."""
    vet(graph, cypher, parameters, strict_names=strict_names)
    return graph.read(cypher, parameters, limit=limit)


def vet(graph: Graph, cypher: str, parameters: Parameters = None, *, strict_names: bool = False) -> None:
    """Every check, without running it. With `strict_names`, an unknown label, type or property is a QueryError."""
    check_text(cypher, parameters)
    summary = graph.explain(cypher, parameters)
    if summary.query_type != "r":
        raise _refusal("it would change the database or administer the server")
    for step in _steps(summary.plan or {}):
        if _OPERATORS.match(step["operatorType"]):
            raise _refusal(f"its plan holds {step['operatorType'].partition('@')[0]}")
    if strict_names:
        unknown = [
            status.status_description for status in summary.gql_status_objects if status.gql_status in _UNKNOWN_NAME
        ]
        if unknown:
            raise QueryError(" ".join(dict.fromkeys(text.removeprefix("warn: ") for text in unknown)))


def names_in(cypher: str) -> set[str]:
    """Every identifier and string, without its quotes."""
    return {token.value for token in tokens(cypher) if token.kind in ("word", "quoted", "string")}


def check_text(cypher: str, parameters: Parameters = None) -> None:
    """The checks that need no server."""
    if len(cypher) > MAX_LENGTH:
        raise Refused(f"The query is over {MAX_LENGTH:,} characters long. Shorten it.")
    statement = list(tokens(cypher))
    _check_spelling(cypher, statement)
    if statement and statement[-1].text == ";":
        statement.pop()
    if len(statement) > 1 and statement[0].text.upper() == "CYPHER" and statement[1].kind == "number":
        statement = statement[2:]
    if any(token.text == ";" for token in statement):
        raise _refusal("it holds more than one statement")
    opening = statement[0].text.upper() if statement else ""
    if _OTHER_OPENINGS.fullmatch(opening):
        raise _refusal(f"it starts with {opening}")
    if opening not in _OPENINGS:
        raise QueryError("That is not a Cypher query. One starts with MATCH, WITH, UNWIND, CALL or RETURN.")
    # Two end marks let the checks look two tokens ahead.
    _check_clauses(statement + [Token("end", "", len(cypher))] * 2, parameters or {})


def _check_spelling(cypher: str, statement: list[Token]) -> None:
    """Refuse whatever Neo4j might cut into other tokens than we do."""
    # Neo4j expands \u escapes before it reads anything, so one can end a string or a comment, or spell a keyword.
    harmless = sum(
        not 0x20 <= int(code, 16) < 0x7F
        for token in statement
        if token.kind == "string"
        for code in re.findall(r"\\(?:u([0-9a-fA-F]{4})|.)", token.text, re.DOTALL)
        if code
    )
    if re.findall(r"\\.", cypher, re.DOTALL).count("\\u") > harmless:
        raise Refused("The query was refused: a \\u escape can hide a clause. Write the character itself.")
    for before, token in zip(statement, statement[1:], strict=False):
        # Cypher 25 runs what stands in braces inside s"...", which we would take for plain text.
        if token.kind == "string" and before.text.lower() == "s":
            raise Refused("The query was refused: an interpolated string can hide a clause. Join the parts with +.")
    for token in statement:
        if token.kind == "unclosed":
            raise QueryError(f"A quote or comment is never closed: {token.text[:30]}")
        odd_word = token.kind == "word" and not token.text.isidentifier()
        if odd_word or (token.kind == "symbol" and (token.text == "\\" or not token.text.isprintable())):
            raise QueryError(f"{token.text[:30]!a} is not Cypher. Use plain quotes, and backticks round odd names.")


def _check_clauses(statement: list[Token], parameters: Mapping[str, Any]) -> None:
    depth = name_end = 0
    for index, token in enumerate(statement[:-2]):
        depth += {"{": 1, "}": -1}.get(token.text, 0)
        word, after = token.text.upper(), statement[index + 1]
        continues = after.kind == "quoted" or (
            after.kind == "word"
            and (statement[index + 2].text == "." or not _AFTER_A_NAME.fullmatch(after.text.upper()))
        )
        if word == "LOAD" and after.text.upper() == "CSV":
            raise _refusal("LOAD CSV reads files and addresses")
        if word in ("SHOW", "TERMINATE", "USE") and (continues or after.text == "("):
            raise _refusal(f"{word} reaches beyond the graph")
        if word == "CALL" and continues:
            name, name_end = _dotted(statement, index + 1)
            if not _PROCEDURES.fullmatch(name):
                raise _refusal(f"the procedure {name[:80]} is not known to be harmless")
            if depth:
                raise _refusal("a procedure is called inside a subquery")
        elif token.kind in ("word", "quoted") and index >= name_end:
            name, name_end = _dotted(statement, index)
            if statement[name_end].text == "(" and "." in name and not _FUNCTIONS.fullmatch(name):
                raise _refusal(f"the function {name[:80]} is not known to be harmless")
            if statement[name_end].text == "(" and name.lower() == "range":
                _check_range(statement, name_end, parameters)


def _dotted(statement: list[Token], index: int) -> tuple[str, int]:
    """The name that starts here, and the position after it."""
    parts = [statement[index].value]
    while statement[index + 1].text == "." and statement[index + 2].kind in ("word", "quoted"):
        index += 2
        parts.append(statement[index].value)
    return ".".join(parts), index + 1


def _check_range(statement: list[Token], opening: int, parameters: Mapping[str, Any]) -> None:
    """The time limit cannot interrupt one expression, and a huge list can freeze a server. Catch the honest mistake."""
    depth = 0
    for token in statement[opening : opening + 50]:
        depth += {"(": 1, ")": -1}.get(token.text, 0)
        if depth == 0:
            return
        value = parameters.get(token.value) if token.kind == "parameter" else _number(token)
        if token.text == "^" or (isinstance(value, int | float) and abs(value) > MAX_RANGE):
            raise Refused(f"The query was refused: range() may go up to {MAX_RANGE:,}. Use a smaller one.")


def _number(token: Token) -> float | None:
    if token.kind != "number":
        return None
    digits = token.text.replace("_", "")
    base = {"0x": 16, "0o": 8}.get(digits[:2].lower())
    return int(digits[2:] or "0", base) if base else float(digits)


def _steps(plan: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    waiting = [plan] if plan else []
    while waiting:
        step = waiting.pop()
        waiting += step.get("children", ())
        yield step


def _refusal(reason: str) -> Refused:
    return Refused(f"The query was refused: {reason}. Only queries that read the graph are run.")
