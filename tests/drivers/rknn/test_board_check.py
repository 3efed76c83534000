"""`triga devices --check` on boards that work and boards that do not."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import triga
from hosts import dense_model, hosts_of
from rockchip_board import NPU_FILE, write
from support import BUILD, run_triga, save_model


def rknn_among(output):
    return next(device for device in json.loads(output)["devices"] if device["name"] == "rknn")


def check(board, *flags, status=0):
    without_opencl = os.environ | {"OCL_ICD_VENDORS": str(board.folder)}
    arguments = ("devices", "--check", "--json", *board.arguments, *flags)
    return rknn_among(run_triga(*arguments, env=without_opencl, status=status).stdout)


def why_unavailable(board):
    with pytest.raises(triga.Error, match="rknn is not available") as caught:
        triga.Session(dense_model().SerializeToString(), ["rknn"], options=board.options)
    return str(caught.value)


@pytest.mark.parametrize("chip", ["rk3566", "rk3588"])
def test_a_good_board_is_proved_with_a_product(make_board, chip):
    board = make_board(chip)
    device = check(board)
    assert (device["hardware"], device["library_version"], device["core_version"]) == (chip, "2.3.2", "0.9.8")
    assert (device["isolated"], device["test"]["outcome"]) == (True, "passed")
    assert board.journal("multiply")
    assert not board.journal("load")


def test_a_board_that_cannot_multiply_fails_the_check(make_board):
    test = check(make_board(fail={"matmul_run": -2}), status=1)["test"]
    assert (test["outcome"], "the NPU timed out" in test["message"]) == ("failed", True)


def test_another_chip_is_named(board):
    write(board.folder / "proc/device-tree/compatible", "pine64,rockpro64\0rockchip,rk3399\0")
    device = check(board)
    assert not device["available"]
    assert "the chip is rk3399, and this driver serves rk3562, " in device["reason"]


def test_a_variant_of_a_chip_and_a_container_without_the_device_tree(board):
    write(board.folder / "proc/device-tree/compatible", "radxa,rock-5a\0rockchip,rk3588s\0")
    assert check(board)["hardware"] == "rk3588"
    shutil.rmtree(board.folder / "proc")
    assert "not a Rockchip board; in a container on one, give the option rknn.chip" in why_unavailable(board)
    assert check(board, "--option", "rknn.chip=rk3588")["available"]


def test_the_kernels_driver(board):
    (board.folder / NPU_FILE).unlink()
    assert "/dev/dri/renderD129 is missing; start the container with --device /dev/dri" in why_unavailable(board)
    shutil.rmtree(board.folder / "sys/class/drm/renderD129")
    assert "no RKNPU driver; boot Rockchip's own kernel" in why_unavailable(board)
    write(board.folder / "sys/class/accel/accel0/device/uevent", "DRIVER=rocket\n")
    assert "rocket, which librknnrt.so cannot use; boot Rockchip's own kernel" in why_unavailable(board)
    write(board.folder / "dev/rknpu", "")
    assert check(board)["available"]


def test_an_old_kernel_driver_is_found_with_or_without_its_file(make_board):
    message = "RKNPU driver is 0.8.2, and 0.9.2 or later is needed; install a newer kernel"
    assert message in why_unavailable(make_board(kernel="0.8.2"))
    board = make_board()
    write(board.folder / "sys/kernel/debug/rknpu/version", "RKNPU driver: v0.8.2\n")
    assert message in why_unavailable(board)
    assert not board.journal("contexts")
    assert check(make_board(kernel="0.10.0"))["available"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"library": "1.5.0"}, "is version 1.5.0, and 2.0.0 or later is needed"),
        ({"without": "mem_sync"}, "lacks rknn_mem_sync"),
    ],
)
def test_an_old_library_is_never_called(make_board, settings, cause):
    board = make_board(**settings)
    reason = why_unavailable(board)
    assert cause in reason
    assert "install librknnrt.so from" in reason
    assert not board.journal("contexts")


def test_a_library_that_is_missing_or_cannot_reach_the_npu(make_board):
    board = make_board()
    board.library.unlink()
    assert "No such file or directory; install librknnrt.so from" in why_unavailable(board)
    assert "see what `dmesg` says" in why_unavailable(make_board(fail={"matmul_create": -1}))


def test_a_missing_permission(board):
    (board.folder / NPU_FILE).chmod(0o400)
    without_privilege = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*without_privilege, BUILD / "bin/triga", "devices", "--json", *board.arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.stderr.startswith("setpriv"):
        pytest.skip("root cannot give up its right to every file here")
    assert "no permission for /dev/dri/renderD129; run `sudo usermod -aG" in rknn_among(process.stdout)["reason"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cores": "0;1"}, "takes some of 0,1,2"),
        ({"cores": "2"}, "rk3576 has no core 2"),
        ({"zero_copy": "no"}, "takes 0 or 1"),
        ({"chip": "rk3399"}, "takes one of rk3562"),
        ({"library": ""}, "takes the path"),
        ({"core": "1"}, 'no option "core"'),
    ],
)
def test_wrong_options(make_board, options, message):
    given = make_board("rk3576").options | {f"rknn.{key}": value for key, value in options.items()}
    with pytest.raises(triga.InvalidArgumentError, match=message):
        triga.Session(dense_model().SerializeToString(), ["rknn", "cpu"], options=given)


@pytest.mark.skipif(Path("/proc/device-tree").exists(), reason="this may be a Rockchip board")
def test_another_machine_starts_no_process_for_the_driver(tmp_path):
    script = "import sys, triga; session = triga.Session(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", script, save_model(dense_model(), tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as application:
        assert application.stdout.readline() == b"\n"
        assert hosts_of(application.pid, "rknn") == []
        application.communicate(b"\n")
