"""The options of `run` and `recheck` that concern agents."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, confirm

from xgr_suite.errors import BadInputError

if TYPE_CHECKING:
    from xgr_suite.runner.agent_options import AgentOptions, Traffic
    from xgr_suite.settings import Settings


def _option(metavar: str, text: str, **limits: Any) -> Any:
    return Option(metavar=metavar, help=text, show_default=False, **limits)


Rows = Annotated[str, _option("RANGES", "Only these cases of each file, as in 3,10-20,50-.")]
Agent = Annotated[str, _option("PROFILE", "The agent to test.")]
AgentUrl = Annotated[
    str, _option("URL", "Test an OpenAI-compatible server; key in XGR_SUITE_AGENT_KEY.")
]
Model = Annotated[str, _option("NAME", "The model at --agent-url.")]
Judge = Annotated[str, _option("PROFILE", "The model that judges meaning, scores and rules.")]
JudgeUrl = Annotated[str, _option("URL", "An OpenAI-compatible judge; key in XGR_SUITE_JUDGE_KEY.")]
JudgeModel = Annotated[str, _option("NAME", "The model at --judge-url.")]
User = Annotated[str, _option("PROFILE", "The model that plays the user.  [default: the judge]")]
Concurrency = Annotated[
    int | None, _option("N", "Calls of agents and models at once.  [default: 4]", min=1, max=1000)
]
Throttle = Annotated[int, _option("MS", "Start rows at least this far apart.", min=0, max=600_000)]
Probe = Annotated[bool, Option("--probe", help="Run only the first chosen row, once, and show it.")]
Capture = Annotated[bool, Option("--capture", help="Ask no judge now; recheck can do so later.")]
Repeat = Annotated[int | None, _option("N", "Run each row this many times.", min=1)]
MinPasses = Annotated[
    int | None, _option("K", "Runs of a row that must pass.  [default: all]", min=1)
]
Threads = Annotated[int | None, _option("N", "Stress: conversations of a row at once.", min=1)]
Requests = Annotated[int | None, _option("N", "Stress: conversations in each thread.", min=1)]
MinPassRate = Annotated[
    float | None, _option("PERCENT", "Pass the run if this share of rows does.", min=2, max=100)
]


@dataclass(frozen=True)
class AgentChoice:
    agent: str = ""
    agent_url: str = ""
    model: str = ""
    judge: str = ""
    judge_url: str = ""
    judge_model: str = ""
    user: str = ""

    def apply(
        self,
        settings: "Settings",
        concurrency: int | None,
        throttle: int = 0,
        capture: bool = False,
    ) -> "AgentOptions":
        from xgr_suite.runner.agent_options import AgentOptions

        sheets = settings.sheets
        judge = _profile(settings, "judge", self.judge, self.judge_url, self.judge_model)
        sheets.judge, sheets.user = judge or sheets.judge, self.user or sheets.user
        sheets.concurrency = concurrency or sheets.concurrency
        agent = _profile(settings, "agent", self.agent, self.agent_url, self.model)
        return AgentOptions(agent, throttle, capture)

    def flags(self) -> dict[str, list[Any]]:
        """For the command that runs a case again."""
        from xgr_suite.secrets import Masker, secrets_in

        hide = Masker(secrets_in([self.agent_url, self.judge_url])).text
        return {f"--{name.replace('_', '-')}": [hide(v)] for name, v in asdict(self).items()}


def _profile(settings: "Settings", role: str, name: str, url: str, model: str) -> str:
    """The name of the role's profile, which is added to the settings if a URL describes it."""
    from xgr_suite.settings import AgentProfile

    if name and url:
        raise BadInputError(f"--{role} and --{role}-url are both given", remedy="Keep one.")
    if model and not url:
        remedy = f"Add --{role}-url, or set `model` in the profile."
        raise BadInputError(f"the model {model!r} has no server", remedy=remedy)
    if not url:
        return name
    variable = f"XGR_SUITE_{role.upper()}_KEY"
    key_env = variable if os.environ.get(variable, "").strip() else ""
    profile = AgentProfile(kind="openai", url=url, model=model, key_env=key_env)
    settings.agents = settings.agents | {f"{role}-url": profile}
    return f"{role}-url"


def numbers(cases: list[int], rows: str) -> list[range]:
    ranges = [range(number, number + 1) for number in cases]
    for part in rows.replace(" ", "").split(",") if rows else ():
        if not (found := re.fullmatch(r"([0-9]{1,9})(-([0-9]{0,9}))?", part)):
            raise BadInputError(f"{part!r} is not a range", remedy="Write --rows 3,10-20,50-")
        last = int(found[3] or sys.maxsize - 1) if found[2] else int(found[1])
        ranges.append(range(int(found[1]), last + 1))
    return ranges


def traffic_question(settings: "Settings", yes: bool) -> Callable[["Traffic"], None]:
    def ask(traffic: "Traffic") -> None:
        from xgr_suite.cli.terminal import err
        from xgr_suite.results.wording import plural
        from xgr_suite.runner.agent_options import require_consent

        shares = {"agent": traffic.agent, "judge": traffic.judge, "simulated user": traffic.user}
        split = ", ".join(f"{count} to the {role}" for role, count in shares.items() if count)
        err.print(
            f"Traffic: {plural(traffic.conversations, 'conversation')}, up to "
            f"{plural(traffic.total, 'request')} ({split}), {settings.sheets.concurrency} at once",
            style="dim",
        )
        try:
            require_consent(traffic, settings, yes)
        except BadInputError as refusal:
            if not (sys.stdin and sys.stdin.isatty() and confirm("Send them?", err=True)):
                refusal.remedy = "Nothing was sent. Try one row with --probe, then pass --yes."
                raise

    return ask
