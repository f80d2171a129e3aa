"""A cold process with warm caches, against the time that Python takes to import web3."""

import sys
from functools import partial

from measuring import XGR_SUITE, corpus, cost, interleaved

YARDSTICK = 'python -c "import web3"'
rivals = {
    YARDSTICK: partial(cost, sys.executable, "-c", "import web3"),
    "run the KYC scenario": partial(cost, *XGR_SUITE, "run", corpus() / "kyc_scenario.json"),
    "--help": partial(cost, *XGR_SUITE, "--help"),
}
interleaved(rivals, 1)
costs = interleaved(rivals, 9)
for name, taken in costs.items():
    ratio = taken.seconds / costs[YARDSTICK].seconds
    print(f"{name:<26}{taken.seconds:6.2f} s {ratio:6.2f}x {taken.megabytes:5.0f} MB")
