"""The text that Excel shows for a number, given its cell's format code.

A code is either shown exactly or refused. What is left out is rare in a sheet of tests: fractions,
exponents, conditions and other calendars.
"""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

EXACT_DIGITS = 15  # a spreadsheet keeps no more of a number
GENERAL = "General"
BUILT_IN = {
    **dict(enumerate((GENERAL, "0", "0.00", "#,##0", "#,##0.00"))),
    **dict(enumerate(("0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"), 9)),
    **dict(enumerate(("[$-x-sysdate]yyyy-mm-dd", "d-mmm-yy", "d-mmm", "mmm-yy"), 14)),
    **dict(enumerate(("h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss"), 18)),
    22: "[$-x-sysdate]yyyy-mm-dd h:mm",
    **dict.fromkeys((*range(27, 37), *range(50, 59)), "[$-x-sysdate]yyyy-mm-dd"),
    **dict.fromkeys((37, 38), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)"),
    **dict(enumerate(("mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0", "@"), 45)),
}
"""Formats that a workbook gives only by number. Any other number means a regional one."""
REGIONAL = "[$-x-sysnumber]General"

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|AM/PM|y+|m+|d+|h+|s+|[#0?.,]*[#0?][#0?.,]*|.',
    re.IGNORECASE | re.DOTALL,
)
_COLOUR = re.compile(r"\[(black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]", re.I)
_LOCALE = re.compile(r"\[\$([^-\]]*)(?:-([^\]]*))?\]")
_ENGLISH = re.compile(r"[0-9a-f]{1,2}09|en(-.*)?", re.I)
_SYSTEM = re.compile(r"f[48]00|x-sys.*", re.I)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|am/pm|\[(h+|m+|s+)\]", re.I)
_DIGITS = re.compile(r"([#0?]*(?:,[#0?]+)*)(,*)(?:(\.)(0*)([#?]*)(,*))?")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY_ZERO = datetime(1899, 12, 30)
_FIRST_TRUE_DAY, _LAST_DAY = 61, 2_958_465  # Excel takes 1900 for a leap year, and ends in 9999
_ROUNDING = Context(prec=700, rounding=ROUND_HALF_UP)


class UnknownDisplayError(ValueError):
    """What Excel shows cannot be told from the file."""


def _regional() -> UnknownDisplayError:
    return UnknownDisplayError("what this cell shows depends on the computer's regional settings")


def _unsupported(tokens: list[str]) -> UnknownDisplayError:
    return UnknownDisplayError(f"the cell's format {''.join(tokens)} is not supported")


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, and then any for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or GENERAL):
        if token == ";":
            sections.append([])
        elif not _COLOUR.fullmatch(token):
            sections[-1].append(token)
    return [s for s in sections[:3] if "@" not in s] or [[GENERAL]]


@lru_cache(maxsize=1024)
def _is_date(code: str) -> bool:
    return any(map(_DATE_PART.fullmatch, _sections(code)[0]))


def as_written(code: str) -> str | int:
    """For a workbook that we write. The regional date formats exist only as numbers."""
    return {BUILT_IN[number]: number for number in (14, 22)}.get(code, code)


def has_day(code: str) -> bool:
    """Whether it shows a point in time, rather than a duration or a plain number."""
    tokens = _sections(code)[0]
    return _is_date(code) and not any(t[:2].lower() in ("[h", "[m", "[s") for t in tokens)


def stored_text(number: float, code: str) -> str:
    """The value behind the format: a plain number, or a date or time as ISO 8601 writes it."""
    if not _is_date(code) or not 0 <= number <= _LAST_DAY:
        return _plain(number)
    if not has_day(code):
        return str(timedelta(seconds=round(number * 86400, 3)))
    moment = _moment(number, 3)
    if number < 1:
        return moment.time().isoformat()
    return moment.isoformat().removesuffix("T00:00:00")


def shown_text(number: float, code: str, is_english: bool = True) -> str:
    """Unless the workbook `is_english`, its decimal marks, slashes and months are unknown."""
    if code == GENERAL and is_english:
        return _plain(number)
    sections = _sections(code)
    index = 1 if number < 0 else 2 if number == 0 else 0
    has_own_section = index < len(sections)
    tokens = sections[index if has_own_section else 0]
    if any(token[:2] in ("[<", "[>", "[=") for section in sections for token in section):
        raise _unsupported([code])
    locales = [found[2] for t in tokens if (found := _LOCALE.fullmatch(t)) and found[2]]
    if any(map(_SYSTEM.fullmatch, locales)):
        raise _regional()
    if any(map(_DATE_PART.fullmatch, tokens)):
        has_english_names = all(map(_ENGLISH.fullmatch, locales)) if locales else is_english
        return _date(number, tokens, is_english, has_english_names).strip()
    # A currency after the amount, or a locale of its own, speaks of a decimal comma.
    is_euro_last = re.search(r"[0#?].*€", "".join(tokens))
    has_point = is_english and not is_euro_last and all(map(_ENGLISH.fullmatch, locales))
    text = _number(abs(number), tokens, has_point).strip()
    is_signed = number < 0 and not has_own_section and re.search("[1-9]", text)
    return f"-{text}" if is_signed else text


def _plain(number: float) -> str:
    if number.is_integer() and abs(number) < 10**EXACT_DIGITS:
        return str(int(number))
    return f"{Decimal(f'{number:.{EXACT_DIGITS}g}'):f}"


def _literal(token: str, tokens: list[str]) -> str:
    if token[0] in '"\\':
        return token[1:-1] if token[0] == '"' else token[1:]
    if token[0] in "_*":  # room to line amounts up
        return ""
    if locale := _LOCALE.fullmatch(token):
        return locale[1]
    if token[0] == "[" or (token[0].isascii() and token[0].isalnum()) or token[0] in "#?":
        raise _unsupported(tokens)
    return token


def _number(number: float, tokens: list[str], has_point: bool) -> str:
    slots = [n for n, t in enumerate(tokens) if t[0] in "#0?.," and t.strip(".,")]
    slots += [n for n, token in enumerate(tokens) if token.title() == GENERAL]
    if "/" in tokens:
        raise _unsupported(tokens)
    parts = ["" if n in slots else _literal(token, tokens) for n, token in enumerate(tokens)]
    value = Decimal(_plain(number)).scaleb(2 * tokens.count("%"))
    if len(slots) == 1:
        parts[slots[0]] = _digits(value, tokens[slots[0]], tokens)
        if not has_point and not set(parts[slots[0]]).isdisjoint(".,"):
            raise _regional()
    elif slots:  # digits spread over a mask, as in (000) 000-0000
        if any(tokens[slot].strip("#0") for slot in slots):
            raise _unsupported(tokens)
        digits = _digits(value, "".join(tokens[slot] for slot in slots), tokens)
        for slot in reversed(slots[1:]):
            digits, parts[slot] = digits[: -len(tokens[slot])], digits[-len(tokens[slot]) :]
        parts[slots[0]] = digits
    return "".join(parts)


def _digits(value: Decimal, pattern: str, tokens: list[str]) -> str:
    if pattern.title() == GENERAL:
        return f"{value:f}"
    if not (found := _DIGITS.fullmatch(pattern)):
        raise _unsupported(tokens)
    whole, thousands, point, fixed, optional, more_thousands = found.groups("")
    value = value.scaleb(-3 * len(thousands + more_thousands))
    value = value.quantize(Decimal(1).scaleb(-len(fixed + optional)), context=_ROUNDING)
    left, _, right = f"{value:f}".partition(".")
    left = left.lstrip("0").zfill(len(whole.replace(",", "").lstrip("#?")))
    if "," in whole:
        left = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", left)
    return left + point + right.rstrip("0").ljust(len(fixed), "0")


def _moment(number: float, decimals: int) -> datetime:
    days = number + (1 <= number < _FIRST_TRUE_DAY - 1)
    return DAY_ZERO + timedelta(seconds=round(days * 86400, decimals))


def _date(number: float, tokens: list[str], is_english: bool, has_english_names: bool) -> str:
    if not 0 <= number <= _LAST_DAY:
        raise UnknownDisplayError("the cell is formatted as a date, but holds none")
    if not is_english and "/" in tokens:  # it stands for the region's own separator
        raise _regional()
    moment, lower = _moment(number, 0), [token.lower() for token in tokens]
    places = [n for n, token in enumerate(lower) if _DATE_PART.fullmatch(token)]
    units = ["", *(lower[n].lstrip("[")[0] for n in places), ""]
    parts = ["" if n in places else _date_literal(t, tokens) for n, t in enumerate(tokens)]
    for n, before, unit, after in zip(places, units, units[1:], units[2:], strict=False):
        size = len(lower[n].strip("[]"))
        is_minute = unit == "m" and size < 3 and (before == "h" or after == "s")
        if lower[n][0] == "[":
            seconds = {"h": 3600, "m": 60, "s": 1}[unit]
            parts[n] = str(round(number * 86400) // seconds).zfill(size)
        elif unit == "a":
            parts[n] = "AM" if moment.hour < 12 else "PM"
        elif unit in "hs" or is_minute:
            hour = (moment.hour % 12 or 12) if "a" in units else moment.hour
            count = {"h": hour, "m": moment.minute, "s": moment.second}[unit]
            parts[n] = str(count).zfill(min(size, 2))
        elif number < _FIRST_TRUE_DAY:
            raise UnknownDisplayError("the cell is formatted as a date, but holds none")
        elif unit == "y":
            parts[n] = str(moment.year)[0 if size > 2 else 2 :]
        elif size < 3:
            parts[n] = str(moment.day if unit == "d" else moment.month).zfill(size)
        elif not has_english_names:
            raise _regional()
        else:
            name = _DAYS[moment.weekday()] if unit == "d" else _MONTHS[moment.month - 1]
            parts[n] = name[: 3 if size == 3 else 1 if (unit, size) == ("m", 5) else None]
    return "".join(parts)


def _date_literal(token: str, tokens: list[str]) -> str:
    if token[:2] == ".0":  # parts of a second
        raise _unsupported(tokens)
    return token if token == "T" else _literal(token, tokens)
