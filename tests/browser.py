"""JupyterLab under headless Chromium, with a real mouse and the server's default limits.

A test module gets it by `from browser import lab, needs_browser` and `pytestmark = needs_browser`.
Set SAW_SCREENSHOTS to a folder to keep the pictures that `Lab.screenshot` takes.
"""

import base64
import io
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import nbformat
import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
needs_browser = [
    pytest.mark.skipif(not CHROMIUM, reason="the browser tests need chromium on the PATH"),
    pytest.mark.xdist_group("browser"),
]
SAID = "span.mathjax_ignore"  # the status line of an explorer that is not working
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
PATIENCE = 240_000  # milliseconds
WINDOW = {"width": 1440, "height": 900}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


class Lab:
    """One notebook, whose only cell shows one explorer at a time. `folder` is its current folder."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.complaints = []
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda message: self.complaints.append(message.text))

    def _run(self, code):
        self.page.evaluate(
            """async code => {
                const cell = jupyterapp.shell.currentWidget.content.model.cells.get(0);
                cell.sharedModel.setSource(code);
                await jupyterapp.commands.execute("notebook:run-all-cells");
            }""",
            code,
        )

    def open(self, call, name):
        """Run `saw.CALL`, and wait for the explorer whose class is saw-NAME.

        anywidget gives a widget two seconds to load, which a very busy machine can miss. Then, and
        only then, the cell is run again.
        """
        self.name = name
        self.root = self.page.locator(f".saw-{name}")
        self.status = self.root.locator(".saw-status")
        traceback = self.page.locator("[data-mime-type*=stderr]", has_text="Traceback")
        for _ in range(3):
            self.complaints.clear()
            self._run(f"import saw_nb as saw\nsaw.{call}")
            expect(self.root.or_(traceback)).to_be_visible()
            assert self.root.count(), traceback.inner_text()
            self.page.wait_for_timeout(2200)
            if not any("Failed to initialize model" in text for text in self.complaints):
                break
        expect(self.status.locator(SAID)).to_be_attached()
        expect(self.picture(0), str(self.complaints)).to_have_attribute("src", re.compile("blob"))

    def picture(self, number):
        return self.root.locator(".saw-canvas img").nth(number)

    def pixels(self, number):
        """The picture that the browser holds, as uint8."""
        encoded = self.picture(number).evaluate(
            """async img => {
                const reader = new FileReader();
                reader.readAsDataURL(await (await fetch(img.src)).blob());
                await new Promise(done => reader.onload = done);
                return reader.result.split(",")[1];
            }"""
        )
        return np.array(PIL.Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB"))

    def settle(self):
        """Give the kernel a turn, and the page time to show what it has been sent."""
        self.page.evaluate(f"async () => {{ await {KERNEL}.requestExecute({{code: ''}}).done; }}")
        self.page.wait_for_timeout(100)

    def answered(self, action):
        """Do something, and wait for a new status line."""
        self.status.locator(SAID).evaluate("line => line.classList.add('old')")
        action()
        expect(self.status.locator(f"{SAID}:not(.old)")).to_be_attached()
        self.settle()

    def changing(self, number, action):
        """Do something, and wait for a new picture too."""
        before = self.picture(number).get_attribute("src")
        self.answered(action)
        expect(self.picture(number), self.said()).not_to_have_attribute("src", before)

    def drag(self, element, points):
        """Drag through points that are fractions of an element's box."""
        element.scroll_into_view_if_needed()
        box = element.bounding_box()
        for number, (x, y) in enumerate(points):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
            if number == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    def draw(self, *points, changes=0):
        """Draw on the first picture, and wait for the picture numbered `changes` to change."""
        self.changing(changes, lambda: self.drag(self.root.locator(".saw-frame").first, points))

    def slide(self, label, pixels, changes=0):
        handle = self.root.locator(".widget-slider", has_text=label).first.locator(".noUi-handle")
        end = 0.5 + pixels / handle.bounding_box()["width"]
        self.changing(changes, lambda: self.drag(handle, [(0.5, 0.5), (end, 0.5)]))

    def button(self, text):
        return self.root.get_by_role("button", name=text, exact=True).first

    def press(self, text):
        if "saw-once" in (self.button(text).get_attribute("class") or ""):
            self.page.wait_for_timeout(450)  # or it would be the second half of a double click
        self.button(text).click()

    def choose(self, label, option):
        menu = self.root.locator(".widget-dropdown", has_text=label).first.locator("select")
        self.answered(lambda: menu.select_option(option))

    def type(self, placeholder, text):
        self.root.get_by_placeholder(placeholder).fill(text)
        self.page.keyboard.press("Enter")

    def upload(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.press("Upload")
        self.answered(lambda: chooser.value.set_files(paths))
        expect(self.status).not_to_contain_text(re.compile("Uploading|working"))
        self.settle()

    def said(self):
        return self.status.locator(SAID).inner_text()

    def number(self, pattern):
        """The number at the # of a pattern, in the status line."""
        found = re.search(pattern.replace("#", r"([\d,.]*\d)"), self.said())
        assert found, self.said()
        return float(found[1].replace(",", ""))

    def save(self, name=None):
        if name:
            self.type("save as", name)
            self.settle()
        self.answered(lambda: self.press("Save"))
        assert "Saved" in self.said(), self.said()

    def screenshot(self, name=None):
        if folder := os.environ.get("SAW_SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{name or self.name}.png")


def _start_server(folder):
    """JupyterLab on a free loopback port, with settings of its own. Returns the process and port."""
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
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += [f"--{key}={value}" for key, value in options.items()]
    settings = {"JUPYTER_CONFIG_DIR": str(folder / ".config")}
    no_news = folder / ".config/lab/user-settings/@jupyterlab/apputils-extension"
    no_news.mkdir(parents=True)
    (no_news / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    server = subprocess.Popen(command, cwd=folder, env=os.environ | settings)
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.2)
    return server, port


def running_lab(folder):
    """Yield a `Lab` in `folder`, and shut it down afterwards."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("")], metadata=kernel)
    nbformat.write(notebook, folder / "one.ipynb")
    server, port = _start_server(folder)
    try:
        with sync_playwright() as playwright:
            expect.set_options(timeout=PATIENCE)
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
            page = browser.new_page(viewport=WINDOW)
            page.set_default_timeout(PATIENCE)
            page.goto(f"http://127.0.0.1:{port}/lab/tree/one.ipynb?token=test")
            page.wait_for_function(f"{KERNEL}?.status === 'idle'", polling=200)
            yield Lab(page, folder)
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    yield from running_lab(tmp_path_factory.mktemp("lab"))
