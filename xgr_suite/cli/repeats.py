"""Refusing an option that takes one value and is given two, of which one would be ignored."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperGroup

from xgr_suite.errors import BadInputError


class Root(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = found = super().resolve_command(ctx, args)
        while isinstance(command, TyperGroup) and rest:
            name, command, rest = rest[0], command.get_command(ctx, rest[0]), rest[1:]
        if isinstance(command, TyperCommand):
            # A mistake of any other kind is for the command's own parser to report.
            own = command.context_class(command, info_name=name, resilient_parsing=True)
            given = command.make_parser(own).parse_args(list(rest))[2]
            for option, count in Counter(given).items():
                if count > 1 and not (option.multiple or getattr(option, "is_flag", True)):
                    remedy = "Give it once. To try both values, make two runs and compare them."
                    raise BadInputError(f"{option.opts[0]} is given {count} times", remedy=remedy)
        return found
