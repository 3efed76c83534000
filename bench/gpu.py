"""Whole models on the `opencl` device, beside OpenCV's OpenCL back end on the same one."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import suite
from engines import Engine, Feeds, open_onnxruntime, open_triga, relative_error, require_agreement
from feeds import suite_feeds
from programs import triga_json
from table import Column, Table, ratio
from timing import median_times


def open_opencv(model: Path, hardware: str) -> Engine:
    # Unless told otherwise, OpenCV quietly uses the CPU in place of any GPU but Intel's.
    os.environ |= {"OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1", "OPENCV_OPENCL_DEVICE": f":ALL:{hardware}"}
    import cv2

    if not cv2.ocl.useOpenCL() or cv2.ocl.Device.getDefault().name().strip() != hardware:
        sys.exit(f"OpenCV cannot use {hardware}")
    # From version 5 on, only the classic engine has OpenCL.
    engine = [cv2.dnn.ENGINE_CLASSIC] if hasattr(cv2.dnn, "ENGINE_CLASSIC") else []
    network = cv2.dnn.readNetFromONNX(str(model), *engine)
    network.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)

    def run(feeds: Feeds) -> list[Any]:
        network.setInput(feeds["input"])
        return [network.forward()]

    return run


def opencl(arguments: Namespace) -> None:
    """The suite on the first OpenCL device, transfers included; the CNNs beside OpenCV. Needs OpenCV 4.10."""
    hardware = next(device["hardware"] for device in triga_json("devices")["devices"] if device["name"] == "opencl")
    own = (Column("Triga ms"), Column("fp16 ms"), Column("error", ".0e"), Column("fp16 error", ".0e"))
    for group, peer in ((suite.CNNS, (Column("OpenCV ms"), ratio("OpenCV / Triga"))), (suite.TRANSFORMERS, ())):
        table = Table(hardware, *own, *peer)
        for name in (name for name in group if name in arguments.models):
            model, feeds = suite.float_file(arguments.suite, name), suite_feeds(name)
            engines = [open_triga(model, 1, ["opencl"], allow_fp16=fp16) for fp16 in (False, True)]
            engines += [open_opencv(model, hardware)] if peer else []
            expected = open_onnxruntime(model, 1)(feeds)
            errors = [relative_error(engine(feeds), expected) for engine in engines]
            require_agreement(name, errors[0])
            if peer and not errors[2] < 1e-3:
                print(f"{name}: OpenCV's outputs are off by {errors[2]:.2g}", file=sys.stderr)
            ours, half, *theirs = median_times(engines, feeds, arguments.seconds)
            table.add(name, ours * 1e3, half * 1e3, *errors[:2], *(x for t in theirs for x in (t * 1e3, t / ours)))
        table.add_means()
