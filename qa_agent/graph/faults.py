"""The driver's errors, as one line that gives the cause and the next step."""

import re
import socket
import ssl
from dataclasses import dataclass
from urllib.parse import urlsplit

from neo4j import exceptions as driver
from neo4j._exceptions import BoltError

from qa_agent.errors import QaError, Refused, causes

DRIVER_ERRORS = (driver.DriverError, driver.Neo4jError, BoltError)
LOST = (driver.ServiceUnavailable, driver.SessionExpired, driver.DatabaseUnavailable)


class QueryError(QaError):
    """The server rejected the query, or failed while running it."""


class QueryTimeout(QaError):
    """The query ran past its time limit, and was stopped."""

    def __init__(self, seconds: float | None = None) -> None:
        after = f"after {seconds:g} s" if seconds else "at the server's time limit"
        super().__init__(f"The query was stopped {after}. Narrow it, or allow longer with --timeout.")


class QueryCancelled(QaError):
    """Another thread stopped the query, through a Cancellation."""

    def __init__(self) -> None:
        super().__init__("The query was cancelled.")


@dataclass(frozen=True)
class Place:
    """What a message needs to know about a server."""

    address: str
    prefix: str | None = "NEO4J"
    """Of the settings that lead there. None for a managed server, which has none."""
    login_note: str = ""


def translate(error: Exception, place: Place, seconds: float | None = None) -> QaError:
    code = getattr(error, "code", None) or ""
    said = _first_line((error.message or "") if isinstance(error, driver.Neo4jError) else str(error))
    if "TransactionTimedOut" in code:
        return QueryTimeout(seconds)
    if any("No space left" in str(cause) for cause in causes(error)):
        return QaError(f"The disk of {place.address} is full. Free some space and try again.")
    if code.endswith(("AccessMode", "ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase", ".Forbidden")):
        return Refused(f"{place.address} does not allow this: {said}. Nothing was changed.")
    if "Memory" in code:
        return QueryError("The query needs more memory than the server has. Narrow it.")
    if isinstance(error, LOST):
        return QaError(_unreachable(error, place))
    if ".Security." in code:
        return QaError(_not_let_in(code, said, place))
    if code.endswith("DatabaseNotFound"):
        return QaError(f"{place.address}: {said}. Check {place.prefix}_DATABASE, or unset it for the home database.")
    if isinstance(error, driver.ClientError) or ".Statement." in code:
        return QueryError(f"Neo4j rejected the query: {said}.")
    if isinstance(error, driver.ConnectionAcquisitionTimeoutError):
        return QaError(f"{place.address} accepts connections but does not answer. Check the server and its port.")
    if isinstance(error, driver.ConfigurationError | BoltError):
        return QaError(f"{place.address} does not answer as Neo4j 5.26 or later does. Check {place.prefix}_URI.")
    return QaError(f"{place.address} failed: {said}. Try again, or look at the server's log and free disk space.")


def _not_let_in(code: str, said: str, place: Place) -> str:
    if place.prefix is None:
        return f"{place.address} refused its own password. Load the graph again."
    if code.endswith("CredentialsExpired"):
        return f"The password for {place.address} has expired. Change it in Neo4j, then set {place.prefix}_PASSWORD."
    if code.endswith("RateLimit"):
        return f"{place.address} saw too many wrong passwords. Check {place.prefix}_PASSWORD, and wait a little."
    return (
        f"{place.address} refused the login. Check {place.prefix}_USERNAME and {place.prefix}_PASSWORD."
        f"{place.login_note}"
    )


def _unreachable(error: Exception, place: Place) -> str:
    where, setting = place.address, f"{place.prefix}_URI"
    if place.prefix is None:
        return f"{where} stopped in mid-query, perhaps for lack of memory or disk space. Narrow it, or try again."
    if isinstance(error, driver.IncompleteCommit):
        return f"The connection to {where} broke during a write, which may or may not be stored. Run it again."
    if isinstance(error, driver.DatabaseUnavailable):
        return f"The database at {where} is stopped or still starting. Try again when it is up."
    chain = list(causes(error))
    text = " ".join(map(str, chain))
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in chain):
        return (
            f"The certificate of {where} is not trusted. Check the host's name in {setting}, "
            "or set SSL_CERT_FILE to a file that holds the certificate of whoever signed it."
        )
    if "looks like HTTP" in text:
        return f"{where} speaks HTTP. Give {setting} the Bolt port, which is usually 7687."
    if any(isinstance(cause, socket.gaierror) for cause in chain):
        return f"The host of {where} was not found. Check {setting} and the network."
    if "encrypted connection" in text:
        return f"No encrypted connection to {where} could be made. Check the port, or drop +s from {setting}."
    if urlsplit(where).scheme.startswith("neo4j") and not re.search("refused|timed out|Timed out", text):
        direct = where.replace("neo4j", "bolt", 1)
        return f"Routing through {where} failed. Check {setting}, or connect directly with {direct}."
    instead = ", or unset it to try the sample graph" if place.prefix == "NEO4J" else ""
    return f"Nothing answers at {where}. Check that Neo4j is running, and check {setting}{instead}."


def _first_line(message: str) -> str:
    """Without the echo of the query, and without the page of keywords that a syntax error lists."""
    line = message.strip().partition("\n")[0]
    return re.sub(r"(: expected .{80}).+?( \(line \d+|$)", r"\1...\2", line)[:400].rstrip(". ")
