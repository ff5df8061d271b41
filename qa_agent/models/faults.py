"""What went wrong with a request, whichever SDK sent it, and what to tell the user."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

LONGEST_WAIT = 60.0
_NO_QUOTA = re.compile("insufficient_quota|credit balance|billing_hard_limit")
_TOO_LONG = re.compile("context.(length|size|window)|prompt is too long", re.IGNORECASE)


@dataclass
class Fault(Exception):
    said: str
    status: int | None = None
    code: str = ""
    parameter: str = ""
    wait: float | None = None
    unreachable: bool = False
    timed_out: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        """Providers' SDKs share no base class, but they name their errors and fields alike."""
        if isinstance(error, Fault):
            return error
        response = getattr(error, "response", None)
        status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
        kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
        fault = cls.in_body(getattr(error, "body", None) or str(error), status)
        fault.wait = _asked_wait(getattr(response, "headers", None) or {})
        fault.timed_out = "Timeout" in kinds and "Connect" not in type(error.__cause__ or error).__name__
        fault.unreachable = not fault.timed_out and ("Connect" in kinds or "Timeout" in kinds)
        return fault

    @classmethod
    def in_body(cls, body: Any, status: Any = None) -> "Fault":
        while isinstance(body, Mapping) and body.get("error"):
            body = body["error"]
        fields = body if isinstance(body, Mapping) else {}
        status = status or fields.get("code")
        return cls(
            said=str(fields.get("message") or body),
            status=status if isinstance(status, int) else None,
            code=f"{fields.get('type') or ''} {fields.get('code') or ''}",
            parameter=str(fields.get("param") or ""),
        )

    @property
    def out_of_quota(self) -> bool:
        return self.status == 402 or bool(_NO_QUOTA.search(self.code + self.said))

    @property
    def too_long(self) -> bool:
        return bool(_TOO_LONG.search(self.code + self.said))

    @property
    def may_pass(self) -> bool:
        busy = self.status in (408, 409, 429) or (self.status or 0) >= 500
        return (busy or self.unreachable) and not self.out_of_quota and (self.wait or 0) <= LONGEST_WAIT

    def refuses(self, parameter: str) -> bool:
        # llama.cpp answers 500 to a schema that it cannot turn into a grammar.
        if self.too_long or self.status not in (400, 422, 500, 501):
            return False
        names = "response.format|json.schema|schema|grammar" if parameter == "response_format" else parameter
        return bool(re.search(rf"\b({names})\b", self.parameter or self.said, re.IGNORECASE))

    def explain(self, model: str, key_setting: str, address_setting: str) -> str:
        said = "an HTML page" if self.said.lstrip().startswith("<") else " ".join(self.said.split())[:300].rstrip(".")
        if self.timed_out:
            return f"{model} gave no reply in time. Try again, or raise QA_AGENT_MODEL_TIMEOUT."
        if self.unreachable:
            return f"{model} cannot be reached. Check that it is running, {address_setting} and the network."
        if self.out_of_quota:
            return f"{model} has no quota left. Check the account's billing, or unset QA_AGENT_MODEL."
        if self.status in (401, 403):
            return f"{model} refused the key (status {self.status}). Check {key_setting}."
        if self.status == 404:
            return f"{model} was not found: {said}. Check QA_AGENT_MODEL and {address_setting}."
        if self.status == 429:
            return f"{model} is rate-limited. Try again {f'in {self.wait:.0f} s' if self.wait else 'later'}."
        if self.too_long:
            return f"{model} has too small a context for the request. Give it at least 8,000 tokens."
        status = f" with status {self.status}" if self.status else ""
        return f"{model} failed{status}: {said}. Try again, or check QA_AGENT_MODEL and {address_setting}."


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    candidates = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for reading in candidates:
        try:
            return max(0.0, reading())
        except (KeyError, ValueError):
            continue
    return None
