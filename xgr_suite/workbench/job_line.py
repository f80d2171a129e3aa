"""A job's end of its line to the server: orders come in, and reports go out."""

import os
import signal
import sys
import threading
from queue import SimpleQueue
from typing import Any

from xgr_suite.workbench.job_records import Brief, Question, Report


class Line:
    def __init__(self) -> None:
        # A user's own agent may read or print, so the standard streams are moved out of its way.
        self._orders, self._reports = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._answers = SimpleQueue[bool]()
        self._turn = threading.Lock()
        self.is_paused = False
        self.is_stoppable = True
        """False while results are being stored, which an interruption would spoil."""

    def brief(self) -> Brief:
        if not (text := self._orders.readline()):
            sys.exit()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return Brief.model_validate_json(text)

    def listen(self) -> None:
        threading.Thread(target=self._obey, daemon=True).start()

    def report(self, **news: Any) -> None:
        line = Report(**news).model_dump_json(include=set(news)).encode() + b"\n"
        with self._turn:
            try:
                self._reports.write(line)
                self._reports.flush()
            except BrokenPipeError:
                self._reports = open(os.devnull, "wb")  # noqa: PTH123, SIM115

    def agrees(self, title: str, lines: list[str], agreement: str) -> bool:
        question = Question(title=title, lines=lines, agreement=agreement)
        while not self._answers.empty() and not self._orders.closed:
            self._answers.get()  # a stop that came before this question does not answer it
        self.report(state="asking", question=question)
        return not self._orders.closed and self._answers.get()

    def _obey(self) -> None:
        with self._orders:
            for order in map(str.strip, self._orders):
                if order == "pause":
                    self.is_paused = True
                elif order == "stop":
                    self._stop()
                else:
                    self._answers.put(order == "yes")
        self._stop()  # the server has gone

    def _stop(self) -> None:
        self.is_paused = False
        if self.is_stoppable:
            self.is_stoppable = False
            os.kill(os.getpid(), signal.SIGINT)
        else:
            self._answers.put(False)
