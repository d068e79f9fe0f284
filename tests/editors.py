"""A `cornu edit` of the test's own, and requests to it."""

import http.client
import json
import os
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from support import COMMAND


def flow_text(**nodes):
    return json.dumps({"cornu_flow": 1, "nodes": nodes})


def node(kind, inputs=None, /, **parameters):
    return {"type": kind, "inputs": inputs or {}, "parameters": parameters}


class Editor:
    def __init__(self, folder, *arguments, browser=False, env=None):
        self.process = subprocess.Popen(
            [COMMAND, "edit", "--device=cpu", *([] if browser else ["--no-browser"]), *arguments],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        if not self.url:
            complaint = self.process.communicate()[1]
            if "this build has no editor" in complaint:
                pytest.skip(complaint)
            pytest.fail(complaint)
        self.port, self.base = urlsplit(self.url).port, urlsplit(self.url).path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            complaint = self.process.communicate(timeout=60)[1]
        finally:
            self.process.kill()
        assert self.process.returncode == 0, complaint

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, named)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, route, status=200, **request):
        response = self.request("POST", self.base + route, json.dumps(request))
        assert response.status == status, response.body
        is_json = response.getheader("Content-Type") == "application/json"
        return json.loads(response.body) if is_json else response.body

    def preview(self, text, **more):
        """Each node's state, by name."""
        request = {"page": 1, "path": "", "live": False, "step": 1, "text": text, **more}
        return {state["node"]: state for state in self.ask("preview", **request)["nodes"]}
