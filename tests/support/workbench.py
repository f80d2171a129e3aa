"""A real `xgr-suite ui` on a project folder, and a client for its REST API."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

import httpx

from support.project import COMMAND, Project, eventually

ENDED = ("done", "stopped", "paused", "broken")


class Workbench(Project):
    def __init__(self, folder, process):
        super().__init__(folder)
        self.process, self.link = process, process.stdout.readline().strip()
        self.url, _, self.token = self.link.partition("/?token=")
        self.http = httpx.Client(
            base_url=f"{self.url}/api",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=120,
            trust_env=False,
            verify=False,
        )

    def text(self, name):
        return (self.folder / name).read_bytes().decode()

    def get(self, route, **query):
        return _answer(self.http.get(route, params=query))

    def post(self, route, **body):
        return _answer(self.http.post(route, json=body))

    def put(self, route, **body):
        return _answer(self.http.put(route, json=body))

    def until(self, run, *states):
        def progress():
            now = self.get(f"/runs/{run['id']}")
            return now if now["state"] in (*states, *ENDED) else None

        return eventually(progress, 120)

    def run(self, *paths, **request):
        """Gives the run's progress once it has ended or asks something."""
        return self.until(self.post("/runs", paths=list(map(str, paths)), **request), "asking")

    def answer(self, run, agrees):
        return self.until(self.post(f"/runs/{run['id']}/answer", agrees=agrees), "asking")


def _answer(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


@contextmanager
def serving(folder, *options):
    runtime = tempfile.mkdtemp()  # for held keys; short, as a socket's path must be
    environment = os.environ | {"XDG_RUNTIME_DIR": runtime}
    environment.pop("XGR_SUITE_PASSWORD", None)
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [*COMMAND, "ui", *map(str, options)],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        try:
            yield Workbench(folder, process)
        finally:
            process.terminate()
            process.communicate(timeout=30)
            shutil.rmtree(runtime)
        log.seek(0)
        assert len(said := log.readlines()) == 1, "".join(said)
