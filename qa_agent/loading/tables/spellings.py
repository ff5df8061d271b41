"""Finds spellings that look like one value, such as UK and United Kingdom. Only the user may merge them."""

from itertools import combinations

from rapidfuzz.distance import DamerauLevenshtein

from qa_agent.text import words

MAX_VALUES = 300  # A column with more is no category.
_SMALL_WORDS = {"of", "the", "and"}


def look_alikes(counts: dict[str, int]) -> dict[str, str]:
    """From each other spelling to the one that it could be merged into. `counts` says how often each is written."""
    groups = {value: [value] for value in counts}
    spelled = {value: words(value) for value in counts}
    for first, second in combinations(sorted(counts, key=lambda value: (counts[value], value)), 2):
        is_rare = 10 * counts[first] <= counts[second]
        if groups[first] is not groups[second] and _alike(first, second, spelled, is_rare):
            joined = groups[first] + groups[second]
            groups.update(dict.fromkeys(joined, joined))
    merges = {}
    for value, group in groups.items():
        usual = max(group, key=lambda spelling: (not _is_initials(spelling), counts[spelling], spelling.istitle()))
        if value != usual:
            merges[value] = usual
    return merges


def _alike(first: str, second: str, spelled: dict[str, list[str]], is_rare: bool) -> bool:
    first_letters, second_letters = "".join(spelled[first]), "".join(spelled[second])
    if not first_letters or any(map(str.isdigit, first_letters + second_letters)):
        return False
    if first_letters == second_letters:
        return not set("+#") & set(first + second) and not first.endswith("-") and not second.endswith("-")
    if _abbreviates(first, spelled[second]) or _abbreviates(second, spelled[first]):
        return True
    return (
        is_rare
        and len(second_letters) > 4
        and DamerauLevenshtein.distance(first_letters, second_letters, score_cutoff=1) == 1
    )


def _abbreviates(short: str, full: list[str]) -> bool:
    """Initials may have one letter more than the words, as USA has for United States, and for US."""
    if not _is_initials(short):
        return False
    letters = short.replace(".", "").lower()
    if len(full) == 1:
        return len(letters) == 3 and letters[:2] == full[0]
    initials = "".join(word[0] for word in full if word not in _SMALL_WORDS)
    return len(initials) > 1 and (initials in (letters, letters[:-1]) or letters == initials[:-1])


def _is_initials(value: str) -> bool:
    letters = value.replace(".", "")
    return letters.isupper() and letters.isalpha() and 2 <= len(letters) <= 4
