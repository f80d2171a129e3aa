"""The commands that build and review agent suites, on a small and a large sheet."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import XGR_SUITE, print_growth

JOBS = (
    "run suite.csv --agent example --yes --out run.json",
    "report run.json --pdf report.pdf",
    "agent inspect suite.csv --result run.json",
    "agent clean suite.csv",
    "agent merge suite.csv --out merged.csv --tag",
    "agent langfuse dataset suite.csv --out items.jsonl",
    "agent ibm export suite.csv --agent a --out dataset",
    "agent ibm import dataset --out back.csv",
    "agent generate resilience suite.csv 1",
    "agent enable suite.csv draft-*",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sizes", type=int, nargs=2, default=[200, 20_000])
sizes = parser.parse_args().sizes
with TemporaryDirectory() as name:
    folders = [Path(name, str(size)) for size in sizes]
    for folder, size in zip(folders, sizes, strict=True):
        folder.mkdir()
        rows = (f"Where is E-{n}?,E-{n},contains\n" for n in range(size))
        (folder / "suite.csv").write_text("input,expected,evaluator\n" + "".join(rows))
    print_growth({job: [*XGR_SUITE, *job.split()] for job in JOBS}, folders, "rows")
