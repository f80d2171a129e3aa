"""Every command that reads tests or results, and the Python API, on few and many KYC cases."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from chain import write_export
from measuring import XGR_SUITE, print_growth

API_RUN = "from xgr_suite import api; assert api.run('export.json').status == 'passed'"
JOBS = {
    "run --out": [*XGR_SUITE, "run", "export.json", "--out", "result.json"],
    "api.run": [sys.executable, "-c", API_RUN],
    "run --list": [*XGR_SUITE, "run", "export.json", "--list"],
    "validate": [*XGR_SUITE, "validate", "export.json"],
    "gas": [*XGR_SUITE, "gas", "export.json"],
    "plan split": [*XGR_SUITE, "plan", "split", "export.json", "--out", "parts"],
    "plan convert": [*XGR_SUITE, "plan", "convert", "export.json", "--out", "yaml"],
    "recheck": [*XGR_SUITE, "recheck", "result.json"],
    "analyze": [*XGR_SUITE, "analyze", "result.json"],
    "compare": [*XGR_SUITE, "compare", "result.json", "result.json"],
    "coverage": [*XGR_SUITE, "coverage", "result.json"],
    "report --junit": [*XGR_SUITE, "report", "result.json", "--junit", "junit.xml"],
    "report --html": [*XGR_SUITE, "report", "result.json", "--html", "report.html"],
    "merge": [*XGR_SUITE, "merge", "result.json", "--out", "merged.json"],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sizes", type=int, nargs=2, default=[350, 3500])
sizes = parser.parse_args().sizes
with TemporaryDirectory() as name:
    folders = [Path(name, str(size)) for size in sizes]
    for folder, size in zip(folders, sizes, strict=True):
        folder.mkdir()
        write_export(folder / "export.json", size, own_bundles=False)
    print_growth(JOBS, folders, "cases")
    for file in ("export.json", "result.json"):
        print(f"{file}: {(folders[1] / file).stat().st_size / 10**6:.0f} MB")
