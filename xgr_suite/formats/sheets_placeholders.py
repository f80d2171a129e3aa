"""What people and programs put in a cell to say that it is empty, and words for yes and no."""

import re

from xgr_suite.checks.reading import count_words
from xgr_suite.formats.cells import BOOLEANS

YES = {
    *("yes", "y", "1", "x", "on", "✓", "✔", "ja", "j", "oui", "sí", "si", "sì", "sim", "tak"),
    *(true.casefold() for true, _ in BOOLEANS),
}
NO = {
    *("no", "n", "0", "off", "nein", "non", "nee", "não", "nej", "nei", "nie"),
    *(false.casefold() for _, false in BOOLEANS),
}
_PLACEHOLDER = re.compile(
    r"[-\u2010-\u2015\u2212_./…]+|[(<\[]?(n[./]?a|n\.?v\.?t|k\.a|none|null|nil|nan|tbd|todo|"
    r"empty|blank|not applicable|keine?|entfällt|aucune?|ningun[oa]|无|無|なし)\.?[)>\]]?",
    re.IGNORECASE,
)
_NO_FAILURE = re.compile(r"\W*|0[.,]0+|not expected|否|нет|いいえ")
_MAY_DENY = re.compile(
    r"(no|n/a|none|false)\s*[^\w\s].*|(no|not|never|nicht|kein\w*|non|pas) \D\S*"
    r"|(no|not|never) (\w+ )?(expected|known|fail)\w*( to)?( fail\w*)?"
    r"|(should|must|expected to|will) (pass|succeed|work|not fail)",
    re.DOTALL,
)
_SIGNS_OF_A_WORD = 4


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text.strip()) is not None


def failure_reason(mark: bool | str) -> str:
    """Why a row is expected to fail, or nothing. Raises `ValueError` if `mark` might be a no."""
    text = str(mark).strip()
    if (word := text.casefold().rstrip(".!")) in YES:
        return "expected to fail"
    if word in NO or is_placeholder(text) or _NO_FAILURE.fullmatch(word):
        return ""
    # No list has the no of every language, but a reason takes more than a word, or a number.
    is_one_word = not re.search(r"[\s\d]", word) and count_words(word) <= _SIGNS_OF_A_WORD
    if is_one_word or _MAY_DENY.fullmatch(word):
        raise ValueError(f"{text!r} could be a reason or a no")
    return text
