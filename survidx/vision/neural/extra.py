"""Importing the libraries of `survidx[neural]`, which may be missing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from survidx.errors import ModelError
from survidx.trouble import how_to_install

NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@contextmanager
def importing_extra() -> Iterator[None]:
    """Surround each import of the extra's libraries. They send telemetry unless told not to before they load."""
    os.environ.update(NO_TELEMETRY)
    try:
        yield
    except ImportError as error:
        raise ModelError(f"--neural needs {error.name or 'ONNX Runtime'}; {how_to_install('neural')}") from None
