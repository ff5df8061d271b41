"""What went wrong with a request, whichever library sent it, and what to tell the user."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from qa_agent.errors import causes

LONGEST_WAIT = 60.0

# Providers give no codes for these, so their documented wordings are matched.
_NO_QUOTA = re.compile("insufficient_quota|credit balance|billing_hard_limit")
_CONTEXT_FULL = re.compile(
    "context.(length|size|window)|(prompt|input) is too long|request too large|too many input tokens", re.IGNORECASE
)
_TOKEN_LIMIT = re.compile(r"max(imum)?[_ ]?(completion|output|new)?[_ ]?tokens", re.IGNORECASE)
_TOO_HIGH = re.compile(r"exceed|too (large|high|big)|less than|at most|fewer|lower|range|<=|\d > \d", re.IGNORECASE)
_FILTERED = re.compile("content_filter|content_policy|ResponsibleAIPolicy")
_WAIT = re.compile(
    r"(?:retry in|try again in|retryDelay\W+) ?(?:(?P<minutes>\d+)m(?!s))?(?P<amount>\d+(?:\.\d+)?) ?(?P<unit>ms|s)",
    re.IGNORECASE,
)
_SCHEMA_WORDS = "response.format|json.schema|schema|grammar"


class Cause(Enum):
    REFUSED = auto()  # The provider, or its SDK, gave an error.
    UNREACHABLE = auto()
    UNTRUSTED = auto()
    TIMED_OUT = auto()
    FILTERED = auto()


@dataclass
class RequestFailure(Exception):
    message: str = ""
    cause: Cause = Cause.REFUSED
    status: int | None = None
    code: str = ""
    parameter: str = ""
    wait: float | None = None  # the seconds that the provider asked us to wait

    @classmethod
    def from_error(cls, error: BaseException) -> "RequestFailure":
        """SDKs share no base class, and LangChain wraps some of their errors, so the whole chain is searched."""
        if isinstance(error, RequestFailure):
            return error
        chain = list(causes(error))
        for link in chain:
            if status := _status_of(link):
                headers = getattr(getattr(link, "response", None), "headers", None)
                return cls.from_response(getattr(link, "body", None) or str(link), status, headers)
        return cls(str(error), _cause_of(chain))

    @classmethod
    def from_response(cls, body: Any, status: Any = None, headers: Mapping[str, str] | None = None) -> "RequestFailure":
        error = body[0] if isinstance(body, list) and body else body  # Gemini sends a list of one.
        while isinstance(error, Mapping) and error.get("error"):
            error = error["error"]
        fields = error if isinstance(error, Mapping) else {}
        status = status or fields.get("code")
        code = f"{fields.get('type') or ''} {fields.get('code') or ''}"
        wait = _wait_in_headers(headers or {})
        return cls(
            message=str(fields.get("message") or error),
            cause=Cause.FILTERED if _FILTERED.search(code) else Cause.REFUSED,
            status=status if isinstance(status, int) else None,
            code=code,
            parameter=str(fields.get("param") or ""),
            wait=_wait_in_text(str(body)) if wait is None else wait,
        )

    @property
    def out_of_quota(self) -> bool:
        return self.status == 402 or bool(_NO_QUOTA.search(self.code + self.message))

    @property
    def context_is_full(self) -> bool:
        """The prompt and the reply's allowance do not fit together."""
        return self.status == 413 or bool(_CONTEXT_FULL.search(self.code + self.message))

    @property
    def limit_is_too_high(self) -> bool:
        """The model, or the account's credit, does not allow so long a reply."""
        return bool(_TOKEN_LIMIT.search(self.parameter + self.message) and _TOO_HIGH.search(self.message))

    @property
    def is_transient(self) -> bool:
        if self.out_of_quota or self.context_is_full or (self.wait or 0) > LONGEST_WAIT:
            return False
        return self.cause is Cause.UNREACHABLE or self.status in (408, 409, 429) or (self.status or 0) >= 500

    def refuses(self, parameter: str) -> bool:
        if self.cause is not Cause.REFUSED or self.context_is_full or self.limit_is_too_high:
            return False
        # An SDK that refuses before sending has no status. llama.cpp answers 500 to a schema that it cannot use.
        if self.status not in (None, 400, 422, 500, 501):
            return False
        names = _SCHEMA_WORDS if parameter == "response_format" else parameter
        return bool(re.search(rf"\b({names})\b", self.parameter or self.message, re.IGNORECASE))

    def explain(self, model: str, key_setting: str, address_setting: str) -> str:
        is_html = self.message.lstrip().startswith("<")
        said = "an HTML page" if is_html else " ".join(self.message.split())[:300].rstrip(".")
        if self.cause is Cause.TIMED_OUT:
            return f"{model} gave no reply in time. Try again, or raise QA_AGENT_MODEL_TIMEOUT."
        if self.cause is Cause.UNREACHABLE:
            return f"{model} cannot be reached. Check that it is running, {address_setting} and the network."
        if self.cause is Cause.UNTRUSTED:
            return f"{model} has a certificate that is not trusted. Set SSL_CERT_FILE to its authority's certificate."
        if self.cause is Cause.FILTERED:
            return f"{model} was blocked by its provider's content filter. Reword the question, or try --no-values."
        if self.out_of_quota:
            return f"{model} has no quota left. Check the account's billing, or unset QA_AGENT_MODEL."
        if self.status == 401:
            return f"{model} refused the key (status 401). Check {key_setting}."
        if self.status == 403:
            return f"{model} denied the request (status 403): {said}. Check what the account and network may reach."
        if self.status == 404:
            return f"{model} was not found: {said}. Check QA_AGENT_MODEL and {address_setting}."
        if self.context_is_full:
            return f"{model} has too small a context or allowance: {said}. Give it at least 8,000 tokens."
        if self.status == 429:
            when = f"in {self.wait:.0f} s" if self.wait else "later"
            return f"{model} is rate-limited. Try again {when}."
        status = f" with status {self.status}" if self.status else ""
        return f"{model} failed{status}: {said}. Try again, or check QA_AGENT_MODEL and {address_setting}."


def _status_of(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):  # botocore
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:  # Google's SDK calls it `code`.
        status = (
            getattr(error, "status_code", None)
            or getattr(response, "status_code", None)
            or getattr(error, "code", None)
        )
    return status if isinstance(status, int) and status >= 400 else None


def _cause_of(chain: list[BaseException]) -> Cause:
    if any("CERTIFICATE_VERIFY_FAILED" in str(error) or "CertVerification" in type(error).__name__ for error in chain):
        return Cause.UNTRUSTED
    class_names = " ".join(kind.__name__ for error in chain for kind in type(error).__mro__)
    if "Timeout" in class_names and "ConnectTimeout" not in class_names:
        return Cause.TIMED_OUT
    if re.search("Connect|TransportError", class_names):
        return Cause.UNREACHABLE
    return Cause.REFUSED


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _wait_in_text(text: str) -> float | None:
    match = _WAIT.search(text)
    if not match:
        return None
    seconds = float(match["amount"]) / 1000 if match["unit"] == "ms" else float(match["amount"])
    return 60 * int(match["minutes"] or 0) + seconds
