import pytest

from layering import find_faults


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("src/runtime/a.cpp", '#include "base/error.h"', None),
        ("src/base/os/a.cpp", "#include <sys/mman.h>", None),
        ("tests/a.cpp", '#include "drivers/cpu/driver.h"', None),
        ("src/runtime/a.cpp", '#include "drivers/cpu/driver.h"', "src/runtime may not include"),
        ("src/drivers/opencl/a.h", '#include "../cpu/driver.h"', "src/drivers/opencl may not include"),
        ("python/a.cpp", "#include <base/error.h>", "python may not include"),
        ("src/ir/a.cpp", "#  include <unistd.h>", "belong in src/base/os"),
        ("src/misc/a.cpp", "", "in no layer"),
    ],
)
def test_faults(tmp_path, file, line, fault):
    for path, text in {"src/base/error.h": "", "src/drivers/cpu/driver.h": "", file: line}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    assert [fault in found for found in find_faults(tmp_path)] == ([True] if fault else [])
