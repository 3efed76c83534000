"""Runs a PyTorch module on Triga, through PyTorch's NNAPI back end."""

import ctypes

import torch
from torch.backends._nnapi.prepare import convert_model_to_nnapi

import triga

ctypes.CDLL(triga.library_path("nnapi"))  # PyTorch then finds it by its name.
module = torch.nn.Sequential(torch.nn.Conv2d(3, 2, 3), torch.nn.ReLU()).eval()
picture = torch.ones(1, 3, 4, 4)
on_triga = convert_model_to_nnapi(torch.jit.trace(module, picture), picture)
print(on_triga(picture))
