"""Compares abi.h with Rockchip's own headers, which cannot be distributed with Triga."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import ROOT

HEADERS = os.environ.get("RKNN_INCLUDE_DIR")

# Triga's name, Rockchip's name, and Rockchip's fields in the order of Triga's.
STRUCTS = [
    ("PortCounts", "rknn_input_output_num", "n_input n_output"),
    (
        "Port",
        "rknn_tensor_attr",
        "index n_dims dims name n_elems size fmt type qnt_type fl zp scale w_stride size_with_stride "
        "pass_through h_stride",
    ),
    ("ListedShapes", "rknn_input_range", "index shape_number fmt name dyn_range n_dims"),
    ("LayerTimes", "rknn_perf_detail", "perf_data data_len"),
    ("Versions", "rknn_sdk_version", "api_version drv_version"),
    ("Memory", "rknn_tensor_mem", "virt_addr phys_addr fd offset size flags priv_data"),
    ("Input", "rknn_input", "index buf size pass_through type fmt"),
    ("Output", "rknn_output", "want_float is_prealloc index buf size"),
    (
        "Product",
        "rknn_matmul_info",
        "M K N type B_layout B_quant_type AC_layout AC_quant_type iommu_domain_id group_size reserved",
    ),
    ("Matrix", "rknn_matmul_tensor_attr", "name n_dims dims size type"),
    ("Matrices", "rknn_matmul_io_attr", "A B C"),
]
# Triga's name, Rockchip's prefix, and Rockchip's values in the order of Triga's.
ENUMS = [
    (
        "Status",
        "RKNN_",
        "SUCC ERR_FAIL ERR_TIMEOUT ERR_DEVICE_UNAVAILABLE ERR_MALLOC_FAIL ERR_PARAM_INVALID ERR_MODEL_INVALID "
        "ERR_CTX_INVALID ERR_INPUT_INVALID ERR_OUTPUT_INVALID ERR_DEVICE_UNMATCH ERR_TARGET_PLATFORM_UNMATCH",
    ),
    ("InitFlag", "RKNN_FLAG_", "PRIOR_HIGH PRIOR_MEDIUM PRIOR_LOW COLLECT_PERF_MASK DISABLE_PROC_HIGH_PRIORITY"),
    (
        "Question",
        "RKNN_QUERY_",
        "IN_OUT_NUM INPUT_ATTR OUTPUT_ATTR PERF_DETAIL SDK_VERSION NATIVE_INPUT_ATTR NATIVE_OUTPUT_ATTR "
        "NATIVE_NHWC_OUTPUT_ATTR INPUT_DYNAMIC_RANGE CURRENT_INPUT_ATTR CURRENT_OUTPUT_ATTR CURRENT_NATIVE_INPUT_ATTR "
        "CURRENT_NATIVE_OUTPUT_ATTR",
    ),
    ("Type", "RKNN_TENSOR_", "FLOAT32 FLOAT16 INT8 UINT8 INT16 UINT16 INT32 UINT32 INT64 BOOL"),
    ("Quantization", "RKNN_TENSOR_QNT_", "NONE DFP AFFINE_ASYMMETRIC"),
    ("Format", "RKNN_TENSOR_", "NCHW NHWC NC1HWC2 UNDEFINED"),
    ("Sync", "RKNN_MEMORY_SYNC_", "TO_DEVICE FROM_DEVICE"),
    ("ProductType", "RKNN_", "FLOAT16_MM_FLOAT16_TO_FLOAT32 INT8_MM_INT8_TO_INT32"),
]
PREAMBLE = """
#include <type_traits>
#include "drivers/rknn/abi.h"
#include "rknn_api.h"
#include "rknn_matmul_api.h"
using namespace triga::rknn::abi;

template <class A, class B>
constexpr bool kAlike = sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
    std::is_floating_point_v<A> == std::is_floating_point_v<B>;
template <class A, class B> requires std::is_class_v<A> constexpr bool kAlike<A*, B*> = sizeof(A) == sizeof(B);
template <class A, class... As, class B, class... Bs>
constexpr bool kAlike<A(As...), B(Bs...)> = kAlike<A, B> && (kAlike<As, Bs> && ...);

#define CHECK(name, ...) static_assert(kAlike<__VA_ARGS__, decltype(rknn_##name)>);
TRIGA_RKNN_FUNCTIONS(CHECK)
static_assert(std::is_same_v<Handle, rknn_context> && kNativeLayout == RKNN_MM_LAYOUT_NATIVE);
static_assert(RKNN_NPU_CORE_0 == 1 && RKNN_NPU_CORE_1 == 2 && RKNN_NPU_CORE_2 == 4 && RKNN_NPU_CORE_0_1_2 == 7);
"""


def assertions():
    """One for every field and enumerator of abi.h."""
    text = re.sub("//.*", "", (ROOT / "src/drivers/rknn/abi.h").read_text())
    structs = dict(re.findall(r"struct (\w+) \{([^#]*?)\};", text))
    for ours, theirs, fields in STRUCTS:
        yield f"sizeof({ours}) == sizeof({theirs})"
        for a, b in zip(re.findall(r"(\w+)(?:\[\w+\])*;", structs.pop(ours)), fields.split(), strict=True):
            yield f"offsetof({ours}, {a}) == offsetof({theirs}, {b})"
            yield f"kAlike<decltype({ours}::{a}), decltype({theirs}::{b})>"
    enums = dict(re.findall(r"enum (?:class )?(\w+) : \w+ \{(.*?)\};", text, re.DOTALL))
    for ours, prefix, values in ENUMS:
        for a, b in zip(re.findall(r"k\w+", enums.pop(ours)), values.split(), strict=True):
            yield f"long({ours}::{a}) == long({prefix}{b})"
    assert not structs | enums, "these are not compared"


@pytest.mark.skipif(not HEADERS, reason="set RKNN_INCLUDE_DIR to the folder of your rknn_api.h and rknn_matmul_api.h")
def test_declarations_match_rockchips_headers():
    source = PREAMBLE + "".join(f"static_assert({claim});\n" for claim in assertions())
    command = [
        os.environ.get("CXX", "c++"),
        "-std=c++20",
        "-fsyntax-only",
        "-I",
        ROOT / "src",
        "-I",
        Path(HEADERS),
        "-xc++",
        "-",
    ]
    process = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
