"""Refusing a key with no value, which would drop a check or turn it into another."""

from collections.abc import Collection, Iterator

from xgr_suite.formats.documents import Place

NOT_IN_THIS_ROW = ("refused", "reverts", "by", "optional", "value", "timeout")
"""Keys for which a table's empty cell can mean only the default."""
_MAY_BE_EMPTY = ("payload",)


def refuse_blanks(step: Place, but: Collection[str] = ()) -> None:
    for part in _parts(step):
        for key, value in part.data.items() if isinstance(part.data, dict) else ():
            if (value is None or value == "") and key not in (*but, *_MAY_BE_EMPTY):
                remedy = "Give it a value, or remove it. In a table, fill in its cell."
                raise part.at(key).error(f"`{key}` is blank", remedy)


def _parts(step: Place) -> Iterator[Place]:
    """The step, and the mappings in it whose keys are ours rather than the user's."""
    yield step
    for key in ("steps", "allow"):
        yield from step.at(key).each() if key in step.data else ()
    for group in step.at("anyOf").each() if "anyOf" in step.data else ():
        for alternative in group.each():
            yield from alternative.each()
