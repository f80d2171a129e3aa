"""One-turn rows against a server that answers at once: xgr-suite, promptfoo and a bare client.

promptfoo calls home even when told not to, so it runs only where no route leads out:

    unshare -rn sh -c 'ip link set lo up && .venv/bin/python bench/agents.py --promptfoo PATH'
"""

import argparse
import asyncio
import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONCURRENCY = 16


def rows(count):
    return [(f"Where is order {number}?", f"order {number}?") for number in range(count)]


async def answer(reader, writer):
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            size = int(head.lower().split(b"content-length:")[1].split()[0])
            said = json.loads(await reader.readexactly(size))["messages"][-1]["content"]
            message = {"role": "assistant", "content": f"You asked: {said}"}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
            writer.write(start + b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def serve():
    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


def bare_client(port, count):
    def work(share):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for said, expected in share:
            body = json.dumps({"model": "m", "messages": [{"role": "user", "content": said}]})
            connection.request("POST", "/v1/chat/completions", body.encode())
            assert (
                expected in json.load(connection.getresponse())["choices"][0]["message"]["content"]
            )

    every = rows(count)
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        list(pool.map(work, (every[start::CONCURRENCY] for start in range(CONCURRENCY))))


def commands(folder, port, count, promptfoo):
    url = f"http://127.0.0.1:{port}/v1"
    lines = [f"{said},{expected},contains" for said, expected in rows(count)]
    (folder / "suite.csv").write_text("\n".join(["input,expected,evaluator", *lines]))
    suite = f"run suite.csv --agent-url {url} --model m --concurrency {CONCURRENCY} --yes"
    yield "xgr-suite", [sys.executable, "-m", "xgr_suite", *suite.split(), "--out", "ours.json"]
    yield "bare client", [sys.executable, __file__, "--bare", str(port), str(count)]
    if promptfoo:
        lines = [f"{said},icontains:{expected}" for said, expected in rows(count)]
        (folder / "tests.csv").write_text("\n".join(["input,__expected", *lines]))
        provider = {"id": "openai:chat:m", "config": {"apiBaseUrl": url, "apiKey": "none"}}
        config = {"prompts": ["{{input}}"], "providers": [provider], "tests": "file://tests.csv"}
        (folder / "config.json").write_text(json.dumps(config))
        quickest = "--no-cache --no-table --no-progress-bar --no-write"
        yield (
            "promptfoo",
            [promptfoo, *f"eval -c config.json -j {CONCURRENCY} {quickest} -o theirs.json".split()],
        )


def measure(command, folder):
    """Seconds, and peak megabytes of the largest process. Each tool fails unless all rows pass."""
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
    env = os.environ | quiet | {"PROMPTFOO_CONFIG_DIR": str(folder), "NO_PROXY": "127.0.0.1"}
    # An installed package has its bytecode; a checkout may be set never to write any.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    with (folder / "log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{command} failed:\n{(folder / 'log').read_text()[-2000:]}")
    return seconds, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--promptfoo", type=os.path.abspath, help="its executable")
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 2000, 20_000])
    parser.add_argument("--rounds", type=int, default=3, help="one round above 2,000 rows")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--bare", type=int, nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return asyncio.run(serve())
    if options.bare:
        return bare_client(*options.bare)
    if options.promptfoo and [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run promptfoo only inside `unshare -n`; see the top of this file.")
    with subprocess.Popen([sys.executable, __file__, "--serve"], stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline())
            print("| Rows | Tool | Seconds | Peak MB | Time ratio | Memory ratio |")
            for count in options.rows:
                compare(port, count, options.promptfoo, options.rounds if count <= 2000 else 1)
        finally:
            server.terminate()
    return None


def compare(port, count, promptfoo, rounds):
    samples = {}
    with tempfile.TemporaryDirectory() as name:
        for _, command in commands(Path(name), port, 1, promptfoo):
            measure(command, Path(name))  # warms each tool's caches
        # The tools take turns, so that a slow minute of the machine is slow for all of them.
        for tool, command in list(commands(Path(name), port, count, promptfoo)) * rounds:
            samples.setdefault(tool, []).append(measure(command, Path(name)))
    medians = {
        tool: [*map(statistics.median, zip(*runs, strict=True))] for tool, runs in samples.items()
    }
    our_seconds, our_size = medians["xgr-suite"]
    for tool, (seconds, size) in medians.items():
        ratios = f"{seconds / our_seconds:.2f} | {size / our_size:.2f}"
        print(f"| {count:,} | {tool} | {seconds:.2f} | {size:.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
