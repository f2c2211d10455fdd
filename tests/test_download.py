"""`saw download` against a server on this machine."""

import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest


def archive(seed):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        zipped.writestr("saw_splits/test_ids.npy", np.random.default_rng(seed).bytes(900_000))
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, tag = archive(self.server.version), f'"{self.server.version}"'
        if self.path != "/saw_splits.zip":
            return self.send_error(404)
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == tag else 0
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        self.wfile.write(body[start : 600_000 if len(self.server.starts) == 1 else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.version, server.starts, server.url = 0, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("changed", [False, True])
def test_a_dropped_download_resumes_unless_the_file_changed(saw, server, tmp_path, changed):
    command = "download", "splits", "-o", tmp_path, "--base-url", server.url
    status, _, errors = saw(*command)
    assert status == 1 and "resume" in errors
    assert {path.suffix for path in tmp_path.iterdir()} == {".part", ".tag"}

    server.version = int(changed)
    assert saw(*command)[0] == saw(*command)[0] == 0
    assert server.starts == [0, 0 if changed else 599_999]
    assert (tmp_path / "saw/saw_splits/test_ids.npy").read_bytes() == np.random.default_rng(
        server.version
    ).bytes(900_000)
    assert [path.name for path in tmp_path.iterdir()] == ["saw"]


def test_a_missing_part(saw, server, tmp_path):
    status, _, errors = saw("download", "labels", "-o", tmp_path, "--base-url", server.url)
    assert (
        status == 1
        and "saw_pixel_labels.zip" in errors
        and "404" in errors
        and not any(tmp_path.iterdir())
    )


class Page(Handler):
    """Answers with `server.body`, gives no length, and knows nothing of ranges."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.body)


@pytest.mark.parametrize("part", ["splits", "nyuv2"])
@pytest.mark.parametrize("body", [b"<!DOCTYPE html><p>Log in", b'{"error": 1}', b""])
def test_a_web_page_is_not_kept(saw, server, tmp_path, part, body):
    server.RequestHandlerClass = Page
    server.body = body
    status, _, errors = saw("download", part, "-o", tmp_path, "--base-url", server.url)
    assert status == 1 and "not a ." in errors and not any(tmp_path.iterdir())


def test_a_bad_download_does_not_stick(saw, server, tmp_path):
    server.RequestHandlerClass = Page
    command = "download", "splits", "-o", tmp_path, "--base-url", server.url
    (tmp_path / "saw_splits.zip").write_text("<html>")
    good = archive(0)
    for server.body in good[:5000], good[:5000] + bytes(100) + good[5100:]:
        assert saw(*command)[0] == 1 and not (tmp_path / "saw/saw_splits").exists()
    server.body = good
    assert saw(*command)[0] == 0 and (tmp_path / "saw/saw_splits/test_ids.npy").exists()
    assert (tmp_path / "saw_splits.zip.bad").read_text() == "<html>"
