"""A program written against a release keeps working. `make record-interface` adds to the record when one is made."""

import shutil

import pytest

from interface import all_facts, c_facts, released_facts
from support import ROOT


def test_all_that_was_released_is_still_there():
    released = released_facts()
    assert {fact.split()[0] for fact in released} == {"c", "command", "export", "python"}
    assert sorted(released - all_facts()) == []


@pytest.mark.parametrize(
    ("header", "old", "new", "breaks"),
    [
        ("core.h", "  int32_t rank;", "  int64_t rank;", True),
        ("core.h", "} triga_tensor;", "int more; } triga_tensor;", True),
        ("core.h", "TRIGA_UNSUPPORTED = 3", "TRIGA_UNSUPPORTED = 30", True),
        ("core.h", "TRIGA_MAX_RANK 12", "TRIGA_MAX_RANK 13", True),
        ("core.h", "triga_version(void)", "triga_version(int)", True),
        ("driver.h", "#define TRIGA_DRIVER_VERSION ", "#define TRIGA_DRIVER_VERSION 9", False),
        ("driver.h", "typedef struct triga_driver_run {", "typedef struct triga_driver_run { int first;", True),
        ("driver.h", "} triga_driver_run;", "int last; } triga_driver_run;", False),
    ],
)
def test_a_changed_header_is_noticed_unless_it_only_adds(tmp_path, header, old, new, breaks):
    edited = shutil.copytree(ROOT / "include", tmp_path / "include") / "triga" / header
    assert old in edited.read_text()
    edited.write_text(edited.read_text().replace(old, new))
    assert bool(set(c_facts()) - set(c_facts(tmp_path / "include"))) == breaks
