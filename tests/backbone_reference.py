"""Record what PyTorch and timm compute, for test_backbones.py. Needs both; the tests do not."""

from pathlib import Path

import numpy as np

FILE = Path(__file__).with_suffix(".npz")
IMAGE = np.random.default_rng(0).random((1, 14, 14, 3), np.float32).repeat(16, 1).repeat(16, 2)
TAPS = {
    "vgg16.tv_in1k": [*(f"features.{i}" for i in (2, 7, 14, 21, 28)), "pre_logits"],
    "resnet18.a1_in1k": ["act1", "layer1", "layer2", "layer3"],
}


def probe(tap):
    """500 fixed entries of a (1, H, W, C) map."""
    return np.ravel(tap)[np.random.default_rng(1).integers(np.prod(tap.shape), size=500)]


if __name__ == "__main__":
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
    np.savez(FILE, **found)
