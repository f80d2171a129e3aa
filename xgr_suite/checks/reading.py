"""Text as a reader sees it, where `can't` is typeset, `30` is bold and `500` is `500.00`."""

import html
import re
import unicodedata
from functools import lru_cache

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
"""The scripts that put no space between words, as the inside of a character class."""

_TYPESET = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\u2032\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_MARKUP_HINT = re.compile(r"[*_`~\[<&\\]")
_MARKUP = re.compile(
    r"\\u(?P<code>[0-9a-c][0-9a-f]{3}|[ef][0-9a-f]{3})|\\(?P<escaped>[^a-z0-9\s])"
    r"|\[(?P<label>[^\[\]]{0,500})\]\([^()\s]{0,2000}\)"
    r"|</?(?:b|i|u|s|a|em|strong|span|mark|code|small)\b[^<>]{0,500}>"
    r"|(?P<gap></?(?:br|p|div|li|td|tr)\b[^<>]{0,500}>)"
    r"|(?P<product>(?<=\d)\*(?=\d)|(?<= )\*(?= ))|\*+|`+|~~|(?<!\w)_+|_++(?!\w)",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(?=[-.\d])(?<!\d)(?:(?<![^\s(=:])-[$€£¥]?)?"
    r"(?P<money>(?<=[$€£]))?(?P<whole>[1-9]\d{0,2}(?P<between>[,.' ])(?:(?<=,)(?:\d\d,)+)?"
    r"\d{3}(?:(?P=between)\d{3})*(?!\d|(?<= \d{3}) \d{3})|\d+|(?<![^\s($€£])(?=\.\d))"
    # A comma before one or two digits is a decimal one, unless it goes on as a list does.
    r"(?:(?:\.|(?<!,\d)(?<!,\d\d),(?=\d\d?(?!,?\d)))(?P<decimals>\d+))?"
    r"(?P<scale>(?:k|bn|mn|(?(money)[mb]|k))\b| (?:thousand|million|billion)\b)?",
    re.ASCII | re.IGNORECASE,
)
_VERSION = re.compile(
    r"(?:\bv|version|release|section|chapter|article|python|§) ?\Z", re.IGNORECASE
)
_MINUTES = re.compile(r":\d\d")
_NEXT_PART = re.compile(r"\.(?!\d{4}\b)\d")  # of a version; a date may go on with its year
_NO_CENTS = re.compile(r"[.,]00(?![.,]?\d)")
_GROUPING = re.compile(r"[,.' ()/-]")
_SPACE = re.compile(r"(?<=\d)(?P<before_percent>\s+(?=%))|(?<=\d)(?P<new_line>\s*\n\s*)(?=\d)")
_LONGEST_NUMBER = 120
# A Chinese or Japanese sign counts as a word. The other unspaced scripts take about three for one.
_WORD = (  # slow to compile, and few runs count words
    f"[\u3040-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]|[{UNSPACED}]{{1,3}}"
    f"|[^\\s{UNSPACED}\u200b\u2014\u3001\u3002\uff0c]+"
)
_RUN_ON = re.compile(r"(?<=[^\W\d])[,;](?=[^\W\d])")


@lru_cache(maxsize=4096)
def _seen_as(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    # A footnote's ² or a ½ is no digit of the number before it.
    plain = character if category == "No" else unicodedata.normalize("NFKC", character)
    return _TYPESET.get(character, plain)


def typed(text: str, case_sensitive: bool = False) -> str:
    """The text as one would type it: plain quotes, digits and spaces, and nothing invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _NOT_ASCII.sub(lambda m: _seen_as(m[0]), text))
    if "%" in text or "\n" in text:  # a number does not go on in the next line
        text = _SPACE.sub(lambda space: " \u00b6 " if space["new_line"] else "", text)
    text = " ".join(text.split())
    return text if case_sensitive else text.casefold().replace("i\u0307", "i")


def _rendered(markup: re.Match[str]) -> str:
    if markup["code"]:  # as JSON may spell any letter
        return chr(int(markup["code"], 16))
    label = markup["label"] and _MARKUP.sub(_rendered, markup["label"])
    return markup["escaped"] or label or markup["product"] or (" " if markup["gap"] else "")


class Reading:
    """One text, both as it was sent and as it is shown. A part is found in either."""

    def __init__(self, text: str, case_sensitive: bool) -> None:
        self._raw = text if case_sensitive else text.casefold()
        self._case_sensitive = case_sensitive
        self._sent = self._shown = typed(text, case_sensitive)
        if _MARKUP_HINT.search(text):
            self._shown = typed(html.unescape(_MARKUP.sub(_rendered, text)), case_sensitive)

    @property
    def is_blank(self) -> bool:
        return not self._shown

    def equals(self, expected: str) -> bool:
        part = _by_value(typed(expected, self._case_sensitive))
        return part in (_by_value(self._sent), _by_value(self._shown))

    def contains(self, expected: str) -> bool:
        """A number at either end of `expected` must be that number, not a piece of another."""
        if not _has_number(part := typed(expected, self._case_sensitive)):
            return self._holds_text(expected, part)
        # Markup may split a number, so where the part is shown at all, that decides.
        text = self._shown if part in self._shown else self._sent
        return _stands_in(part, text) or _stands_in(_by_value(part), _by_value(self._shown))

    def mentions(self, banned: str) -> bool:
        """For a ban, which digits break wherever they stand, and however they are grouped."""
        if self._holds_text(banned, part := typed(banned, self._case_sensitive)):
            return True
        if not _has_number(part):
            return False
        is_long = sum(map(str.isdigit, part)) > 7  # an account's or a card's, not an amount
        if is_long and _GROUPING.sub("", part) in _GROUPING.sub("", self._shown):
            return True
        value, text = _by_value(part), _by_value(self._shown)
        return part in text or _stands_in(value, text)

    def _holds_text(self, raw: str, part: str) -> bool:
        if (raw if self._case_sensitive else raw.casefold()) in self._raw:
            return True
        # A lone sign, such as a typeset quote, means that very sign.
        return any(map(str.isalnum, part)) and (part in self._sent or part in self._shown)


def _has_number(text: str) -> bool:
    return any(map(str.isdigit, text))


def _by_value(text: str) -> str:
    """With each number in one spelling. `1.500` could be either of two, so it stays as it is."""

    def plain(number: re.Match[str]) -> str:
        decimals, between, (start, end) = number["decimals"], number["between"], number.span()
        is_dotted = text[end : end + 1] == "." and text[end + 1 : end + 2].isdigit()
        if (
            is_dotted
            or (between == "." and not decimals)
            or _VERSION.search(text[max(start - 9, 0) : start])
        ):
            return number[0]  # a version or a date is no amount
        whole = number["whole"].replace(between or " ", "") or "0"
        if _MINUTES.match(text, end) and text[start - 1 : start] != ":":
            whole = whole.lstrip("0") or "0"
        value = f"{whole}.{decimals}".rstrip("0").rstrip(".") if decimals else whole
        return text[start : number.start("whole")] + value + (number["scale"] or "")

    return _NUMBER.sub(plain, text)


def _stands_in(part: str, text: str) -> bool:
    start = text.find(part)
    while start >= 0:
        end = start + len(part)
        numbers = _NUMBER.finditer(text, max(start - _LONGEST_NUMBER, 0), end + _LONGEST_NUMBER)
        goes_on = "." in part and part[-1].isdigit() and _NEXT_PART.match(text, end)
        spans = map(re.Match.span, numbers)
        last = cents.end() if (cents := _NO_CENTS.match(text, end)) else end
        if not goes_on and not any(a < start < b or a < last < b for a, b in spans):
            return True
        start = text.find(part, start + 1)
    return False


def count_words(text: str) -> int:
    return len(re.findall(_WORD, _RUN_ON.sub(" ", text)))
