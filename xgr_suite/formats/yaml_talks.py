"""The `talk` step of a scenario: a dialog in which the agent's tools can wake a session."""

from xgr_suite.formats import actions
from xgr_suite.formats import yaml_schema as schema
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_rows import read_dialog
from xgr_suite.formats.sheets_suite import read_suite
from xgr_suite.formats.sheets_tools import read_stub, require_known_tools
from xgr_suite.settings import Settings


def read_talk(place: Place, settings: Settings) -> actions.Converse:
    step = place.parse(schema.Talk)
    wake_ups = {
        tool.name: actions.WakeUp(
            place=place.at("tools", index, "does"),
            session=tool.does.wake,
            step_id=tool.does.at,
            caller=tool.does.by,
            payload=tool.does.payload,
        )
        for index, tool in enumerate(step.tools)
        if tool.does
    }
    dialog = read_dialog(place, step, read_suite(settings, place.file.parent))
    require_known_tools(dialog, [tool.name for tool in step.tools], place)
    return actions.Converse(
        place=place,
        agent=step.talk,
        dialog=dialog,
        tools=[
            read_stub(place.at("tools", index), tool, {"ok": True} if tool.does else None)
            for index, tool in enumerate(step.tools)
        ],
        wake_ups=wake_ups,
    )
