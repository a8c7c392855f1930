"""`capt fetch` into an empty cache, and then extraction with no hub. The only real download is the first."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

pytestmark = pytest.mark.slow

NETWORKS = {
    "photos": "--set features.boxes=detr --set features.encoder=transformers:facebook/dinov2-small",
    "grid": "--set features.boxes=grid --set features.encoder=resnet50.a1_in1k",
}
SMALL = "--set features.detector_size=64 --set features.encoder_size=56"


@pytest.fixture
def dead_hub():
    """A hub on this machine that is out of order, and the requests that reach it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(503)

        do_HEAD = do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_after_fetch_extraction_asks_the_hub_nothing(new, tmp_path, dead_hub):
    address, asked = dead_hub

    def codes(*commands, **environment):
        """Of each command with each set of networks, in a new process, since the hub's client reads the
        environment once."""
        calls = [
            f"{c} --run-dir runs/{name} {flags} {SMALL}" for name, flags in NETWORKS.items() for c in commands
        ]
        script = f"from capt.cli.main import main; print([main(call.split()) for call in {calls}])"
        cache = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
        done = subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | cache | environment,
            stdout=subprocess.PIPE,
            timeout=900,
        )
        return json.loads(done.stdout.splitlines()[-1])

    assert codes("doctor", "run extract-features", HF_HUB_OFFLINE="1") == [1, 2] * 2
    assert codes("fetch") == [0] * 2
    assert codes("run extract-features", HF_HUB_OFFLINE="1") == [0] * 2
    assert codes("doctor", "fetch", "extract-features --force", HF_ENDPOINT=address) == [0] * 6
    assert asked == []
