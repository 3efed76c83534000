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
TOKENS = 128
TEXT_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def picture_shape(name: str) -> tuple[int, int, int]:
    return (3, 320, 320) if name == "conv4" else (3, 224, 224)


def float_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def quantized_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.qdq.onnx"
