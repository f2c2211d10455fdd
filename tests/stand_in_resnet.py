"""Seeded weights in the published ResNet-18's format, for tests that must not download it."""

import numpy as np
from safetensors.numpy import save_file


def write(hf_home):
    """Put them where a user would put the real ones by hand."""
    convolutions = {"conv1": (64, 3, 7, 7)}
    for stage, before, width in (1, 64, 64), (2, 64, 128), (3, 128, 256):
        convolutions[f"layer{stage}.0.conv1"] = (width, before, 3, 3)
        convolutions[f"layer{stage}.0.downsample.0"] = (width, before, 1, 1)
        for name in "0.conv2", "1.conv1", "1.conv2":
            convolutions[f"layer{stage}.{name}"] = (width, width, 3, 3)
    random = np.random.RandomState(0)  # its stream is the same in every NumPy
    weights = {}
    for name, shape in convolutions.items():
        weights[f"{name}.weight"] = random.randn(*shape) / np.sqrt(np.prod(shape[1:]))
        norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
        for part, middle in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            weights[f"{norm}.{part}"] = middle + random.uniform(-0.1, 0.1, shape[0])
    path = hf_home / "saw_nb" / "resnet18.a1_in1k.safetensors"
    path.parent.mkdir(parents=True)
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, path)
