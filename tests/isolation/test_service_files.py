"""The systemd unit and the SELinux module, each checked by its own tool."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD, ROOT

SERVICE = ROOT / "service"
POLICY_MAKEFILE = Path("/usr/share/selinux/devel/Makefile")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_unit(tmp_path):
    unit = tmp_path / "trigad.service"
    unit.write_text((SERVICE / unit.name).read_text().replace("=trigad ", f'="{BUILD / "bin" / "trigad"}" '))
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=True)
    assert "trigad" not in verdict.stderr


@pytest.mark.skipif(not POLICY_MAKEFILE.exists(), reason="selinux-policy-dev is not installed")
def test_selinux_module(tmp_path):
    shutil.copytree(SERVICE, tmp_path, dirs_exist_ok=True)
    subprocess.run(["make", "-f", POLICY_MAKEFILE, "trigad.pp"], cwd=tmp_path, check=True)
    assert (tmp_path / "trigad.pp").stat().st_size > 0
