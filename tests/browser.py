"""Drives headless Chromium with real input events, over its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess
import time

import pytest

OPTIONS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]
PATIENCE_S = 90
MODIFIERS = {"Ctrl": 2, "Shift": 8}
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Delete": 46, ".": 190, "/": 191}


class Browser:
    def __init__(self, profile, width=1400, height=860):
        program = shutil.which("chromium")
        if not program:
            pytest.skip("Chromium is not installed")
        # It reads commands from descriptor 3, and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*shell, program, *OPTIONS, f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.count, self.session, self.faults = b"", 0, None, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def close(self):
        self.session = None
        self.send("Browser.close")
        try:
            self.process.communicate(timeout=20)
        finally:
            self.process.kill()

    def send(self, method, **parameters):
        self.count += 1
        message = {"id": self.count, "method": method, "params": parameters}
        if self.session:
            message["sessionId"] = self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return self.count

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], "Chromium hangs"
            piece = os.read(self.process.stdout.fileno(), 1 << 20)
            assert piece, "Chromium has gone"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params", {})
        if event == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=True)
        if event == "Runtime.exceptionThrown" or (
            event == "Log.entryAdded" and details["entry"]["source"] == "security"
        ):
            self.faults.append(details)
        return message

    def call(self, method, **parameters):
        number = self.send(method, **parameters)
        while (message := self.receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def load(self, url=None):
        """Without an address, it reloads."""
        self.send("Page.navigate", url=url) if url else self.send("Page.reload")
        while self.receive().get("method") != "Page.loadEventFired":
            pass

    def evaluate(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map(e => {expression})")

    def until(self, probe):
        deadline = time.monotonic() + PATIENCE_S
        while not (value := probe()):
            assert not self.faults
            assert time.monotonic() < deadline, self.evaluate("document.body.innerText")
            time.sleep(0.05)
        return value

    def place(self, target):
        """The middle of a selector's first element, once there is one. A point stays as it is."""
        if not isinstance(target, str):
            return target
        box = "(e.scrollIntoViewIfNeeded(), e.getBoundingClientRect().toJSON())"
        box = self.until(lambda: self.each(target, box))[0]
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def mouse(self, kind, point, **more):
        more = {"button": "left", "clickCount": 1, **more}
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=point[0], y=point[1], **more)

    def click(self, target, times=1):
        point = self.place(target)
        for count in range(1, times + 1):
            self.mouse("Pressed", point, clickCount=count)
            self.mouse("Released", point, clickCount=count)

    def drag(self, source, target, modifier=None):
        start, end = self.place(source), self.place(target)
        for kind, point in [("Pressed", start), ("Moved", end), ("Released", end)]:
            self.mouse(kind, point, modifiers=MODIFIERS.get(modifier, 0))

    def press(self, chord):
        *held, key = chord.split("+")
        event = {
            "key": key,
            "modifiers": sum(MODIFIERS[name] for name in held),
            "windowsVirtualKeyCode": KEY_CODES.get(key) or ord(key.upper()),
        }
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def fill(self, selector, text, then="Enter"):
        self.click(selector)
        self.press("Ctrl+a")
        self.call("Input.insertText", text=text)
        if then:
            self.press(then)

    def choose(self, selector, value):
        """A list's own window is out of the pointer's reach."""
        change = "e.dispatchEvent(new Event('change', {bubbles: true}))"
        assert self.each(selector, f"(e.value = {json.dumps(value)}, {change})")
