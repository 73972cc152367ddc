"""What the tests that compile sliceweave share."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from engines import BUILT, ROOT, execute

LIBTORCH = Path(os.environ.get("LIBTORCH") or ROOT / ".libtorch")


@contextmanager
def build_cache():
    """A copy of the checkout's build, to start from. These builds would spoil the original."""
    with tempfile.TemporaryDirectory() as folder:
        execute(["cp", "--archive", "--reflink=auto", BUILT, folder])
        yield folder
