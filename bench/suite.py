"""The names of the benchmark models, and where their files are in a suite folder."""

from pathlib import Path

TIMM_CNNS = ("mobilenetv2_100", "mobilenetv3_large_100", "efficientnet_b0", "resnet18", "resnet50")
CNNS = (*TIMM_CNNS, "conv4")
VISION_TRANSFORMER = "vit_small_patch16_224"
TRANSFORMERS = (VISION_TRANSFORMER, "minilm")
MODELS = (*CNNS, *TRANSFORMERS)

# The text model again, with a batch size and a length that the caller chooses.
DYNAMIC_MINILM = "minilm_dynamic"
MINILM_VOCABULARY = 30522


def float_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def quantized_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.qdq.onnx"
