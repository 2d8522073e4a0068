"""The soak's load: mixed actions on lasting sessions, short-lived sessions, kills and cancelled calls."""

import contextlib
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from rig import Daemon, Json, children, read

CALLERS = 8
RENDERER_KILL_EVERY = 400
CHROME_KILL_EVERY = 4000
# What a call may rightly fail with soon after a kill.
CRASH_REASONS = {"BROWSER_CRASHED", "BROWSER_UNAVAILABLE"}
CRASH_SECONDS = 30


class Load:
    def __init__(self, daemon: Daemon, site: str, seed: int) -> None:
        self.daemon, self.site, self.seed = daemon, site, seed
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self.slowest = (0.0, "")
        # The latest notice or error at each session's path, which may explain its next fault.
        self.said: dict[str, str] = {}
        self.last_kill = float("-inf")
        self.lock = threading.Lock()

    def run(self, sessions: int, actions: int, churn: int) -> None:
        callers = min(CALLERS, sessions)
        with ThreadPoolExecutor(callers) as pool:
            ids = list(pool.map(lambda _: self.open(), range(sessions)))
            shares = [
                pool.submit(self.drive, number, ids[number::callers], len(range(number, actions, callers)), made)
                for number in range(callers)
                for made in [len(range(number, churn, callers))]
            ]
            for share in shares:
                share.result()
            list(pool.map(self.close, ids))

    def drive(self, caller: int, ids: list[str], actions: int, churn: int) -> None:
        chance = random.Random(f"{self.seed} {caller}")
        turns = [True] * actions + [False] * churn
        chance.shuffle(turns)
        for is_action in turns:
            if not is_action:
                self.close(self.open())
                self.count("short-lived sessions")
                continue
            self.mixed_action(chance.choice(ids), chance)
            done = self.count("actions")
            if done % CHROME_KILL_EVERY == CHROME_KILL_EVERY // 4:
                self.kill("Chromes killed", children(self.daemon.process.pid), chance)
            elif done % RENDERER_KILL_EVERY == 0:
                renderers = [pid for pid in self.daemon.family() if "--type=renderer" in read(pid, "cmdline")]
                self.kill("renderers killed", renderers, chance)

    def mixed_action(self, session: str, chance: random.Random) -> None:
        word = f"w{chance.randrange(10**6)}"
        # Weight, step, and the value that it must answer.
        choices: list[tuple[float, Json, str | None]] = [
            (20, {"action": "get_text", "selector": "h1"}, "Order"),
            (20, {"action": "execute_js", "script": f"'{word}'"}, word),
            (15, {"action": "click", "selector": "text=Add", "request_id": word}, None),
            (15, {"action": "fill", "selector": "label=Name", "text": word}, None),
            (4, {"action": "type", "selector": "#name", "text": "ab", "clear": True}, None),
            (4, {"action": "check", "selector": "label=Gift", "checked": chance.random() < 0.5}, None),
            (4, {"action": "select", "selector": "select", "value": chance.choice(["Small", "Large"])}, None),
            (6, {"action": "look"}, None),
            (2, {"action": "list_console"}, None),
            (4, {"action": "navigate", "url": f"{self.site}/?{word}"}, None),
            (1, {"action": "screenshot", "selector": "h1"}, None),
            (1, {"action": "eval", "js": f"'{word}'"}, word),
            (1, {"action": "save_state", "snapshot_name": f"soak-{chance.randrange(8)}"}, None),
            (0.5, {"action": "click", "selector": "text=Invoice"}, None),
            (0.5, {"action": "new_tab", "url": self.site}, None),
            (2, {"action": "wait_for", "selector": "#never", "timeout_ms": 600_000}, None),
        ]
        _, step, wanted = chance.choices(choices, [weight for weight, _, _ in choices])[0]
        if step["action"] == "wait_for":
            # If the wait went on without its caller, the session's next call would hang behind it.
            with contextlib.suppress(TimeoutError):
                self.daemon.post(f"/sessions/{session}/interact", step, seconds=chance.uniform(0.01, 0.1))
            self.count("calls cancelled")
            return
        reply = self.act(session, step)
        if reply and wanted is not None and reply["value"] != wanted:
            self.faults.append(f"{step} answered {reply['value']!r}")
        if reply and step["action"] == "new_tab":
            self.close_new_tab(session)

    def close_new_tab(self, session: str) -> None:
        """A kill may have taken it already, and then the active tab is the session's only one."""
        listed = self.act(session, {"action": "list_tabs"})
        for tab in listed["tabs"][1:] if listed else []:
            self.act(session, {"action": "close_tab", "tab_id": tab["tab_id"]})

    def open(self) -> str:
        """A session that shows the page."""
        while not (made := self.call("/api/sessions", {"viewport": {"width": 640, "height": 480}})):
            if self.faults:
                raise SystemExit(f"cannot make a session: {self.faults[-1]}")
        self.act(made["id"], {"action": "navigate", "url": self.site})
        return str(made["id"])

    def close(self, session: str) -> None:
        self.act(session, {"action": "close_session"})

    def act(self, session: str, step: Json) -> Json | None:
        return self.call(f"/sessions/{session}/interact", {"timeout_ms": 30_000, **step})

    def call(self, path: str, body: Json) -> Json | None:
        began = time.monotonic()
        try:
            reply = self.daemon.post(path, body)
        except TimeoutError:
            self.count("calls hung")
            self.faults.append(f"{body} hung")
            return None
        self.slowest = max(self.slowest, (time.monotonic() - began, body.get("action", "create_session")))
        if reply.get("success", True):
            notice = reply.get("notice", "")
            self.said.update({path: notice} if notice else {})
            self.count("suspensions" if "suspended while idle" in notice else "recoveries", bool(notice))
            return reply
        if reply["reason"] in CRASH_REASONS and began - self.last_kill < CRASH_SECONDS:
            self.count("calls that a kill ended")
            self.said[path] = reply["error"]
        else:
            self.faults.append(f"{reply['reason']}: {reply['error']}. Before: {self.said.get(path)}")
        return None

    def kill(self, kind: str, candidates: list[int], chance: random.Random) -> None:
        self.last_kill = time.monotonic()
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(candidates), signal.SIGKILL)
            self.count(kind)

    def count(self, what: str, number: int = 1) -> int:
        with self.lock:
            self.counts[what] += number
            return self.counts[what]
