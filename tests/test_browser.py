"""Every explorer in JupyterLab, as a user meets it."""

import numpy as np
from browser import WINDOW, lab, needs_browser  # noqa: F401
from playwright.sync_api import expect

import saw_nb
from saw_nb.core.arrays import as_bytes
from saw_nb.core.filters import resize
from saw_nb.core.images import read_photo
from saw_nb.explore.files import on_checks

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


def assert_saved_is_shown(lab, name):
    """The file, seen as the right-hand picture shows it, differs from that by JPEG's noise alone."""
    lab.save(name)
    saved = as_bytes(on_checks(read_photo(lab.folder / name)))
    shown = lab.pixels(1)
    difference = np.abs(resize(saved, shown.shape) - shown.astype(int))
    assert difference.mean() < 2 and (difference > 30).mean() < 0.001


def test_browser_labels(lab):
    lab.open("LabelExplorer()", "labels")
    assert "stored labels" in lab.said()
    edges = lab.number("# shape")
    smooth = lab.number("# smooth")
    lab.slide("normals", 40)
    lab.slide("erosion", 30)
    assert lab.number("# shape") < edges and lab.number("# smooth") < smooth
    lab.answered(lambda: lab.page.keyboard.press("Control+z"))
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


def test_browser_cutout_forgives_slips(lab):
    lab.open("CutoutExplorer()", "cutout")
    lab.draw((0.11, 0.02), (0.82, 0.99))
    boxed = lab.number("#%")
    lab.press("brush")
    lab.press("subtract")
    lab.draw((0.4, 0.3), (0.6, 0.35))
    corrected = lab.number("#%")
    assert 0 < corrected < boxed
    assert_in_view(lab)
    lab.screenshot()

    lab.press("box")
    lab.answered(lambda: lab.drag(lab.picture(0), [(0.5, 0.5)]))
    assert "drag a box" in lab.said()
    for step, expected in [
        (lambda: lab.page.keyboard.press("Control+z"), boxed),
        (lambda: lab.page.keyboard.press("Control+Shift+z"), corrected),
        (lambda: lab.press("Clear"), 0),
        (lambda: lab.press("Undo"), corrected),
    ]:
        lab.changing(0, step)
        assert lab.number("#%") == expected
    assert_saved_is_shown(lab, "cup.png")


def test_browser_wand_scissors_and_a_zoomed_stroke(lab):
    disc = np.hypot(*(np.indices((300, 400)) - np.array([150, 200])[:, None, None])) < 100
    saw_nb.write_image(lab.folder / "disc.png", disc * 0.6 + 0.2)
    lab.open("CutoutExplorer('disc.png')", "cutout")
    rim = [(0.25, 0.5), (0.5, 0.167), (0.75, 0.5), (0.5, 0.833)]
    for tool, clicks in {"scissors": rim, "wand": [(0.5, 0.5)]}.items():
        lab.answered(lambda: lab.press("Clear"))
        lab.press(tool)
        for click in clicks:
            lab.draw(click)
        lab.save(tool)
        assert ((read_photo(lab.folder / f"{tool}.png").alpha > 0.5) == disc).mean() > 0.99

    lab.press("Zoom in")
    lab.press("brush")
    lab.press("subtract")
    lab.draw((0.75, 0.5))  # at twice the size, this is 5/8 of the way across
    lab.save("holed")
    hole = np.argwhere(disc & (read_photo(lab.folder / "holed.png").alpha < 0.5))
    assert np.allclose(hole.mean(axis=0), (150, 250), atol=2) and len(hole) < 30


def test_browser_recolor(lab):
    lab.open("RecolorExplorer()", "recolored")
    lab.draw((0.15, 0.35), changes=1)
    lab.changing(0, lambda: lab.press("Keep, and start another"))
    lab.draw((0.15, 0.93), changes=1)
    lab.changing(1, lambda: lab.type("a name or #rrggbb", "purple"))
    lab.answered(lambda: lab.type("a name or #rrggbb", "tael"))
    assert "'tael' is not a colour" in lab.said()
    lab.slide("soften shadows", 20, changes=1)
    assert_in_view(lab)
    lab.screenshot()

    assert_saved_is_shown(lab, "room.jpg")
    assert (lab.folder / "room.jpg").read_bytes().startswith(b"\xff\xd8")
    room = saw_nb.read_image(lab.folder / "room.jpg")
    assert room[100, 58].argmin() == 0 and room[268, 58].argmin() == 1  # teal wall, purple floor
