"""The names of the benchmark models, and where their files are in a suite folder."""

from pathlib import Path

CNNS = ("mobilenetv2_100", "mobilenetv3_large_100", "efficientnet_b0", "resnet18", "resnet50", "conv4")
TRANSFORMERS = ("vit_small_patch16_224", "minilm")
MODELS = (*CNNS, *TRANSFORMERS)

# Other architectures, which show whether speed on the suite comes from general mechanisms.
OUTSIDE = (
    "regnety_008",
    "convnext_atto",
    "densenet121",
    "ghostnet_100",
    "resnext50_32x4d",
    "inception_v3",
    "yolo11n",
    "unet",
)

# One convolution whose int8 products overflow 16 bits when they are added in pairs.
PROBE = "saturation_probe"
QUANTIZED = (PROBE, *CNNS)

# The text model again, with a batch size and a length that the caller chooses.
DYNAMIC_MINILM = "minilm_dynamic"
MINILM_VOCABULARY = 30522
TOKENS = 128
TEXT_INPUTS = ("input_ids", "attention_mask", "token_type_ids")

PICTURE_SIDES = {"conv4": 320, "inception_v3": 299, "yolo11n": 640, "unet": 256}


def picture_shape(name: str) -> tuple[int, int, int]:
    side = PICTURE_SIDES.get(name, 224)
    return (64, 32, 32) if name == PROBE else (3, side, side)


def float_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def quantized_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.qdq.onnx"


def converted_file(folder: Path, name: str, suffix: str, *, int8: bool = False) -> Path:
    """In a peer's own format."""
    return folder / f"{name}{'.int8' if int8 else ''}{suffix}"


def refusal_file(converted: Path) -> Path:
    """Stands in for a file that a converter could not make, and says why."""
    return converted.with_name(f"{converted.name}.refused")
