"""Chromium, driven by its DevTools protocol through a pair of pipes."""

import base64
import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.helpers import wait_until

_FLAGS = """--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync
--disable-component-update --disable-quic --hide-scrollbars --remote-debugging-pipe"""


class Browser:
    def __init__(self, program, profile):
        flags = [*_FLAGS.split(), f"--user-data-dir={profile}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._session, self._unread, self.events = {}, b"", []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")

    def close(self):
        self._session = {}
        self.send("Browser.close")
        self._process.communicate()

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (reply := self._receive()):
            pass
        assert "result" in reply, reply
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1(1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message

    def open(self, path, width=1200, height=900, scheme="light", scripts=True):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", features=features)
        self.send("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        self.send("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()
        return self

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def requests(self):
        """What the page has asked for, besides itself."""
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")[1:]]

    def errors(self):
        return list(map(json.dumps, self.seen("Runtime.exceptionThrown", "Log.entryAdded")))

    def evaluate(self, code):
        reply = self.send("Runtime.evaluate", expression=code, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, code="own.textContent"):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(own => {code})")

    def text(self, selector):
        (text,) = self.each(selector)
        return text

    def enter(self, selector, value):
        event = "new Event('input', {bubbles: true})"
        self.each(selector, f"(own.value = {json.dumps(str(value))}, own.dispatchEvent({event}))")

    def press(self, key, code):
        for kind in "keyDown", "keyUp":
            self.send("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    def follow(self, link):
        self._go(f"location.href = {json.dumps(link)}")

    def back(self):
        self._go("history.back()")

    def _go(self, code):
        before = self.evaluate("location.href")
        self.evaluate(f"setTimeout(() => {code})")
        arrived = f"location.href !== {json.dumps(before)} && document.readyState === 'complete'"

        def has_arrived():
            with suppress(AssertionError):  # between two documents nothing answers
                return self.evaluate(arrived)

        wait_until(has_arrived)
        time.sleep(0.2)  # a browser restores the controls some time after the load

    def set_limit(self, name, value):
        is_it = f"own.textContent.startsWith({json.dumps(name + ' ')})"
        assert self.each("#limits button", f"{is_it} && !own.click()").count(True) == 1
        self.enter("#limit-value", value)

    def screenshot(self, path, top, height):
        clip = {"x": 0, "y": top, "width": self.evaluate("innerWidth"), "height": height}
        shot = self.send(
            "Page.captureScreenshot", clip=clip | {"scale": 1}, captureBeyondViewport=True
        )
        Path(path).write_bytes(base64.b64decode(shot["data"]))
