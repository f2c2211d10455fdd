"""`saw.score` reads each form of its input rightly, or refuses it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import average_precision_score

import saw_nb as saw
from saw_nb.core.color import to_srgb
from saw_nb.scoring import precision, tables
from saw_nb.scoring.comparison import interval, summarise
from saw_nb.scoring.measure import Measured
from saw_nb.scoring.protocols import PROTOCOLS
from saw_nb.scoring.tally import merged, tally_heatmap, texture_weights

RNG = np.random.default_rng(0)
LABELS = RNG.choice([0, 1, 2, 100], (4, 6, 8)).repeat(12, axis=1).repeat(12, axis=2)
SMOOTH = LABELS == 2
SHADING = np.exp(RNG.normal(size=LABELS.shape) * np.where(SMOOTH, 0.01, 0.1) * RNG.random()) / 2
ONE_HOT = np.eye(3)[np.minimum(LABELS, 2)]


@pytest.mark.parametrize("protocol", ["blind", "saw2017"])
@pytest.mark.parametrize(
    "heatmaps",
    [
        SMOOTH,
        SMOOTH.astype(np.int64),
        SMOOTH.astype(np.uint8),
        SMOOTH.astype(np.uint8) * 255,
        SMOOTH.astype(np.uint16) * 65535,
        SMOOTH.astype(np.float16)[..., None],
        np.stack([SMOOTH * 1.0] * 3, axis=-1),
        ONE_HOT,
        ONE_HOT.astype(np.int64),
        (ONE_HOT * 255).astype(np.uint8),
        ONE_HOT * 40 - 20,
    ],
)
def test_a_perfect_heatmap_is_perfect_in_every_form(heatmaps, protocol):
    assert saw.score(heatmaps, LABELS, heatmaps=True, protocol=protocol).ap == pytest.approx(1)


def test_rounded_probabilities_are_not_taken_for_logits():
    exact = softmax(RNG.normal(size=ONE_HOT.shape) + ONE_HOT, axis=-1)
    for rounded in exact.astype(np.float16), np.uint8(exact * 255), np.round(exact * 100):
        ours, alone = (saw.score(h, LABELS, heatmaps=True).ap for h in (rounded, rounded[..., 2]))
        assert ours == pytest.approx(alone)


def test_shading_scores_alike_in_every_form():
    expected = saw.score(list(SHADING), list(LABELS)).ap
    colour = np.stack([SHADING] * 3, axis=-1)
    forms = [SHADING[..., None], colour, iter(SHADING), [saw.Layers(s, s) for s in colour]]
    for form in [*forms, np.uint16(to_srgb(SHADING) * 65535)]:
        assert saw.score(form, LABELS[..., None]).ap == pytest.approx(expected, abs=1e-3)
    one = saw.score(SHADING[:1], LABELS[:1]).ap
    for form in SHADING[0], colour[0], saw.Layers(colour[0], colour[0]), [SHADING[0]]:
        assert saw.score(form, LABELS[0]).ap == pytest.approx(one)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((np.log(SHADING), LABELS), {}, "negative"),
        ((SHADING[:3], LABELS), {}, "differ"),
        ((SHADING, LABELS[:3]), {}, "differ"),
        ((SHADING, LABELS, SHADING[:2]), {}, "differ"),
        ((np.stack([SHADING] * 3, axis=1), LABELS), {}, "channels first"),
        ((np.stack([SHADING[0]] * 3), LABELS[0]), {}, "channels first"),
        ((np.int64(SHADING * 255), LABELS), {}, "int64"),
        ((SHADING, LABELS - 1), {}, "may hold only"),
        (([], []), {}, "no labels"),
        (("folder", LABELS), {}, "list of arrays"),
        ((SHADING, LABELS), {"protocol": "saw"}, "protocol must be"),
        ((ONE_HOT * 0.7, LABELS), {"heatmaps": True}, "logits"),
        ((SMOOTH * 9 - 4, LABELS), {"heatmaps": True, "protocol": "saw2017"}, "from 0 to 1"),
    ],
)
def test_doubtful_input_is_refused(arguments, options, cause):
    with pytest.raises(saw.InputError, match=cause):
        saw.score(*arguments, **options)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(0, 6), st.sampled_from([64, 640, 10**6]), st.booleans())
def test_ap_is_exact_however_it_is_cut_into_bands(seed, decimals, band, has_shadows):
    rng = np.random.default_rng(seed)
    labels = rng.choice([0, int(has_shadows), 2, 100], (3, 30, 40))
    heat = np.round(rng.normal(size=labels.shape) + (labels == 2), decimals)
    photos = rng.random((*labels.shape, 3), np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precision, "BAND", band)
        result = saw.score(heat, labels, photos, heatmaps=True)
    known = labels[labels < 100]
    shares = np.array([1, 1, 2] if has_shadows else [2, 0, 2])
    texture = np.array(list(map(texture_weights, photos, labels, strict=True)))[labels < 100]
    for ours, weights in (result.ap, np.ones(len(known))), (result.textured_ap, texture):
        balanced = weights * shares[known] / np.bincount(known, weights)[known]
        expected = average_precision_score(known == 2, heat[labels < 100], sample_weight=balanced)
        assert ours == pytest.approx(expected, abs=1e-6)
    assert len(result.recall) <= 1000 and result.recall[-1] == pytest.approx(1)


def test_intervals_of_a_nearly_perfect_score_stay_within_one():
    heat = SMOOTH + RNG.random(LABELS.shape) / 2
    heat[0][SMOOTH[0] & (RNG.random(LABELS[0].shape) < 0.002)] = -1
    blind = PROTOCOLS["blind"]
    tallies = [merged(tally_heatmap(*pair, blind)) for pair in zip(heat, LABELS, strict=True)]
    result = summarise("", list("abcd"), [Measured({"blind": t}, {}) for t in tallies], blind)
    value, low, high = interval(result.draws["ap"])
    assert 0.99 < low < value < high <= 1


def test_a_table_has_one_number_of_decimals_and_no_negative_zero():
    frame = pd.DataFrame({"ap": [0.5, 0.9951], "gain": [-1e-7, 0.25], "count": [3, 12000]})
    assert [row[1:] for row in tables.cells(frame)[1:]] == [
        ["0.5000", "0.0000", "3"],
        ["0.9951", "0.2500", "12000"],
    ]
