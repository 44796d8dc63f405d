"""Asks a `warpglass view` that the test started. viewer/tests has the tests that need a browser."""

import base64
import gzip
import http.client
import json
import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from support.paths import BUILD


def _needs(*parts: str) -> pytest.MarkDecorator:
    cache = BUILD / "CMakeCache.txt"
    lacking = [part for part in parts if cache.exists() and f"WARPGLASS_HAVE_{part}:INTERNAL=OFF" in cache.read_text()]
    return pytest.mark.skipif(bool(lacking), reason=f"built without {' and '.join(lacking).lower()}")


needs_viewer = _needs("VIEWER")
needs_server = _needs("VIEWER", "HTTPLIB")


class Server:
    def __init__(self, warpglass, *arguments, env=None, port=("--port", "0")):
        self.process = warpglass.start("view", *port, *arguments, env=env)
        self.process.expect("/\n")
        self.url = urlsplit(self.process.stdout.strip())

    def connect(self):
        return http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=30)

    def get(self, path, **headers):
        connection = self.connect()
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def reply(self, route, **parameters):
        response = self.get(f"{self.url.path}api/{route}?{urlencode(parameters)}")
        assert response.status == 200
        return json.loads(response.text)

    def answer(self, route, **parameters):
        reply = self.reply(route, **parameters)
        assert "error" not in reply, reply["error"]
        return reply["answer"]


def embedded_replies(path: Path):
    """Each of an HTML export's replies, after its route and its parameters."""
    packed = re.search(r'<script id="answers" type="text/plain">([\w+/]*)</script>', path.read_text())[1]
    lines = [json.loads(line) for line in gzip.decompress(base64.b64decode(packed + "==")).splitlines()]
    return [(*question, reply) for question, reply in zip(lines[::2], lines[1::2], strict=True)]
