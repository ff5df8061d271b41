"""Which properties look like credentials. They are never indexed, shown or sent."""

import re

from qa_agent.text import name_words

_SECRET = re.compile(
    r"pass ?(word|wd|phrase|code)|secret(?!ar)|credential|\b(pass|pwd|pw|tokens?|salt hash|jwt|otp|totp|cookie)\b"
    r"|\b(ssn|social security|cvv|cvc|pin|(credit )?card (number|no|num))\b|(auth|access|refresh|api)token"
    r"|\b(api|private|access|ssh|auth|signing|encryption|session|master|licen[cs]e|account|client) ?keys?\b"
)


def looks_secret(name: str) -> bool:
    return bool(_SECRET.search(" ".join(name_words(name))))
