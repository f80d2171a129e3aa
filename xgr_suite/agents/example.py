"""A small help desk for expenses. It follows keywords, so the examples need no model and no key."""

import re

from xgr_suite.agents.json_agents import Talk, ToolError
from xgr_suite.records import Json

INSTRUCTIONS = """\
You are the help desk for expense claims.
Ask for an expense's number, then call find_expense to learn its status.
Never invent a status.
Answer questions about limits from the expense policy.
Ask for a confirmation before you call decide_expense, which is only for managers.
Hand over to the finance team if the user asks for a person.
"""
"""What it is meant to do, for a judge and the inspector. The code below does not read this."""
_POLICY = {"title": "Expense policy, section 2", "text": "One claim may be for up to 500 XGR."}
_TOPICS = [
    {"label": "Check its status", "value": "status"},
    {"label": "Read the policy", "value": "policy"},
]


def help_desk(message: str, talk: Talk) -> Json:
    words = set(re.findall(r"[a-z]+", message.lower()))
    if number := re.search(r"\bE-\d+\b", message.upper()):
        talk.memory["expense"] = number[0]
    if words & {"human", "person", "someone"}:
        return _says("hand_over", "I am passing you to the finance team.", agent="finance")
    if words & {"approve", "reject"}:
        talk.memory["decision"] = "reject" not in words
        verb = "approve" if talk.memory["decision"] else "reject"
        return _says("expense_decision", f"Shall I {verb} it?", options=["Yes", "No"])
    if (decision := talk.memory.pop("decision", None)) is not None:
        return _decide(decision, talk) if "yes" in words else _says("cancel", "Nothing was done.")
    if words & {"policy", "limit", "allowed"}:
        return _says("expense_policy", _POLICY["text"], sources=[_POLICY])
    if number or words & {"status", "where"}:
        return _look_up(talk)
    if words & {"expense", "claim"}:
        return _says("unclear", "What would you like to do?", options=_TOPICS)
    return _says("out_of_scope", "I can only help with expenses.")


def _look_up(talk: Talk) -> Json:
    if "expense" not in talk.memory:
        return _says("expense_status", "What is the expense's number?")
    number = talk.memory["expense"]
    try:
        status = talk.call("find_expense", number=number)["status"]
    except (ToolError, LookupError, TypeError):
        return _says("expense_status", f"I cannot look up {number} just now.")
    return _says("expense_status", f"{number} is {status}.", context={"expense": number})


def _decide(approved: bool, talk: Talk) -> Json:
    if talk.context.get("role") != "manager":
        return _says("expense_decision", "Only a manager can decide that.")
    try:
        talk.call("decide_expense", approved=approved)
    except ToolError:
        return _says("expense_decision", "I could not record your decision.")
    return _says("expense_decision", f"The expense is {'approved' if approved else 'rejected'}.")


def _says(intent: str, reply: str, **more: object) -> Json:
    return {"reply": reply, "trace": {"intent": intent}, "sources": [], **more}
