"""Every explorer in JupyterLab, under headless Chromium, with a real mouse.

Set SAW_SCREENSHOTS to a folder to keep a picture of each.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import time

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import saw_nb
from saw_nb.core.images import read_pixels
from saw_nb.crowd.campaign import Campaign
from saw_nb.crowd.questions import TASKS, tutorial
from saw_nb.explore.annotate import _mirrored

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="the browser tests need chromium on the PATH"),
    pytest.mark.xdist_group("browser"),
]
SAID = "span.mathjax_ignore"  # the status line of an explorer that is not working
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


class Lab:
    """One notebook, whose only cell shows one explorer at a time."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, call, name):
        self.page.evaluate(
            """code => {
                jupyterapp.shell.currentWidget.content.model.cells.get(0).sharedModel.setSource(code);
                jupyterapp.commands.execute("notebook:run-all-cells");
            }""",
            f"import saw_nb as saw\nsaw.{call}",
        )
        self.name, self.root = name, self.page.locator(f".saw-{name}")
        self.status = self.root.locator(".saw-status")
        expect(self.root.locator(".saw-canvas img").first).to_have_attribute(
            "src", re.compile("blob")
        )
        expect(self.status.locator(SAID)).to_be_attached()

    def picture(self, number):
        return self.root.locator(".saw-canvas img").nth(number)

    def answered(self, action):
        """Do something, and wait for a new status line."""
        self.status.locator(SAID).evaluate("line => line.classList.add('old')")
        action()
        expect(self.status.locator(f"{SAID}:not(.old)")).to_be_attached()

    def changing(self, number, action):
        """Do something, and wait for a new picture too, which may come before or after."""
        before = self.picture(number).get_attribute("src")
        self.answered(action)
        expect(self.picture(number)).not_to_have_attribute("src", before)

    def _drag(self, element, points):
        element.scroll_into_view_if_needed()
        box = element.bounding_box()
        for number, (x, y) in enumerate(points):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
            if number == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    def draw(self, *points, changes=0):
        self.changing(changes, lambda: self._drag(self.picture(0), points))

    def slide(self, label, pixels, changes=0):
        handle = self.root.locator(".widget-slider", has_text=label).first.locator(".noUi-handle")
        self.changing(
            changes,
            lambda: self._drag(
                handle, [(0.5, 0.5), (0.5 + pixels / handle.bounding_box()["width"], 0.5)]
            ),
        )

    def press(self, text):
        self.root.get_by_role("button", name=text, exact=True).click()

    def type(self, placeholder, text):
        self.root.get_by_placeholder(placeholder).fill(text)
        self.page.keyboard.press("Enter")

    def number(self, pattern):
        said = self.status.locator(SAID).inner_text()
        found = re.search(pattern.replace("#", r"([\d,.]*\d)"), said)
        assert found, said
        return float(found[1].replace(",", ""))

    def save(self):
        self.answered(lambda: self.press("Save"))
        expect(self.status).to_contain_text("Saved")

    def screenshot(self):
        if folder := os.environ.get("SAW_SCREENSHOTS"):
            self.root.screenshot(path=f"{folder}/{self.name}.jpg", quality=85)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("")], metadata=kernel),
        folder / "one.ipynb",
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "ip": "127.0.0.1",
        "port": port,
        "IdentityProvider.token": "test",
        "LabApp.expose_app_in_browser": True,
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
        "log-level": "ERROR",
    }
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        *(f"--{key}={value}" for key, value in options.items()),
    ]
    server = subprocess.Popen(
        command, cwd=folder, env=os.environ | {"JUPYTER_CONFIG_DIR": str(folder / "config")}
    )
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        with sync_playwright() as playwright:
            expect.set_options(timeout=120_000)
            page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page(
                viewport={"width": 1420, "height": 1100}
            )
            page.goto(f"http://127.0.0.1:{port}/lab/tree/one.ipynb?token=test", timeout=120_000)
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
                timeout=120_000,
            )
            yield Lab(page, folder)
    finally:
        server.terminate()
        server.wait(30)


def test_browser_labels(lab):
    lab.open("LabelExplorer()", "labels")
    edges, smooth = lab.number("# shape"), lab.number("# smooth")
    lab.slide("normals", 60)
    lab.slide("erosion", 30)
    assert lab.number("# shape") < edges and lab.number("# smooth") < smooth
    lab.changing(0, lambda: lab.root.locator("select").select_option("200035"))
    lab.screenshot()
    smooth = lab.number("# smooth")
    lab.save()
    assert (np.load(lab.folder / "labels.npy") == 2).sum() == smooth
    lab.type("path of a photo", "<b>absent.jpg")
    expect(lab.status).to_contain_text("<b>absent.jpg: no such file")


def test_browser_heatmap(lab):
    lab.open("HeatmapExplorer(photos=4)", "heatmap")
    recall = lab.number("recall #")
    lab.slide("threshold", 60, changes=1)
    assert lab.number("recall #") < recall
    lab.screenshot()


def test_browser_decomposition(lab):
    lab.open("DecompositionExplorer()", "layers")
    lab.slide("Retinex threshold", 20, changes=1)
    lab.screenshot()
    lab.save()
    lab.draw((0.1, 0.6), (0.9, 0.6), changes=2)
    lab.save()
    before, after = (
        np.log(saw_nb.read_layers(lab.folder / stem).shading[172, 50:330].mean(axis=1))
        for stem in ("layers", "layers-2")
    )
    assert np.abs(np.diff(after)).mean() < np.abs(np.diff(before)).mean() / 2


def test_browser_affinity(lab):
    lab.open("AffinityExplorer()", "modes")
    value = float(lab.status.inner_text().split()[-1][:-1])
    lab.slide("colour scale", 40, changes=1)
    assert float(lab.status.inner_text().split()[-1][:-1]) > value
    lab.screenshot()


def test_browser_cutout(lab):
    lab.open("CutoutExplorer()", "cutout")
    lab.draw((0.11, 0.02), (0.82, 0.99))
    boxed = lab.number("# pixels")
    lab.screenshot()
    lab.press("background")
    lab.draw((0.4, 0.3), (0.6, 0.35))
    assert 0 < lab.number("# pixels") < boxed

    disc = np.hypot(*(np.indices((600, 800)) - np.array([300, 400])[:, None, None])) < 200
    saw_nb.write_image(lab.folder / "disc.png", disc * 0.6 + 0.2)
    with lab.page.expect_file_chooser() as chooser:
        lab.root.get_by_role("button", name="Upload").click()
    lab.changing(0, lambda: chooser.value.set_files(lab.folder / "disc.png"))
    for tool, clicks in {
        "wand": [(0.5, 0.5)],
        "scissors": [(0.25, 0.5), (0.5, 0.167), (0.75, 0.5), (0.5, 0.833)],
    }.items():
        lab.press(tool)
        for click in clicks:
            lab.draw(click)
        lab.root.get_by_placeholder("save as").fill(tool)
        lab.save()
        assert ((read_pixels(lab.folder / f"{tool}.png")[..., 3] > 0) == disc).mean() > 0.99


def test_browser_recolor(lab):
    lab.open("RecolorExplorer()", "recolored")
    lab.draw((0.3, 0.5), changes=1)
    selected = lab.number("# pixels")
    lab.slide("wand", -10, changes=1)
    assert lab.number("# pixels") < selected
    lab.screenshot()
    lab.slide("soften shadows", 30, changes=1)
    lab.save()
    red, green, blue = saw_nb.read_image(lab.folder / "recolored.png")[144, 115]
    assert blue > 1.3 * red < green


def test_browser_annotation_to_a_training_step(lab, saw, tmp_path):
    floor = (
        np.where(np.arange(400) < 200, 0.3, 0.7) * np.ones((300, 1))
        + np.indices((300, 400))[0] // 20 % 2 * 0.05
    )
    saw_nb.write_image(lab.folder / "floor.png", floor)
    lab.open("Annotator('group', photos=['floor.png'])", "annotate")
    lab.changing(0, lambda: lab.type("your name", "tester"))
    prompt = lab.root.locator(".saw-prompt")
    lab.press("no" if tutorial()[0].truth else "yes")
    expect(lab.status).to_contain_text("try again")
    campaign, drawings = (
        Campaign(lab.folder / "group"),
        {
            "region": [(0.1, 0.1), (0.4, 0.1), (0.4, 0.6), (0.1, 0.6)],
            "pair": [(0.44, 0.7), (0.57, 0.7)],
        },
    )
    fair = {
        "flat": True,
        "glossy": False,
        "varying": False,
        "opaque": True,
        "shiny": False,
        "darker": "1",
        "shadow": True,
    }
    while question := campaign.next_question("tester")[0]:
        expect(prompt).to_contain_text(TASKS[question.task].text)
        count = len(campaign.answers.all())
        if question.task in drawings:
            lab._drag(lab.picture(0), drawings.pop(question.task))
        elif question.task in fair:
            value = fair[question.task] if question.truth is None else question.truth
            if question.task == "varying" and question.truth:
                lab.screenshot()
            lab.press(
                {True: "yes", False: "no"}.get(value)
                or (str(3 - int(value)) if _mirrored(question) else value)
            )
        else:
            lab.press("no more in this photo")
        deadline = time.monotonic() + 60
        while len(campaign.answers.all()) == count:
            assert time.monotonic() < deadline, lab.status.inner_text()
            lab.page.wait_for_timeout(20)
        lab.page.wait_for_function(
            "jupyterapp.shell.currentWidget.sessionContext.session.kernel.status === 'idle'"
        )
        expect(lab.status).not_to_contain_text("working")
    lab.save()

    assert saw("labels", lab.folder / "group", "-o", tmp_path / "labels")[0] == 0
    labels = np.load(next((tmp_path / "labels").iterdir()))
    assert (labels[40:170, 50:150] == 2).all() and np.allclose(
        np.argwhere(labels == 1), [[210, 200]], atol=2
    )
    assert (
        saw("train", "--data", lab.folder / "group", "-o", tmp_path / "model", "--steps", 1)[0] == 0
    )
    assert (
        saw(
            "predict",
            lab.folder / "group/saw_images_512",
            "-o",
            tmp_path / "out",
            "--model",
            tmp_path / "model",
        )[0]
        == 0
    )
    assert (
        saw("score", tmp_path / "out", "--data", lab.folder / "group", "--split", "train")[0] == 0
    )
