"""The agent of a boat rental."""

import os
import time


def answer(message, talk):
    if "close" in message:
        time.sleep(float(os.environ.get("DESK_PAUSE", 0)))  # lets a run be cut off here
        return "We close at dusk."
    if "Heron" in message:
        boat = talk.call("find_boat", name="Heron")
        return {
            "reply": f"Heron is {boat['state']}.",
            "trace": {"intent": "availability"},
            "context": {"boat": "Heron"},
        }
    if "cost" in message:
        sources = [{"title": "Price list", "text": "Rowing boat: 12 € an hour"}]
        return {"reply": "A boat costs 12 € an hour.", "sources": sources, "agent": "prices"}
    if "Book" in message:
        talk.call("confirm", agreed=True)
        return "It is booked."
    return {"reply": "Which boat would you like?", "options": ["Heron", "Otter"]}
