"""Numbers as people write them: $1,999.00, 12.100,00 €, (250), 15%, 90 min."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from qa_agent.catalog.schema_words import listed
from qa_agent.text import CURRENCY_SIGN

_SPACES = " \xa0\u202f"
_GROUP_MARKS = f"{_SPACES}'’"
_SIGNS = {"−": "-", "(": "-", ")": "", "+": ""}
_LONGEST_SIGNED = 8  # A plus before more digits than this starts a telephone number.


class Amount(NamedTuple):
    """One value, cut into its parts."""

    before: str
    digits: str
    after: str
    negative: bool


@dataclass(frozen=True)
class AmountStyle:
    """How all the values of one property are written."""

    decimal_mark: str
    before: str
    after: str

    @property
    def unit(self) -> str:
        return self.before or self.after

    @property
    def may_group_with_points(self) -> bool:
        """Whether it is money from where 1.200 may mean twelve hundred."""
        return bool(re.fullmatch(_currency(), self.unit)) and self.before not in ("$", "£")

    def read(self, text: str) -> int | float:
        """Raises ValueError on text of another style."""
        amount = _split(text)
        if amount is None or not _digits(self.decimal_mark).fullmatch(amount.digits) or not self._has_unit_of(amount):
            raise ValueError(text)
        whole, mark, fraction = amount.digits.partition(self.decimal_mark)
        whole = re.sub(r"\D", "", whole)
        number = float(f"{whole}.{fraction}") if mark else int(whole)
        return -number if amount.negative else number

    def rewrites(self, texts: Iterable[str]) -> tuple[tuple[str, str], ...]:
        """The replacements, in order, after which Cypher can read each of these texts."""
        texts = list(texts)
        characters = set("".join(texts))
        units = {part for amount in map(_split, texts) if amount for part in (amount.before, amount.after) if part}
        marks = dict.fromkeys(_GROUP_MARKS, "") | _SIGNS
        marks |= {".": "", ",": "."} if self.decimal_mark == "," else {",": ""}
        # The longest unit goes first, so that "days" is not left as "s".
        removed = [(unit, "") for unit in sorted(units, key=lambda unit: (-len(unit), unit))]
        return (*removed, *((old, new) for old, new in marks.items() if old in characters))

    def _has_unit_of(self, amount: Amount) -> bool:
        return amount.before in ("", self.before) and _singular(amount.after) in ("", _singular(self.after))


def styles_of(texts: Iterable[str]) -> list[AmountStyle]:
    """The styles that these texts may be in, likeliest first, going by the first that has a unit."""
    amounts = (amount for amount in map(_split, texts) if amount and (amount.before or amount.after))
    sample = next(amounts, Amount("", "", "", False))
    if _is_scaled(sample):
        return []
    return [AmountStyle(mark, sample.before, sample.after) for mark in ".,"]


def looks_like_amount(text: str) -> bool:
    """Whether it is a number that would sort wrongly as text."""
    amount = _split(text)
    return amount is not None and any(_digits(mark).fullmatch(amount.digits.lstrip("0") or "0") for mark in ".,")


def _is_scaled(amount: Amount) -> bool:
    """1.2M is not 1.2, but 5 m are five metres."""
    return amount.after.lower() in listed("multiplier") and (amount.after != "m" or bool(amount.before))


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _split(text: str) -> Amount | None:
    found = _amount().fullmatch(text.strip(_SPACES))
    if not found or bool(found["open"]) != bool(found["close"]):
        return None
    signs = found["open"] + found["sign"] + found["inner_sign"]
    if len(signs) > 1 or (signs == "+" and len(found["digits"]) > _LONGEST_SIGNED):
        return None
    return Amount(found["before"] or "", found["digits"], found["after"] or "", signs not in ("", "+"))


def _currency() -> str:
    codes = "|".join(map(re.escape, listed("currency")))
    return f"[A-Z]{{0,2}}{CURRENCY_SIGN}|{codes}"


@cache
def _amount() -> re.Pattern[str]:
    currency = _currency()
    # A letter straight after a number mostly makes a code, as in seat 12A, so only known units may stand there.
    attached = "|".join((*listed("unit"), *listed("multiplier")))
    unit = rf"{currency}|%|°[CF]?|(?i:{attached})|(?<=[{_SPACES}])[^\W\d_]{{1,12}}[²³]?(?:/[^\W\d_]{{1,5}})?"
    return re.compile(
        rf"(?P<open>\(?)(?P<sign>[-−+]?)(?:(?P<before>{currency})[{_SPACES}]?)?(?P<inner_sign>[-−]?)"
        rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_GROUP_MARKS}]{{0,30}}[0-9])?)"
        rf"(?:[{_SPACES}]?(?P<after>{unit}))?(?P<close>\)?)"
    )


@cache
def _digits(decimal_mark: str) -> re.Pattern[str]:
    """Digits in groups of three, or of two as in India's 12,34,567, or in none."""
    group = f"[{'.' if decimal_mark == ',' else ','}{_GROUP_MARKS}]"
    whole = rf"0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}({group}\d{{3}}){{1,5}}"
    if decimal_mark == ".":
        whole += r"|[1-9]\d?(,\d\d){1,6},\d{3}|(?=\.)"
    return re.compile(rf"({whole})({re.escape(decimal_mark)}\d+)?")
