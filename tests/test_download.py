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
