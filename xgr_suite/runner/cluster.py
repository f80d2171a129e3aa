"""`run --dask`: spreading cases over the user's cluster. Dask does the scheduling."""

import logging
import pickle
import zlib
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

from xgr_suite import __version__
from xgr_suite.errors import ToolchainError
from xgr_suite.formats import references
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.names import all_aliases, references_of
from xgr_suite.formats.secrecy import secrets_of_case, secrets_of_routes
from xgr_suite.results.model import CaseResult
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.runner.workers import Finished, Job, batches_of, finished, in_order
from xgr_suite.secrets import secrets_in
from xgr_suite.settings import Settings

_LARGEST_BATCH = 100  # each batch starts an anvil, and leaves nothing running on the cluster
_CONNECT_SECONDS = 15
_REMEDY = f"Give every worker xgr-suite {__version__}, and anvil or npm."


def holds_no_secret(case: ChainCase, runner: ChainRunner) -> bool:
    """Whether it needs no stored key, and no secret of its own or of the project's."""
    signers, variables = runner.signers, runner.variables(case)
    if any(a in signers.accounts and a not in signers.development for a in all_aliases(case)):
        return False
    shared = [_used(variables, [case]), list(runner.surroundings.rpcs.values())]
    routes = secrets_of_routes(runner.surroundings.mocks)
    return not any(chain(secrets_of_case(case, variables), secrets_in(shared), routes))


def _used(variables: dict[str, str], cases: Sequence[ChainCase]) -> dict[str, str]:
    named = {reference for case in cases for reference in references_of(case)} if variables else ()
    return {name: value for name, value in variables.items() if references.variable(name) in named}


def on_a_cluster(
    runner: ChainRunner, cases: Sequence[ChainCase], address: str
) -> Generator[CaseResult, None, None]:
    try:
        from distributed import Client
    except ImportError:
        remedy = 'Install it from the project\'s folder: pip install ".[dask]"'
        raise ToolchainError("--dask needs the `dask` extra", remedy=remedy) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        remedy = "Start `dask scheduler` and some `dask worker`s, and check the address."
        raise ToolchainError(
            "no Dask cluster with a worker answers at --dask", remedy=remedy
        ) from None
    job = _portable(runner, cases)
    with client:
        slots = sum(client.nthreads().values())
        size = max(min(len(cases) // (4 * slots), _LARGEST_BATCH), 1)

        def submit(batch: range) -> Any:
            parcel = zlib.compress(pickle.dumps((job, cases[batch.start : batch.stop])), 1)
            return client.submit(_work, __version__, parcel, pure=False)

        try:
            yield from in_order(batches_of(0, len(cases), size), submit, 3 * slots)
        except Exception as error:  # whatever a worker raised, or Dask's word that it is gone
            problem = f"the cluster could not run a batch ({type(error).__name__}: {error})"
            raise ToolchainError(problem, remedy=f"{_REMEDY} Then add --resume.") from None


def _portable(runner: ChainRunner, cases: Sequence[ChainCase]) -> Job:
    """No stored key leaves this machine, nor any setting that a chain case does not use."""
    own, signers = runner.settings, runner.signers
    settings = Settings(
        strict_fidelity=own.strict_fidelity,
        variables=_used(own.variables, cases),
        devnet=own.devnet.model_copy(update={"anvil": ""}),
    )
    public = {alias: signers.accounts[alias] for alias in signers.development}
    network = runner.target.settings
    kept = {"rpc_url": "", "explorer_url": "", "variables": _used(network.variables, cases)}
    target = replace(runner.target, settings=network.model_copy(update=kept))
    return Job(
        target, settings, replace(signers, accounts=public), runner.surroundings, runner.compiler
    )


def _work(version: str, parcel: bytes) -> Finished:
    if version != __version__:
        raise RuntimeError(f"a worker has xgr-suite {__version__}")
    job, cases = pickle.loads(zlib.decompress(parcel))
    runner = job.runner()
    with closing(runner.network):
        return finished([runner.run(case) for case in cases])
