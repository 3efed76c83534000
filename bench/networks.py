"""The benchmark models in PyTorch. The weights are seeded, not trained, which is enough for speed."""

import os
import tempfile
from collections.abc import Callable
from itertools import pairwise

import timm
import torch
import transformers
from torch import nn

import suite

CONV4_CHANNELS = (3, 16, 32, 64, 128)
UNET_CHANNELS = (16, 32, 64, 128, 256)


class MiniLm(nn.Module):
    """The architecture of all-MiniLM-L6-v2, with the inputs and output of its published export."""

    def __init__(self) -> None:
        super().__init__()
        config = transformers.BertConfig(
            vocab_size=suite.MINILM_VOCABULARY,
            hidden_size=384,
            num_hidden_layers=6,
            num_attention_heads=12,
            intermediate_size=1536,
            attn_implementation="eager",
        )
        self.encoder = transformers.BertModel(config, add_pooling_layer=False)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids=ids, attention_mask=mask, token_type_ids=types)[0]


class UnmaskedMiniLm(nn.Module):
    """For ncnn, which lacks the operators that expand a mask. The benchmarks mask nothing, so the results agree."""

    def __init__(self, model: MiniLm) -> None:
        super().__init__()
        self.bert = model.encoder

    def forward(self, ids: torch.Tensor, _: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.bert.encoder(self.bert.embeddings(input_ids=ids, token_type_ids=types))[0]


def two_convolutions(inputs: int, outputs: int) -> nn.Module:
    layers = []
    for channels in (inputs, outputs):
        layers += [nn.Conv2d(channels, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    """Max pooling on the way down, transposed convolutions on the way up, and two classes for each pixel."""

    def __init__(self) -> None:
        super().__init__()
        levels = list(pairwise(UNET_CHANNELS))
        self.stem = two_convolutions(3, UNET_CHANNELS[0])
        self.down = nn.ModuleList(nn.Sequential(nn.MaxPool2d(2), two_convolutions(*level)) for level in levels)
        self.up = nn.ModuleList(nn.ConvTranspose2d(wide, narrow, 2, stride=2) for narrow, wide in reversed(levels))
        self.merge = nn.ModuleList(two_convolutions(wide, narrow) for narrow, wide in reversed(levels))
        self.head = nn.Conv2d(UNET_CHANNELS[0], 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x, skipped = self.stem(x), []
        for down in self.down:
            skipped.append(x)
            x = down(x)
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([skipped.pop(), up(x)], dim=1))
        return self.head(x)


@torch.no_grad()
def vary_parameters(model: nn.Module) -> nn.Module:
    """Replaces the zeros and ones of a fresh model, which an engine could fold away."""
    for name, parameter in model.named_parameters():
        if name.endswith(("bias", "gamma")):
            parameter.normal_(std=0.1)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d | nn.LayerNorm):
            module.weight.uniform_(0.5, 1.0)
    return model


@torch.no_grad()
def fit_batch_norm(model: nn.Module, pictures: torch.Tensor) -> nn.Module:
    """Gives each batch norm the statistics of its input, so that activations stay near 1."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    model.train()(pictures)
    return model.eval()


def as_if_trained(model: nn.Module, name: str) -> nn.Module:
    return fit_batch_norm(vary_parameters(model), torch.randn(4, *suite.picture_shape(name)))


def yolo11n() -> nn.Module:
    """As Ultralytics exports it: boxes and scores in one tensor, before non-maximum suppression."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=folder)
        from ultralytics.nn import modules, tasks  # Late, because it reads those settings when imported.

        detector = as_if_trained(tasks.DetectionModel("yolo11n.yaml", verbose=False), "yolo11n").fuse(verbose=False)
    for module in detector.modules():
        if isinstance(module, modules.C2f):
            module.forward = module.forward_split
        elif isinstance(module, modules.Detect):
            module.export, module.format = True, "onnx"
    # The first run makes the anchors, which are then constants.
    detector.requires_grad_(False)(torch.zeros(1, *suite.picture_shape("yolo11n")))
    return detector


def saturation_probe() -> nn.Module:
    """Every weight quantizes to 127, so about half of all pairs of products add up to more than 32767."""
    channels = suite.picture_shape(suite.PROBE)[0]
    layer = nn.Conv2d(channels, channels, 1)
    nn.init.ones_(layer.weight)
    return nn.Sequential(layer)


BUILDERS: dict[str, Callable[[], nn.Module]] = {
    "conv4": lambda: nn.Sequential(*(nn.Conv2d(*channels, 3) for channels in pairwise(CONV4_CHANNELS))),
    "minilm": lambda: vary_parameters(MiniLm()),
    "unet": lambda: as_if_trained(UNet(), "unet"),
    "yolo11n": yolo11n,
    suite.PROBE: saturation_probe,
}


def seeded(name: str) -> nn.Module:
    """The same weights at every call. A name without a builder is one of timm's."""
    torch.manual_seed(0)
    model = BUILDERS[name]() if name in BUILDERS else as_if_trained(timm.create_model(name), name)
    return model.eval()
