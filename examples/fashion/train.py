"""Trains the demo's classifier and writes fashion.onnx beside this file. Needs PyTorch and onnx."""

from pathlib import Path

import torch
from torch import nn

import dataset

EPOCHS = 3
BATCH = 128
PEAK_LEARNING_RATE = 8e-3
CLASSES = 10


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class Classifier(nn.Module):
    """Takes pixels from 0 to 255, so that a picture needs no mean and deviation."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(1, 16, stride=2)
        self.reduce = convolution(16, 32, stride=2)
        self.residual = convolution(32, 32)
        self.head = nn.Sequential(convolution(32, 64), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(64 * 3 * 3, CLASSES))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features = self.reduce(self.stem(pixels / 255))
        return self.head(features + self.residual(features))


def load(split: dataset.Split) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.tensor(dataset.pictures(split)).float(), torch.tensor(dataset.classes(split)).long()


def train(model: nn.Module) -> None:
    pictures, classes = load("train")
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    steps = EPOCHS * len(pictures.split(BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, PEAK_LEARNING_RATE, steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(pictures)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(pictures[batch]), classes[batch]).backward()
            optimizer.step()
            schedule.step()


@torch.no_grad()
def accuracy(model: nn.Module) -> float:
    pictures, classes = load("t10k")
    return float((model(pictures).argmax(1) == classes).float().mean())


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = Classifier()
    train(model)
    model.eval()
    print(f"accuracy on the test set: {accuracy(model):.2%}")
    torch.onnx.export(
        nn.Sequential(model, nn.Softmax(1)).eval(),
        (torch.zeros(1, 1, dataset.SIDE, dataset.SIDE),),
        Path(__file__).with_name("fashion.onnx"),
        input_names=["picture"],
        output_names=["probabilities"],
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
