"""What a table's cell can be besides plain text, and the words that spreadsheets put in one."""

import re

from xgr_suite.formats import number_formats as formats

BOOLEANS = (
    *(("TRUE", "FALSE"), ("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("VERDADERO", "FALSO")),
    *(("VERDADEIRO", "FALSO"), ("VERO", "FALSO"), ("WAAR", "ONWAAR"), ("PRAWDA", "FAŁSZ")),
    *(("SANT", "FALSKT"), ("SAND", "FALSK"), ("SANN", "USANN"), ("TOSI", "EPÄTOSI")),
    *(("PRAVDA", "NEPRAVDA"), ("IGAZ", "HAMIS"), ("DOĞRU", "YANLIŞ"), ("ИСТИНА", "ЛОЖЬ")),
)
"""How Excel writes true and false to a CSV file, by its language."""
_ERROR_VALUE = re.compile(
    r"#(N/[ADB]|NV|[¡¿]?(DIV/0|DEEL/0|REF|BEZUG|RIF|VERW|VALUE|WERT|VALEUR|VALORE?|WAARDE|NAME|"
    r"NAAM|NOM|NOME|NOMBRE|NUM|ZAHL|GETAL|NULL?|NULO|SPILL|ÜBERLAUF|CALC|KALK|ERROR)[!?])"
    r"|Err:5\d\d"
)
_ROUNDED = re.compile(r"-?\d[.,]\d{5}E\+(1[1-9]|[2-9]\d)")  # how Excel saves a long number
_AS_TEXT = "Format the cell as text and retype it."
_TOO_LONG = f"a spreadsheet keeps only {formats.EXACT_DIGITS} digits of a number"


class BadCell(str):
    """A cell whose value is lost. It does harm only in a column that is read."""

    problem: str
    remedy: str

    @classmethod
    def of(cls, text: str, problem: str, remedy: str) -> "BadCell":
        cell = cls(text)
        cell.problem, cell.remedy = problem, remedy
        return cell

    @classmethod
    def of_error(cls, text: str) -> "BadCell":
        return cls.of(text, f"the cell holds the error {text}", "Repair its formula, or retype it.")


class NumberCell(str):
    """A workbook's number, date or time. As text it is what Excel shows, if that is known."""

    number: float
    code: str
    """Its number format."""
    doubt: str
    """Why what Excel shows is not known. The text is then the stored value."""

    @classmethod
    def of(cls, number: float, code: str, is_english: bool) -> "NumberCell":
        try:
            text, doubt = formats.shown_text(number, code, is_english), ""
            if not text:
                raise formats.UnknownDisplayError("the cell's format hides its value")
        except formats.UnknownDisplayError as error:
            text, doubt = formats.stored_text(number, code), str(error)
        cell = cls(text)
        cell.number, cell.code, cell.doubt = number, code, doubt
        return cell

    @property
    def is_portable(self) -> bool:
        """Whether it reads the same in a workbook of ours, which counts as an English one."""
        copy = NumberCell.of(self.number, self.code, is_english=True)
        return self.code != formats.REGIONAL and (copy, copy.doubt) == (self, self.doubt)


def stored(cell: str) -> str:
    """The value behind the cell's format, as plain text."""
    return formats.stored_text(cell.number, cell.code) if isinstance(cell, NumberCell) else cell


def loss_in(cell: str) -> tuple[str, str] | None:
    """The problem and its remedy, if the cell no longer holds what its author put there."""
    if isinstance(cell, NumberCell):
        return (_TOO_LONG, _AS_TEXT) if abs(cell.number) >= 10**formats.EXACT_DIGITS else None
    if cell[:1] in "#E" and not isinstance(cell, BadCell) and _ERROR_VALUE.fullmatch(cell):
        cell = BadCell.of_error(cell)
    if isinstance(cell, BadCell):
        return cell.problem, cell.remedy
    if "E+" in cell and _ROUNDED.fullmatch(cell):
        return f"a spreadsheet has rounded this number to {cell}", _AS_TEXT
    return None
