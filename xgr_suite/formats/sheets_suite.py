"""What holds for every row of a suite: the project's settings, with the suite's own on top."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.checks.conversation_expectations import Evaluator, Rule
from xgr_suite.checks.conversation_questions import EVALUATOR_SETS
from xgr_suite.checks.patterns import DELIMITED
from xgr_suite.files import read_text
from xgr_suite.formats import sheets_schema as schema
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.formats.sheets_columns import read_mapping
from xgr_suite.formats.sheets_expectations import Style, evaluator_named, pattern_at
from xgr_suite.formats.sheets_tools import StubTool, read_stubs
from xgr_suite.records import dotted
from xgr_suite.settings import SETTINGS_FILE, Settings

CATALOGUE_FILE = "intents.txt"
_BUILT_IN = {name: asks for group in EVALUATOR_SETS.values() for name, asks in group.items()}


@dataclass(frozen=True, slots=True)
class Suite:
    agent: str
    style: Style
    columns: dict[str, str]
    evaluators: Sequence[Evaluator]
    rules: Sequence[Rule]
    sandbox: Sequence[StubTool] | None
    campaign: Campaign | None


def file_named(place: Place) -> Path:
    path = place.file.parent / str(place.data).replace("\\", "/")
    if not path.is_file():
        raise place.error(f"there is no file {path}", "Paths start from this file's folder.")
    return path


def read_suite(settings: Settings, folder: Path, document: Place | None = None) -> Suite:
    project = _project_options(settings)
    project_options = project.parse(schema.SuiteOptions)
    own_options = document.parse(schema.SuiteFile) if document else project_options

    def source(key: str) -> tuple[schema.SuiteOptions, Place]:
        if document and document.data.get(key) is not None:
            return own_options, document.at(key)
        return project_options, project.at(key)

    options, place = source("evaluator")
    style = Style(
        evaluator=evaluator_named(options.evaluator, place),
        case_sensitive=source("caseSensitive")[0].case_sensitive,
        intents=_catalogue(source("intents")[1], folder),
    )
    stubs, plan = (_inline(source(key)[1]) for key in ("sandbox", "campaign"))
    return Suite(
        agent=source("agent")[0].agent,
        style=style,
        columns=read_mapping(source("columns")[1]),
        evaluators=_evaluators(*source("evaluators")),
        rules=_rules(*source("rules")),
        sandbox=None if source("sandbox")[0].sandbox is None else read_stubs(stubs),
        campaign=None if source("campaign")[0].campaign is None else plan.parse(Campaign),
    )


def _inline(place: Place) -> Place:
    return read_document(file_named(place)) if isinstance(place.data, str) else place


def _project_options(settings: Settings) -> Place:
    file, sheets = settings.root / SETTINGS_FILE, settings.sheets
    data = sheets.model_dump(include=set(schema.SuiteOptions.model_fields) - {"case_sensitive"})
    data["caseSensitive"] = sheets.case_sensitive
    return Place(file, data, locate=lambda path: f"{file} ({dotted(('sheets', *path))})")


def _catalogue(place: Place, folder: Path) -> dict[str, None] | None:
    if isinstance(place.data, list):
        return dict.fromkeys(place.data)
    path = folder / CATALOGUE_FILE if place.data is None else file_named(place)
    if not path.is_file():
        return None
    lines = (line.strip() for line in read_text(path).splitlines())
    return dict.fromkeys(line for line in lines if line and not line.startswith("#"))


def _evaluators(options: schema.SuiteOptions, place: Place) -> list[Evaluator]:
    chosen: dict[str, Evaluator] = {}
    # Sets come first, so that `{empathy: 0, quality: 70}` leaves empathy out.
    for name in sorted(options.evaluators, key=lambda name: name not in EVALUATOR_SETS):
        entry = options.evaluators[name]
        if isinstance(entry, schema.OwnEvaluator):
            chosen[name] = Evaluator(name, entry.asks, entry.threshold)
        elif name in EVALUATOR_SETS or name in _BUILT_IN:
            for member in EVALUATOR_SETS.get(name, [name]):
                chosen[member] = Evaluator(member, _BUILT_IN[member], entry)
        else:
            raise place.unknown("evaluator", name, [*EVALUATOR_SETS, *_BUILT_IN])
    return [evaluator for evaluator in chosen.values() if evaluator.threshold]


def _rules(options: schema.SuiteOptions, place: Place) -> list[Rule]:
    rules = []
    for mode in ("always", "never"):
        for text in getattr(options.rules, mode):
            if not text.strip():
                raise place.at(mode).error("a rule is blank", "Write it, or remove it.")
            pattern = pattern_at(place.at(mode), text, True) if DELIMITED.fullmatch(text) else ""
            rules.append(Rule(mode, text, pattern))
    return rules
