"""Converted weights give what the source framework gives."""

import os

import numpy as np
import pytest
from backbone_reference import FILE, IMAGE, LARGE, probe

pytestmark = pytest.mark.skipif(
    not os.environ.get("SAW_TEST_DOWNLOADS"),
    reason="set SAW_TEST_DOWNLOADS=1 to fetch the backbones (700 MB)",
)


def test_tokens_equal_pytorch():
    from saw_nb.joint.transformer import make_transformer

    assert np.allclose(probe(make_transformer()(LARGE).numpy()), np.load(FILE)["dinov2"], atol=2e-3)


@pytest.mark.parametrize(("name", "features"), [("vgg16", 5568), ("resnet18", 512)])
def test_taps_equal_pytorch(name, features):
    from saw_nb.network.backbones import make_backbone

    taps, expected = make_backbone(name)(IMAGE), np.load(FILE)
    assert sum(tap.shape[-1] for tap in taps) == features
    for number, tap in enumerate(taps):
        assert np.allclose(probe(tap.numpy()), expected[f"{name}-{number}"], rtol=1e-3, atol=1e-3)
