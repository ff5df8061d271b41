"""Noun and verb forms.

A verb phrase is text whose first word is an infinitive: "be written by Ann". Text whose number is still open holds
both forms, as in "«book¦books» that «is¦are» long", until `settle` picks one.
"""

import re
from functools import cache
from pathlib import Path

import inflection
import lemminflect
import yaml

_WORDINGS = yaml.safe_load(Path(__file__).with_name("wordings.yaml").read_text(encoding="utf-8"))
FRAMES: dict[str, list[str]] = {name: text.splitlines() for name, text in _WORDINGS["frames"].items()}
WORDS: dict[str, list[str]] = {name: text.split(", ") for name, text in _WORDINGS["words"].items()}


def settle(text: str, is_plural: bool) -> str:
    return re.sub("«(.*?)¦(.*?)»", r"\2" if is_plural else r"\1", text)


@cache
def plural(noun: str) -> str:
    head, of, rest = re.match(r"(.*?)(?:( of | in )(.*))?$", noun).groups("")  # type: ignore[union-attr]
    return (f"{head}s" if head.endswith("men") else inflection.pluralize(head)) + of + rest


def either_number(noun: str) -> str:
    return f"«{noun}¦{plural(noun)}»"


def with_article(noun: str) -> str:
    return f"an {noun}" if re.match("[aeio]|u(?!s|ni)", noun.lower()) else f"a {noun}"


def possessive(text: str) -> str:
    return f"{text}'" if text.endswith("s") else f"{text}'s"


def inflect(phrase: str, tag: str) -> str:
    """The verb phrase with its first word in the form that the Penn Treebank tag names."""
    verb, space, rest = phrase.partition(" ")
    return _verb_form(verb, tag) + space + rest


@cache
def _verb_form(verb: str, tag: str) -> str:
    prefix, hyphen, stem = verb.rpartition("-")
    return prefix + hyphen + lemminflect.getInflection(stem, tag)[0]


def infinitive(word: str) -> str:
    """Empty if the word is not a known verb."""
    return lemminflect.getAllLemmas(word, "VERB").get("VERB", ("",))[0]


def inverted(phrase: str, tense: str) -> tuple[str, str]:
    """The auxiliary that opens a question, and the rest of the verb phrase."""
    verb, _, rest = phrase.partition(" ")
    if verb == "be":
        return "«is¦are»" if tense == "present" else "«was¦were»", rest
    if tense == "perfect":
        return "«has¦have»", inflect(phrase, "VBN")
    return "«does¦do»" if tense == "present" else "did", phrase


def finite(phrase: str, tense: str) -> str:
    verb, space, rest = phrase.partition(" ")
    if verb == "be" or tense == "perfect":
        return " ".join(inverted(phrase, tense))
    if tense == "past":
        return inflect(phrase, "VBD")
    return f"«{inflect(verb, 'VBZ')}¦{verb}»{space}{rest}"


def reduced(phrase: str, tense: str) -> str:
    """The verb phrase as it follows a noun without "that": "written by Ann", "with 9 pages", "living in Rome"."""
    verb, _, rest = phrase.partition(" ")
    if verb == "be" and not rest.startswith(("a ", "an ", "the ")):
        return rest
    if verb == "have":
        return f"with {rest}"
    if verb == "be" or tense != "present":
        return f"that {finite(phrase, tense)}"
    return inflect(phrase, "VBG")


def passive(verb: str) -> str:
    """The phrase "be written by" for "write". Empty if the verb has no natural passive."""
    first, _, particle = verb.partition(" ")
    if first in WORDS["no passive"] or (particle and verb not in WORDS["phrasal passive"]):
        return ""
    return f"be {inflect(verb, 'VBN')} by"


def graded(adjective: str, is_superlative: bool) -> str:
    if adjective in WORDS["short adjectives"]:
        return lemminflect.getInflection(adjective, "JJS" if is_superlative else "JJR")[0]
    return f"most {adjective}" if is_superlative else f"more {adjective}"
