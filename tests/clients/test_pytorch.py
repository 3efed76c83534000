"""PyTorch's NNAPI back end on libneuralnetworks.so, against eager PyTorch."""

import ctypes

import pytest
import torch
import torchvision
from torch.backends._nnapi.prepare import convert_model_to_nnapi
from torch.fx.experimental.optimization import fuse, remove_dropout

import triga
from bridge_hosts import run_example

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")


@pytest.fixture
def run_on_triga(monkeypatch, capfd):
    def run(module, example):
        result = convert_model_to_nnapi(torch.jit.trace(module, example), example)(example)
        assert "triga: cpu runs" in capfd.readouterr().err
        return result

    monkeypatch.setenv("TRIGA_NNAPI_OPTIONS", "devices=cpu; verbose=1")
    ctypes.CDLL(triga.library_path("nnapi"))
    torch.manual_seed(0)
    with torch.no_grad():
        yield run


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("name", ["mobilenet_v2", "resnet18"])
def test_network(name, channels_last, run_on_triga):
    network = torchvision.models.get_model(name)
    for layer in network.modules():
        layer.inplace, layer.momentum = False, None
    # Without statistics of its own activations, an untrained network gives zeros or its last bias.
    network(torch.randn(4, 3, 224, 224))
    picture = torch.randn(1, 3, 224, 224)
    expected = network.eval()(picture)
    if channels_last:
        picture = picture.contiguous(memory_format=torch.channels_last)
        picture.nnapi_nhwc = True
    actual = run_on_triga(remove_dropout(fuse(network)).eval(), picture)
    assert expected.std() > 0.05
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3 * expected.std().item())


def test_quantized_convolution(run_on_triga):
    convolution = torch.ao.nn.quantized.Conv2d(8, 16, 3, stride=2, padding=1)
    convolution.set_weight_bias(
        torch.quantize_per_tensor(torch.randn(16, 8, 3, 3) * 0.3, 0.01, 0, torch.qint8), torch.randn(16)
    )
    convolution.scale, convolution.zero_point = 0.08, 128
    # Seven bits, since PyTorch's own kernels may saturate on eight.
    picture = torch.quantize_per_tensor(torch.randn(1, 8, 20, 20).clamp(-3, 3), 0.05, 64, torch.quint8)
    steps = (run_on_triga(convolution.eval(), picture).int_repr().int() - convolution(picture).int_repr()).abs()
    assert steps.max() <= 1
    assert steps.float().mean() < 0.03


def test_example():
    assert run_example("in_pytorch.py").stdout.startswith("tensor(")
