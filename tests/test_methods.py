"""Every method: scenes with known answers, odd photos, and options out of range."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve
from skimage import data

import saw_nb as saw
from saw_nb.core.arrays import as_image
from saw_nb.core.color import grey, to_srgb
from saw_nb.core.files import InputError
from saw_nb.core.solver import laplacian, weighted_inflow
from saw_nb.graph.clusters import pair_laplacian
from saw_nb.intrinsic.baselines.zhao import linked_shading, texture_links
from saw_nb.intrinsic.methods import METHODS
from saw_nb.intrinsic.retinex import log_brightness, retinex_problem, same_paint

NAMES = [name for name in METHODS if name != "zhou2015"]  # test_zhou.py has weights for that one
RNG = np.random.default_rng(0)
ODD = [
    np.zeros((20, 30)),
    np.ones((20, 30)),
    RNG.random((25, 20)),
    RNG.random((1, 1, 3)),
    RNG.random((40, 1, 3)),
    RNG.random((2, 3, 3)),
    RNG.random((9, 700, 3)),
    RNG.random((30, 30, 3)).round(),
]


def shading_error(method, paint, light, **options):
    """The spread of the error in log shading, as a share of that of calling everything light."""
    linear = paint * light[..., None]
    shading = grey(saw.decompose(to_srgb(linear), method, **options).shading)
    return np.std(np.log(shading / light)) / np.std(np.log(grey(paint)))


@pytest.mark.parametrize("name", NAMES)
def test_layers_are_finite_and_multiply_to_the_photo(name):
    for photo in ODD:
        layers = saw.decompose(photo, name)
        assert np.isfinite(layers.reflectance).all() and layers.shading.min() >= 0
        assert np.allclose(layers.photo(), as_image(photo), atol=1e-4)


@pytest.mark.parametrize("name", ["retinex", "color-retinex", "garces2012", "zhao2012", "bell2014"])
def test_two_paints_under_a_ramp_of_light(name):
    paint = np.float32([[0.8, 0.7, 0.2], [0.1, 0.1, 0.4]]).repeat(40, axis=0)
    light = np.linspace(0.6, 1, 60, dtype=np.float32)[:, None] * np.ones(80, np.float32)
    assert shading_error(name, paint, light) < 0.1


def test_zhao_finds_a_shadow_on_wallpaper_only_through_its_links():
    paint = np.tile(np.random.default_rng(1).uniform(0.2, 0.9, (4, 6, 3)), (15, 15, 1))
    light = np.where(np.arange(90) < 45, 1, 0.3) * np.ones((60, 1))

    def depth(**options):
        shading = saw.decompose(to_srgb(paint * light[..., None]), "zhao2012", **options).shading
        return shading[:, 55:].mean() / shading[:, :35].mean()

    assert abs(depth() - 0.3) < 0.05
    assert depth(spread=1) > 0.9


def test_zhao_solves_its_equations():
    photo = as_image(data.astronaut()[200:300, 50:200])
    links = texture_links(photo, spread=0.02)
    assert len(links.p) > 500
    brightness = log_brightness(photo).astype(float)
    weights, targets = retinex_problem(brightness, same_paint(photo, 0.03))
    springs = pair_laplacian(*links, brightness.size)
    matrix = laplacian(weights) + springs + 1e-9 * sparse.eye(brightness.size)
    exact = spsolve(
        matrix, weighted_inflow(weights, targets).ravel() + springs @ brightness.ravel()
    )
    miss = linked_shading(photo, links, 0.03).ravel() - exact
    assert miss.std() < 0.01  # about one level of the 8 bits that the original saves


def test_a_heatmap_of_the_photos_size_works_on_a_large_photo():
    photo = as_image(np.tile(data.brick()[:200], 2))
    shading = saw.decompose(photo, "retinex", smooth=np.full((200, 1024), 255, np.uint8)).shading
    assert np.ptp(shading) < 1e-3 * shading.max()


NUMBERS = [
    (name, option)
    for name, method in METHODS.items()
    for option, default in (method.options | {"side": 1}).items()
    if isinstance(default, int | float)
]


@pytest.mark.parametrize("name, option", NUMBERS)
@pytest.mark.parametrize("value", [-5, np.nan, np.inf, "3", [1]])
def test_nonsense_for_any_option_is_refused(name, option, value):
    with pytest.raises(InputError, match=option):
        saw.decompose(ODD[2], name, **{option: value})


@pytest.mark.parametrize(
    "name, options, cause",
    [
        ("garces2012", {"clusters": 0}, "clusters"),
        ("garces2012", {"clusters": 2.5}, "clusters"),
        ("bell2014", {"stride": 0}, "stride"),
        ("bell2014", {"rounds": 0}, "rounds"),
        ("shen2011", {"sweeps": 0}, "sweeps"),
        ("zhao2012", {"match": 0}, "match"),
        ("retinex", {"side": 0}, "side"),
        ("retinex", {"smooth": np.full((25, 20), 3.5)}, "heatmap"),
        ("retinex", {"smooth": np.ones((20, 25))}, "heatmap has size"),
        ("color-retinex", {"norm": "l3"}, "norm"),
        ("default", {"threshold": 0.1}, "default has no option 'threshold'"),
        ("retinex", {"treshold": 0.1}, "it has threshold"),
        ("Retinex", {}, "no method 'Retinex'"),
        (["retinex"], {}, "no method"),
    ],
)
def test_refusals(name, options, cause):
    with pytest.raises(InputError, match=cause):
        saw.decompose(ODD[2], name, **options)


@pytest.mark.parametrize(
    "name, options",
    [
        ("garces2012", {"clusters": 255}),
        ("garces2012", {"clusters": 1}),
        ("bell2014", {"stride": 1000}),
        ("bell2014", {"rounds": 1}),
        ("zhao2012", {"match": 1e-9, "spread": 0, "threshold": 0}),
        ("zhao2012", {"match": 4, "threshold": 1e200}),
        ("color-retinex", {"color": 0, "brightness": 0}),
        ("shen2011", {"side": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_the_ends_of_each_range_work(name, options):
    photo = data.astronaut()[100:140, 200:250]
    assert np.allclose(saw.decompose(photo, name, **options).photo(), as_image(photo), atol=1e-4)
