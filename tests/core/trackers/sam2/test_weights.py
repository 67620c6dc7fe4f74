import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

import tracklens
from tracklens.errors import InputError, ModelUnavailableError
from tracklens.progress import Cancelled, silent
from tracklens.trackers.sam2.weights import FILES, FOLDER_VARIABLE, REVISION, download_model, local_model

CONTENTS = {"config.json": b"{}", "model.safetensors": bytes(3_000_000)}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path.rpartition("/")[2], b"")
        self.send_response(200 if body else self.server.refusal)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(body[:1_000_000])
        if len(body) > 1_000_000:
            self.server.flowing.wait()
        if self.server.drops and len(body) > 1_000_000:
            self.server.drops -= 1
        else:
            with suppress(ConnectionError):
                self.wfile.write(body[1_000_000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for Hugging Face, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.files = [], dict(CONTENTS)
        server.flowing, server.drops = threading.Event(), 0
        server.refusal = 404
        server.flowing.set()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.flowing.set()
        server.shutdown()
        thread.join()


def test_a_download_shows_its_size_and_is_made_once(hub):
    reports = []
    assert local_model("") is None
    folder = download_model(lambda *report: reports.append(report))
    assert {name: (folder / name).read_bytes() for name in FILES} == CONTENTS
    assert reports[-1] == ("Downloading SAM 2 (3 MB)", 3, 3)
    assert all(f"/{REVISION}/" in path for path in hub.requests)
    hub.requests.clear()
    assert local_model("") == folder
    assert not hub.requests


def test_a_stalled_download_can_be_cancelled_and_made_again(hub):
    def cancel(what, done, total):
        if done:
            raise Cancelled

    hub.flowing.clear()
    with pytest.raises(Cancelled):
        download_model(cancel)
    assert local_model("") is None
    hub.flowing.set()
    assert download_model(silent) == local_model("")
    assert not list(Path(constants.HF_HUB_CACHE).rglob("*.incomplete"))


def test_a_dropped_connection_is_taken_up_again(hub):
    hub.drops = 1
    assert (download_model(silent) / FILES[1]).read_bytes() == CONTENTS[FILES[1]]
    assert hub.drops == 0


def test_a_hub_that_is_down_is_asked_once(hub):
    hub.files.clear()
    hub.refusal = 503
    with pytest.raises(ModelUnavailableError, match="503"):
        download_model(silent)
    assert len(hub.requests) == 1


def test_offline_mode_is_obeyed_and_named(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailableError, match="HF_HUB_OFFLINE"):
        download_model(silent)
    assert not hub.requests


def test_a_failed_download_says_why_and_offers_another_tracker(hub):
    hub.files.clear()
    with pytest.raises(ModelUnavailableError, match=r"(?s)download failed.*404.*siamfc-redetect"):
        tracklens.create_tracker("sam2")


def test_a_chosen_folder_is_never_replaced_by_a_download(hub, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(ModelUnavailableError, match=r"no model\.safetensors in"):
        tracklens.create_tracker("sam2", model_folder=str(tmp_path))
    assert not hub.requests


def test_a_folder_can_be_chosen_once_for_all(tmp_path, monkeypatch):
    for name in FILES:
        (tmp_path / name).touch()
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert local_model("") == tmp_path


def test_damaged_files_are_named(tmp_path):
    for name, content in CONTENTS.items():
        (tmp_path / name).write_bytes(content[:100])
    with pytest.raises(ModelUnavailableError, match=r"(?s)cannot be read.*siamfc-redetect") as failure:
        tracklens.create_tracker("sam2", model_folder=str(tmp_path))
    assert str(tmp_path) in str(failure.value)


def test_a_crop_side_that_the_network_cannot_take_is_refused():
    with pytest.raises(InputError, match="multiple of 32"):
        tracklens.create_tracker("sam2", crop_side=250)
