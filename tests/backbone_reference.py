"""Record what PyTorch computes, for test_backbones.py: give `timm` or `transformers`, and have it installed."""

import sys
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_suffix(".npz")
IMAGE = np.random.default_rng(0).random((1, 14, 14, 3), np.float32).repeat(16, 1).repeat(16, 2)
LARGE = np.random.default_rng(0).random((1, 74, 74, 3), np.float32).repeat(8, 1).repeat(8, 2)
TAPS = {
    "vgg16.tv_in1k": [*(f"features.{i}" for i in (2, 7, 14, 21, 28)), "pre_logits"],
    "resnet18.a1_in1k": ["act1", "layer1", "layer2", "layer3"],
}


def probe(tap):
    """500 fixed entries of a (1, H, W, C) map."""
    return np.ravel(tap)[np.random.default_rng(1).integers(np.prod(tap.shape), size=500)]


def from_transformers():
    """DINOv2 on 37 x 37 patches, the grid for which its positions need no resizing."""
    import torch
    from torch.nn.functional import interpolate, layer_norm
    from transformers import AutoModel

    standard = (LARGE - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    pixels = interpolate(torch.tensor(standard.transpose(0, 3, 1, 2)).float(), 518, mode="bilinear")
    states = AutoModel.from_pretrained("facebook/dinov2-small")(pixels, output_hidden_states=True)
    taps = [layer_norm(states.hidden_states[i][:, 1:], [384], eps=1e-3) for i in (3, 6, 9)]
    return {"dinov2": probe(torch.cat(taps, -1).detach().numpy())}


def from_timm():
    """Every tap of both convolutional backbones."""
    import timm
    import torch

    found = {}
    for name, taps in TAPS.items():
        model = timm.create_model(name, pretrained=True).eval()
        for number, tap in enumerate(taps):
            key = f"{name.split('.')[0]}-{number}"

            def record(module, inputs, output, key=key):
                found[key] = probe(output.detach().numpy().transpose(0, 2, 3, 1))

            model.get_submodule(tap).register_forward_hook(record)
        standard = (IMAGE - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
        model(torch.tensor(standard.transpose(0, 3, 1, 2), dtype=torch.float32))
    return found


if __name__ == "__main__":
    found = {"timm": from_timm, "transformers": from_transformers}[sys.argv[1]]()
    np.savez(FILE, **dict(np.load(FILE)) | found)
