"""Drive stock Firefox through Marionette, its built-in remote protocol.

Playwright needs commands that the ESR lacks, and Mozilla's own client imports telnetlib, which Python 3.13 dropped.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from browsing import PATIENCE, installed

END, RIGHT, SPACE = "\ue010", "\ue014", " "
_PREFERENCES = {
    "marionette.port": 0,
    # Marionette turns off updates and telemetry. With no proxy and no look-up of names, nothing outside is reached.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
_FIND = """
const [selector, words] = arguments;
const within = (tree) => [...(tree?.querySelectorAll("*") ?? [])].flatMap((each) => [each, ...within(each.shadowRoot)]);
const says = (each) => `${each.ariaLabel} ${(each.shadowRoot ?? each).textContent}`.includes(words);
return within(document).find((each) => each.matches(selector) && each.checkVisibility() && says(each));
"""


class _Stale(Exception):
    """An element has left the page."""


@contextmanager
def running_firefox(profile):
    """`profile` is an empty folder."""
    settings = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(settings))
    command = [installed("FIREFOX", "firefox-esr", "firefox"), "--headless", "--marionette", "--profile", profile]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = _wait(lambda: port_file.exists() and port_file.read_text(), "Firefox to start")
            with socket.create_connection(("127.0.0.1", int(port))) as line, line.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.kill()


def _wait(condition, what):
    deadline = time.monotonic() + PATIENCE / 1000
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


class Firefox:
    """Its window is narrow, so the pages take their layout for phones."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()  # the greeting
        self._ask("NewSession", timeouts={"script": PATIENCE})
        self._ask("SetWindowRect", width=500, height=1000)

    def open(self, address):
        self._ask("Navigate", url=address)

    def until(self, script, *arguments):
        return _wait(lambda: self._ask("ExecuteScript", script=script, args=arguments)["value"], (script, arguments))

    def find(self, selector, words=""):
        """Wait for a visible element, in any shadow tree, that has these words in its text or its name."""
        (element,) = self.until(_FIND, selector, words).values()
        return element

    def press(self, selector, words, key):
        """A widget may be drawn afresh between finding it and pressing it. It is then found again."""
        while True:
            with suppress(_Stale):
                return self._ask("ElementSendKeys", id=self.find(selector, words), text=key)

    def fits(self):
        self.until("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")

    def _ask(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        if error and error["error"] == "stale element reference":
            raise _Stale
        assert error is None, error
        return result

    def _receive(self):
        """A message is its length, a colon and JSON."""
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))
