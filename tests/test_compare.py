"""`saw.compare`, and `saw score` on top of it."""

import importlib
import json
import sys
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pytest

import saw_nb
from saw_nb.app.compare import Folder, Heatmap, compare
from saw_nb.app.identity import function_key
from saw_nb.core.color import grey, to_linear, to_srgb
from saw_nb.core.files import InputError
from saw_nb.core.images import write_image

SAMPLE = saw_nb.open_dataset()
IDS = SAMPLE.ids()[:2]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def root_of(image):
    return np.sqrt(grey(to_linear(image)) + 1e-3)


def as_layers(image):
    return saw_nb.Layers.from_shading(to_linear(image), root_of(image))


def spoiling(image):
    shading = root_of(image)
    image[:] = 0
    return shading


def test_every_kind_of_row_agrees_with_saw_score(tmp_path):
    photos = [SAMPLE.photo(photo) for photo in IDS]
    for photo, image in zip(IDS, photos, strict=True):
        np.save(tmp_path / f"{photo}-s.npy", np.log(root_of(image)))
    rows = [root_of, as_layers, spoiling, Folder(tmp_path, "log"), Heatmap(partial(root_of))]
    table = compare(rows, photos=IDS, protocol=["blind", "saw2017"])
    given = list(map(root_of, photos)), list(map(SAMPLE.labels, IDS)), photos
    for protocol in "blind", "saw2017":
        expected = [saw_nb.score(*given, protocol=protocol).textured_ap] * 4
        expected += [saw_nb.score(*given, protocol=protocol, heatmaps=True).textured_ap]
        assert list(table.under(protocol).frame.textured_ap) == pytest.approx(expected, abs=1e-3)
    assert np.ptp(table.frame.lmse[:4]) < 1e-4 and np.isnan(table.frame.lmse.iloc[4])
    assert "2 of 16" in repr(table) and "2 of 16" in table.latex()


def test_a_function_is_never_given_stale_results(tmp_path):
    weights = tmp_path / "weights.txt"
    shapes = [SAMPLE.photo(photo).mean() for photo in IDS]

    def lmse(source):
        namespace = {"np": np, "root_of": root_of, "weights": weights, "first": shapes[0]}
        exec(source, namespace)
        return compare(namespace["mine"], photos=IDS).results["mine"].photos.lmse.to_numpy()

    code = """
def power(image): return float(weights.read_text()) if image.mean() == first else {}
def mine(image): return root_of(image) ** power(image)
"""
    weights.write_text("1")
    before = lmse(code.format(1))
    assert list(lmse(code.format(1)) == before) == [True, True]
    assert list(lmse(code.format(2)) == before) == [True, False]  # hidden from the spot check
    weights.write_text("2")
    assert list(lmse(code.format(1)) == before) == [False, True]  # hidden from the fingerprint


def test_an_interrupted_comparison_resumes(tmp_path):
    log, stop = tmp_path / "log", tmp_path / "stop"

    def logged(image):
        with log.open("a") as file:
            file.write("x")
        if stop.exists() and log.stat().st_size > 3:
            raise RuntimeError("out of memory")
        return root_of(image)

    stop.touch()
    with pytest.raises(RuntimeError):
        compare(logged, photos=4, jobs=1)
    stop.unlink()
    log.unlink()
    resumed = compare(logged, photos=4, jobs=1).scores
    assert log.read_text() == "xx"  # the spot check, and the photo that was left
    next(tmp_path.glob("cache/**/*.npz")).write_bytes(b"damaged")
    assert np.array_equal(compare(logged, photos=4).scores, resumed)
    assert np.array_equal(compare(root_of, photos=4).scores, resumed)


@pytest.mark.parametrize(
    "source",
    [
        "K = {}\ndef f(x): return [K for _ in x]",
        "def f(x, k={}): return k",
        "f = (lambda k: lambda x: k)({})",
        "def g(x, k): return k\nf = partial(g, k={})",
        "W = np.full(10**4, {})\ndef f(x): return np.mean(W)",
        "@lru_cache\ndef g(): return {} or g()\ndef f(x): return g()",
        "class M:\n    @staticmethod\n    def k(): return {}\n    def __call__(s, x): return s.k()\nf = M()",
        "class M:\n    @property\n    def k(s): return {}\n    def run(s, x): return s.k\nf = M().run",
        "class M:\n    def run(s, x): return s.k\nm = M()\nm.k = {}\nf = m.run",
    ],
)
def test_the_key_follows_all_that_a_function_reaches(source):
    def key(value):
        namespace = {"__name__": "__main__", "np": np, "partial": partial, "lru_cache": lru_cache}
        exec(source.format(value), namespace)
        return function_key(namespace["f"])

    assert "" != key(1) == key(1) != key(2)


def test_the_key_follows_a_reloaded_module(tmp_path, monkeypatch):
    def mine(image):
        import my_helpers

        return my_helpers.power()

    monkeypatch.syspath_prepend(tmp_path)
    keys = set()
    for value in 1, 22:
        (tmp_path / "my_helpers.py").write_text(f"def power(): return {value}")
        importlib.invalidate_caches()
        keys.add(function_key(mine))
        del sys.modules["my_helpers"]
    assert len(keys - {""}) == 2


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ({}, {}, "nothing to score"),
        (["retinx"], {}, "not one of default"),
        ({"a": 3}, {}, "not int"),
        ({"a": lambda image: None}, {}, "row 'a', photo 2"),
        ({"a": lambda image: np.log(root_of(image))}, {}, "negative"),
        ({"a": lambda image: image.transpose(2, 0, 1)}, {}, "channels first"),
        ({"a": lambda image: (image, image)}, {}, "saw.Layers"),
        (["retinex", "retinex"], {}, "two rows"),
        (root_of, {"photos": 0}, "at least 1"),
        (root_of, {"photos": IDS * 2}, "each id once"),
        (root_of, {"seed": -1}, "seed"),
        (root_of, {"jobs": 0}, "jobs"),
        (root_of, {"split": "dev"}, "split"),
    ],
)
def test_bad_rows_and_options(rows, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(rows, **{"photos": 1} | options)


def test_the_command_and_the_function_write_the_same(saw, tmp_path):
    command = "score", "--method", "constant-r", "--photos", ",".join(IDS), "-o", tmp_path / "a"
    assert "photos: 2 of 16" in saw(*command)[1]
    table = compare(["constant-r"], photos=IDS)
    table.save(tmp_path / "b")
    assert (tmp_path / "a/scores.csv").read_text() == (tmp_path / "b/scores.csv").read_text()
    assert list(pd.read_csv(tmp_path / "a/scores.csv", index_col=0)) == list(table.frame)


def test_a_report_replaces_only_its_own_files(saw, tmp_path):
    command = "score", "--method", "white-noise", "--photos", 1, "-o", (out := tmp_path / "out")
    assert saw(*command, "--method", "constant-shading")[0] == 0
    (out / "worst/notes.txt").write_text("mine")
    assert saw(*command)[0] == 0
    assert not list(out.glob("differences*")) and len(list(out.glob("worst/*"))) == 2
    (out / "scores.md").write_text("mine")
    status, _, errors = saw(*command)
    assert status == 1 and "--force" in errors and (out / "scores.md").read_text() == "mine"
    assert saw(*command, "--force")[0] == 0 and "white" in (out / "scores.md").read_text()


def test_names_stay_text_in_the_notebook():
    page = compare({"<script>$x^$": "white-noise"}, photos=1)._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;" in page and page.count("<img") == 2


def test_relit_scenes(saw, tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "truth").mkdir()
    for scene in "abc":
        paint = rng.uniform(0.1, 0.9, (8, 10, 3)).repeat(12, axis=0).repeat(12, axis=1)
        for number, edge in enumerate([30, 60, 90]):
            light = np.where(np.arange(120)[:, None] < edge, (0.2, 0.3, 0.5), 1)
            write_image(tmp_path / f"relit/{scene}/{number}.png", to_srgb(paint * light))
            np.save(tmp_path / f"truth/{scene}-{number}-s.npy", light + 0 * paint)
    command = "score", tmp_path / "truth", "--data", tmp_path / "relit", "--json"
    printed = json.loads(saw(*command, "-o", tmp_path / "report")[1])
    truth, flat_paint, flat_light = printed["methods"]
    assert max(truth[key] for key in ("light_left", "colour_left", "paint_lost")) < 0.05
    assert flat_paint["paint_lost"] > 0.7 and flat_light["light_left"] > 0.9
    low, high = flat_paint["intervals"]["light_left"]
    assert low < flat_paint["light_left"] < high and printed["photos"] == "3 of 3 scenes"


def test_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        1, processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp"
    ) as cluster:
        there = compare(
            {"a": lambda image: root_of(image)}, photos=2, scheduler=cluster.scheduler_address
        )
    assert np.array_equal(there.scores, compare(root_of, photos=2).scores)
