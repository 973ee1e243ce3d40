"""Whole programs print what they did on an H100, and those that nvcc refused there are refused."""

import json

import pytest

from cudalab.base import simulator
from programs import Program
from ptxsim import errors
from support import RECORDS

pytestmark = [pytest.mark.slow, pytest.mark.whole_program]
FOLDER = RECORDS / "agree"
RECORD = json.loads((FOLDER / "h100.json").read_bytes())
NAMES = [name for name in RECORD if (FOLDER / f"{name}.cu").exists() and name != "cublas_times"]
REFUSED = {
    "host_global_in_kernel": 'line 3: identifier "weights" is undefined in device code',
    "std_max_in_kernel": "line 4: calling a constexpr __host__ function",
}
ONLY_WITH_NVCC = {*REFUSED, "thrust_everyday", "grid_groups", "nested_launches"}
FAILS_ON_PURPOSE = {  # so many of its calls
    "copy_after_a_fault": 1,
    "peers_of_one_device": 7,
    "failed_malloc_pointer": 2,
    "capture_errors": 40,
    "grid_groups": 1,
}


@pytest.mark.parametrize("name", NAMES)
def test_program_agrees(name, tmp_path, capfd):
    if name in ONLY_WITH_NVCC and simulator.compiler() == "clang":
        pytest.skip("needs nvcc")
    if name in REFUSED:
        assert RECORD[name]["raises"] == "does not compile"
        with pytest.raises(errors.CompileError, match=REFUSED[name]):
            Program(FOLDER / f"{name}.cu", tmp_path)
        return
    status, said = Program(FOLDER / f"{name}.cu", tmp_path).run()
    assert (status, capfd.readouterr().out) == (0, RECORD[name]["prints"])
    assert len(said) == FAILS_ON_PURPOSE.get(name, 0), said
