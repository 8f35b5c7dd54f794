"""Workers on other machines. Dask carries the calls; each still runs in a child process there."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from typing import Any

from survidx.errors import ModelError, SurvidxError
from survidx.pipeline.workers.child import OnShare, WorkerLostError
from survidx.pipeline.workers.pool import Call, Children, Workers
from survidx.pipeline.workers.tasks import check_detector, check_features
from survidx.records import DetectorChoice, FeaturesChoice
from survidx.trouble import how_to_install

CONNECT_TIMEOUT_S = 10
# A different decoder or array library could give different clips, and the index must equal a local one.
MUST_AGREE = ("survidx", "av", "opencv-python-headless", "numpy")
RUNTIME = "onnxruntime"  # must agree too where there is a model; its GPU builds are packages of other names
MODEL_TIMEOUT_S = 600.0  # a worker may have to build its graph first

log = logging.getLogger(__name__)


@cache
def _children() -> Children:
    return Children()


def _run(call: Call) -> Any:
    return _children().run(call)


@contextmanager
def cluster_workers(
    address: str, detector: DetectorChoice | None = None, features: FeaturesChoice | None = None
) -> Iterator[Workers]:
    """Yield the workers of a Dask scheduler, after checking that their libraries, and any models, equal ours."""
    try:
        from dask.base import annotate
        from distributed import Client, KilledWorker
    except ImportError:
        raise SurvidxError(f"--scheduler needs Dask; {how_to_install('cluster')}") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client: Any = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise SurvidxError(f"{address}: no scheduler answers ({cause}); start `dask scheduler` there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise SurvidxError(f"{address}: the scheduler has no workers; start `dask worker {address}`") from None
        _check_versions(client, (*MUST_AGREE, RUNTIME) if detector or features else MUST_AGREE)
        log.info("connected to the scheduler; workers: %d", len(client.nthreads()))
        executor = client.get_executor(pure=False)

        def submit(call: Call, _: OnShare) -> "Future[Any]":
            with annotate(priority=int(call.is_urgent)):
                future: Future[Any] = executor.submit(_run, call)
            return future

        try:
            if detector:
                _check_model(client, Call(check_detector, (detector,), MODEL_TIMEOUT_S))
            if features:
                _check_model(client, Call(check_features, (features,), MODEL_TIMEOUT_S))
            yield Workers(submit, sum(client.nthreads().values()), is_local=False)
        except (KilledWorker, CancelledError, ConnectionError):
            raise SurvidxError(f"{address}: the cluster stopped answering; restart it and run again to go on") from None


def _check_model(client: Any, call: Call) -> None:
    """Refuse a worker that lacks the weights, has others, or cannot run them, before any footage is read."""
    checks = {worker: client.submit(_run, call, workers=[worker], pure=False) for worker in client.nthreads()}
    for worker, check in checks.items():
        try:
            check.result(timeout=MODEL_TIMEOUT_S)
        except ModelError as error:
            raise ModelError(f"{worker}: on this worker, {error}") from None
        except (WorkerLostError, TimeoutError):
            raise ModelError(f"{worker}: this worker could not load a model; check its memory and log") from None


def _check_versions(client: Any, names: tuple[str, ...]) -> None:
    def versions() -> dict[str, str]:  # nested, so that it travels whole to a worker without survidx
        found = {}
        for name in names:
            try:
                found[name] = version(packages_distributions().get(name, [name])[0] if name == RUNTIME else name)
            except PackageNotFoundError:
                found[name] = "none"
        return found

    ours = versions()
    for worker, theirs in client.run(versions).items():
        if differing := [name for name in names if theirs[name] != ours[name]]:
            name = differing[0]
            raise SurvidxError(
                f"{worker}: this worker has {name} {theirs[name]}, not {ours[name]}; install the same version there"
            )
