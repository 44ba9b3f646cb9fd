"""Headless Chromium, driven through its DevTools protocol on a pipe. The tests of the report use it too."""

import base64
import json
import os
import select
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HANG_SECONDS = 120
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-sandbox",  # which root and containers need; it only opens pages made here
]


class Browser:
    """One tab. `problems` and `requests` tell what the open page logged, threw and asked for."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(prefix="perfhunt-chromium-", ignore_cleanup_errors=True)
        on_pipe = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null', "sh"]
        self.process = subprocess.Popen(
            [*on_pipe, *FLAGS, f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.to_browser, self.from_browser = self.process.stdin, self.process.stdout
        self.unread = b""
        self.calls = self.loads = 0
        self.problems: list[str] = []
        self.requests: list[str] = []
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.profile.cleanup()

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            is_ready = select.select([self.from_browser], [], [], HANG_SECONDS)[0]
            more = os.read(self.from_browser.fileno(), 1 << 20) if is_ready else b""
            if not more:
                raise RuntimeError("Chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        method = message.get("method")
        self.loads += method == "Page.loadEventFired"
        if method == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        if method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(json.dumps(message["params"]))
        return message

    def call(self, method: str, **parameters: Any) -> dict[str, Any]:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.to_browser.write(json.dumps(request).encode() + b"\0")
        self.to_browser.flush()
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        result: dict[str, Any] = message["result"]
        return result

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def settle(self) -> float:
        """Waits until the page is painted, and returns the seconds since it was asked for."""
        frames = "requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now())))"
        return float(self.evaluate(f"new Promise(done => {frames})")) / 1000

    def open(self, page: Path, fragment: str = "", scheme: str = "light", width: int = 1280) -> float:
        """Returns how many seconds it took."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for url in "about:blank", page.resolve().as_uri() + fragment:
            self.problems, self.requests, loads = [], [], self.loads
            self.call("Page.navigate", url=url)
            while self.loads == loads:
                self.receive()
        return self.settle()

    def screenshot(self, path: Path) -> None:
        """Of the whole page."""
        clip = self.call("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        image = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(image["data"]))
