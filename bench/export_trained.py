"""Exports the trained models that check_trained.py runs. Needs PyTorch, transformers, onnxscript and ultralytics.

The weights come from Hugging Face, except YOLO's, which are seeded. Each model's folder also gets real inputs, made
from the given picture and sound, and whatever turns its results into words.
"""

import argparse
import json
import os
import shutil
import wave
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from PIL import Image
from torch import nn

from networks import fit_batch_norm

OPSET = 17
SENTENCE = "A chariot drawn by three horses abreast was called a triga, and it raced in the games at Rome. "


def export(model: nn.Module, inputs: dict[str, Any], outputs: list[str], file: Path, **options: Any) -> None:
    options = {"opset_version": OPSET, "dynamo": False, **options}
    torch.onnx.export(
        model.eval(), tuple(inputs.values()), file, input_names=list(inputs), output_names=outputs, **options
    )


def save_inputs(folder: Path, inputs: dict[str, Any], name: str = "inputs") -> None:
    np.savez(folder / f"{name}.npz", **inputs)


def save_vocabulary(folder: Path, repository: str) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    words = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    (folder / "words.json").write_text(json.dumps(words), encoding="utf-8")
    return tokenizer


def minilm(folder: Path, _: argparse.Namespace) -> None:
    repository = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(huggingface_hub.hf_hub_download(repository, "onnx/model.onnx"), folder / "model.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    for length in (3, 17, 128, 300):
        texts = [SENTENCE * 20, SENTENCE]
        save_inputs(folder, tokenizer(texts, max_length=length, truncation=True, padding=True), f"inputs_{length}")


def export_picture_model(folder: Path, picture: Path, repository: str, kind: Any, outputs: list[str]) -> None:
    processor = transformers.AutoImageProcessor.from_pretrained(repository)
    inputs = {"pixel_values": processor(Image.open(picture).convert("RGB"), return_tensors="pt").pixel_values}
    save_inputs(folder, inputs)
    model = kind.from_pretrained(repository)
    any_size = {2: "height", 3: "width"} if "pred_boxes" in outputs else {}
    axes = {"pixel_values": {0: "batch", **any_size}}
    export(Outputs(model, outputs), inputs, outputs, folder / "model.onnx", dynamic_axes=axes)


class Outputs(nn.Module):
    """The named outputs of a transformers model, as a tuple."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = self.model(x)
        return tuple(results[name] for name in self.names)


def vit(folder: Path, media: argparse.Namespace) -> None:
    kind = transformers.AutoModelForImageClassification
    export_picture_model(folder, media.picture, "google/vit-base-patch16-224", kind, ["logits"])


def detr(folder: Path, media: argparse.Namespace) -> None:
    kind = transformers.AutoModelForObjectDetection
    export_picture_model(folder, media.picture, "facebook/detr-resnet-50", kind, ["logits", "pred_boxes"])


class WhisperDecoder(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor, heard: torch.Tensor) -> torch.Tensor:
        mask = torch.ones_like(tokens)
        states = self.model.model.decoder(tokens, mask, encoder_hidden_states=heard, use_cache=False)[0]
        return self.model.proj_out(states[:, -1:])


def whisper(folder: Path, media: argparse.Namespace) -> None:
    repository = "openai/whisper-tiny"
    with wave.open(str(media.sound)) as sound:
        if (sound.getnchannels(), sound.getsampwidth()) != (1, 2):
            raise SystemExit(f"{media.sound} must have one channel of 16-bit samples")
        samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2") / 32768
        extractor = transformers.AutoFeatureExtractor.from_pretrained(repository)
        features = extractor(samples, sampling_rate=sound.getframerate(), return_tensors="pt").input_features
    start = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    tokens = torch.tensor([save_vocabulary(folder, repository).convert_tokens_to_ids(start)])
    save_inputs(folder, {"features": features, "tokens": tokens})
    model = transformers.WhisperForConditionalGeneration.from_pretrained(repository)
    export(
        Outputs(model.model.encoder, ["last_hidden_state"]), {"features": features}, ["heard"], folder / "encoder.onnx"
    )
    inputs = {"tokens": tokens, "heard": torch.zeros(1, 1500, model.config.d_model)}
    export(WhisperDecoder(model), inputs, ["logits"], folder / "model.onnx", dynamic_axes={"tokens": {1: "length"}})


class WithCache(nn.Module):
    """(tokens, past keys and values...) -> (the last token's logits, present keys and values...)"""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        logits = self.model(input_ids=tokens, past_key_values=cache, use_cache=True, logits_to_keep=1).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


def distilgpt2(folder: Path, _: argparse.Namespace) -> None:
    repository = "distilbert/distilgpt2"
    tokens = save_vocabulary(folder, repository)("The three horses of the chariot", return_tensors="pt").input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(repository, attn_implementation="eager")
    heads = model.config.n_head
    past = {
        f"past_{i}": torch.zeros(1, heads, 2, model.config.n_embd // heads) for i in range(2 * model.config.n_layer)
    }
    save_inputs(folder, {"tokens": tokens, **{name: value[:, :, :0] for name, value in past.items()}})
    axes = {"tokens": {1: "length"}, **{name: {2: "past"} for name in past}}
    outputs = ["logits", *(name.replace("past", "present") for name in past)]
    export(WithCache(model), {"tokens": tokens, **past}, outputs, folder / "model.onnx", dynamic_axes=axes)


def yolo11(folder: Path, media: argparse.Namespace) -> None:
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
    import ultralytics  # Late, because it reads those settings when imported.

    pixels = np.asarray(Image.open(media.picture).convert("RGB").resize((320, 320)), np.float32)
    images = pixels.transpose(2, 0, 1)[None] / 255
    save_inputs(folder, {"images": images})
    torch.manual_seed(0)
    detector = ultralytics.YOLO("yolo11n.yaml")
    # A fresh detector sees nothing: its activations fade, and its scores start near zero.
    fit_batch_norm(detector.model, torch.from_numpy(images))
    for scores in detector.model.model[-1].cv3:
        nn.init.constant_(scores[-1].bias, -2.5)
    detector.model.pt_path = str(folder / "model.pt")
    detector.export(format="onnx", nms=True, imgsz=320, simplify=False, opset=OPSET)


def minilm_dynamo(folder: Path, _: argparse.Namespace) -> None:
    """The same encoder through PyTorch's newer exporter, which also writes external data."""
    repository = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    for repeats in (1, 3):
        inputs = {"x": tokenizer([SENTENCE * repeats] * 2, return_tensors="pt").input_ids}
        save_inputs(folder, inputs, f"inputs_{repeats}")
    outputs = ["last_hidden_state", "pooler_output"]
    model = Outputs(transformers.AutoModel.from_pretrained(repository), outputs)
    shapes = {"x": {0: "batch", 1: "length"}}
    export(model, inputs, outputs, folder / "model.onnx", dynamo=True, opset_version=23, dynamic_shapes=shapes)


def main() -> None:
    exporters = {each.__name__: each for each in (minilm, minilm_dynamo, vit, detr, whisper, distilgpt2, yolo11)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--picture", type=Path, required=True)
    parser.add_argument("--sound", type=Path, required=True, help="English speech in a 16 kHz .wav file")
    parser.add_argument("--models", nargs="+", choices=exporters, default=list(exporters))
    arguments = parser.parse_args()
    for name in arguments.models:
        folder = arguments.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        exporters[name](folder, arguments)
        print(folder, flush=True)


if __name__ == "__main__":
    main()
