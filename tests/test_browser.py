"""Every explorer in JupyterLab, as a user meets it."""

import numpy as np
from browser import WINDOW, lab, needs_browser  # noqa: F401
from playwright.sync_api import expect

import saw_nb

# ruff: noqa: F811

pytestmark = needs_browser


def assert_in_view(lab):
    """The status and every picture lie in the window, above JupyterLab's status bar."""
    size = lab.page.viewport_size
    for element in [lab.status, *lab.root.locator(".saw-frame").all()]:
        box = element.bounding_box()
        assert box["x"] + box["width"] <= size["width"]
        assert 0 < box["y"] < box["y"] + box["height"] < size["height"] - 24
    assert all(lab.root.locator(".saw-caption").all_inner_texts())
    assert lab.root.locator(".saw-help").inner_text().strip()


def test_browser_labels(lab):
    lab.open("LabelExplorer()", "labels")
    assert "stored labels" in lab.said()
    edges = lab.number("# shape")
    smooth = lab.number("# smooth")
    lab.slide("normals", 40)
    lab.slide("erosion", 30)
    assert lab.number("# shape") < edges and lab.number("# smooth") < smooth
    lab.page.keyboard.press("Control+z")
    lab.settle()
    assert lab.number("# smooth") == smooth

    lab.choose("split", "test")
    lab.changing(0, lambda: lab.press("Next"))
    assert_in_view(lab)
    lab.screenshot()
    smooth = lab.number("# smooth")
    lab.type("path of a photo", "<b>absent.jpg")
    expect(lab.status).to_contain_text("<b>absent.jpg: no such file")
    lab.save()
    assert (np.load(lab.folder / "labels.npy") == 2).sum() == smooth


def test_browser_heatmap(lab):
    lab.open("HeatmapExplorer(photos=2)", "heatmap")
    assert "only 2 of the" in lab.said()
    recall = lab.number("recall #")
    lab.slide("threshold", 40, changes=1)
    assert lab.number("recall #") < recall
    assert_in_view(lab)
    lab.screenshot()


def test_browser_decomposition(lab):
    lab.open("DecompositionExplorer()", "layers")
    lab.slide("Retinex threshold", 20, changes=1)
    lab.save()
    lab.draw((0.1, 0.6), (0.9, 0.6), changes=4)
    assert_in_view(lab)
    lab.screenshot()
    lab.save()
    before, after = (
        np.log(saw_nb.read_layers(lab.folder / stem).shading[172, 50:330].mean(axis=1))
        for stem in ("layers", "layers-2")
    )
    assert np.abs(np.diff(after)).mean() < np.abs(np.diff(before)).mean() / 2

    lab.choose("upper row", "constant-r")
    assert "constant-r ignores hints" in lab.said()


def test_browser_narrow_and_dark(lab):
    lab.open("DecompositionExplorer()", "layers")
    lab.page.set_viewport_size({"width": 720, "height": 900})
    theme = "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
    try:
        lab.page.evaluate(theme, "JupyterLab Dark")
        expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
        lab.screenshot("narrow-and-dark")
        spills = "e => [e, ...e.querySelectorAll('.widget-box')].some(b => b.scrollWidth > b.clientWidth + 1)"
        assert not lab.root.evaluate(spills)
        for part in ".saw-status span", ".saw-caption", ".saw-help span":
            color = lab.root.locator(part).first.evaluate("e => getComputedStyle(e).color")
            assert color.startswith(("rgb(255, 255, 255", "rgba(255, 255, 255"))
    finally:
        lab.page.set_viewport_size(WINDOW)
        lab.page.evaluate(theme, "JupyterLab Light")
        expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "true")
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


def test_browser_upload_of_20_megabytes_and_zoom(lab):
    noise = np.random.default_rng(0).integers(0, 256, (2400, 2900, 3), np.uint8)
    saw_nb.write_image(lab.folder / "large.png", noise)
    assert (lab.folder / "large.png").stat().st_size > 20e6
    (lab.folder / "notes.png").write_text("not a picture")

    lab.open("AffinityExplorer()", "modes")
    lab.upload(lab.folder / "notes.png")
    assert lab.said().startswith("notes.png: ")
    lab.upload(lab.folder / "large.png")
    expect(lab.root.locator(".saw-caption").first).to_have_text("large.png")
    for _ in range(3):
        lab.press("Zoom in")
    expect(lab.picture(0)).to_have_js_property("naturalWidth", 2900)
    assert np.corrcoef(lab.pixels(0).ravel(), noise.ravel())[0, 1] > 0.9

    lab.changing(0, lambda: lab.press("Undo"))
    expect(lab.root.locator(".saw-caption").first).to_have_text("200011.jpg")
    lab.slide("colour scale", 40, changes=1)
    assert_in_view(lab)
    lab.screenshot()
