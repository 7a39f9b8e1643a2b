import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from scripts.assets import fetch
from spacy_pu import InputError

CONTENT = b"the real file"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/absent":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(
            {"/good": CONTENT, "/cut": CONTENT[:4], "/other": CONTENT.upper()}[self.path]
        )


@pytest.fixture
def assets(write, monkeypatch):
    monkeypatch.delenv("SPACY_PU_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    rows = [
        f"set/{name}\t{hashlib.sha256(CONTENT).hexdigest()}\t"
        f"http://127.0.0.1:{server.server_port}/{name}"
        for name in ("good", "absent", "cut", "other")
    ]
    yield write("assets/sources.tsv", "\n".join(["path\tsha256\turl", *rows])).parent
    server.shutdown()
    server.server_close()


def test_a_wrong_local_copy_is_downloaded_again(assets, write):
    write("assets/set/good", "stale")
    assert [path.read_bytes() for path in fetch("set/good", assets)] == [CONTENT]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "404"), ("cut", "failed"), ("other", "hash")]
)
def test_a_bad_download_stops_and_names_both_ways_out(assets, name, cause):
    with pytest.raises(InputError, match=f"{cause}.*SPACY_PU_DATA.*sample"):
        fetch(f"set/{name}", assets)
    assert not (assets / "set" / name).exists()


def test_the_local_folder_is_used_and_checked(assets, write, monkeypatch, tmp_path):
    monkeypatch.setenv("SPACY_PU_DATA", str(tmp_path / "data"))
    write("data/set/absent", CONTENT)
    write("data/set/good", "changed")
    assert fetch("set/absent", assets)[0].read_bytes() == CONTENT
    with pytest.raises(InputError, match="hash"):
        fetch("set/good", assets)
