import os

import numpy as np
import pytest

# Tests run on the simulator. Those marked `gpu` start a process of their own.
os.environ["CUDALAB_BACKEND"] = "sim"

from cudalab import backend  # noqa: E402

backend.pycuda("driver")


@pytest.fixture
def rng():
    return np.random.default_rng(2026)
