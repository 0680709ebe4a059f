"""Firefox, driven by WebDriver BiDi on the loopback interface, in place of Chromium."""

import json
import subprocess
from pathlib import Path

from websockets.sync.client import connect

from tests.helpers import wait_until
from tests.page.browser import Browser

_KEYS = {"ArrowLeft": "\ue012", "ArrowRight": "\ue014"}
_LOG_VIOLATIONS = """() => addEventListener("securitypolicyviolation",
  () => console.error("Content Security Policy"))"""
# Firefox then looks up no host, and makes no request of its own.
_OFFLINE = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}
_OFFLINE |= {"network.connectivity-service.enabled": False, "network.proxy.type": 0}


class Firefox(Browser):
    def __init__(self, program, profile):
        self._program, self._profile, self._preferences = program, Path(profile), None
        self._process, self.events = None, []

    def _start(self, preferences):
        self.close()
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
        (self._profile / "user.js").write_text("".join(lines))
        (server := self._profile / "WebDriverBiDiServer.json").unlink(missing_ok=True)
        flags = ["--headless", "--profile", self._profile, "--remote-debugging-port", "0"]
        self._process = subprocess.Popen([self._program, *flags], stderr=subprocess.DEVNULL)
        port = json.loads(wait_until(lambda: server.exists() and server.read_text()))["ws_port"]
        connection = connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None)
        self._socket = connection.__enter__()
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])
        self.send("script.addPreloadScript", functionDeclaration=_LOG_VIOLATIONS)
        self._tab = {"context": self.send("browsingContext.create", type="tab")["context"]}
        self._preferences = preferences

    def close(self):
        if self._process:
            self.send("browser.close")
            self._socket.close()
            self._process.wait()

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=120)))["type"] == "event":
            self.events.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, path, width=1200, height=900, scheme="light", scripts=True):
        preferences = _OFFLINE | {"javascript.enabled": scripts}
        preferences["layout.css.prefers-color-scheme.content-override"] = int(scheme == "light")
        if preferences != self._preferences:
            self._start(preferences)
        viewport = {"width": width, "height": height}
        self.send("browsingContext.setViewport", viewport=viewport, **self._tab)
        self.events.clear()
        url = Path(path).resolve().as_uri()
        self.send("browsingContext.navigate", url=url, wait="complete", **self._tab)
        return self

    def requests(self):
        sent = self.seen("network.beforeRequestSent")
        return [url for event in sent if not (url := event["request"]["url"]).startswith("data:")]

    def errors(self):
        return [entry["text"] for entry in self.seen("log.entryAdded")]

    def evaluate(self, code):
        reply = self.send("script.evaluate", expression=code, target=self._tab, awaitPromise=False)
        assert reply["type"] == "success", reply
        return _plain(reply["result"])

    def press(self, key, code):
        strokes = [{"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self.send("input.performActions", actions=[keyboard], **self._tab)


def _plain(remote):
    value = remote.get("value")
    if remote["type"] == "object":
        return {key: _plain(item) for key, item in value}
    return list(map(_plain, value)) if remote["type"] == "array" else value
