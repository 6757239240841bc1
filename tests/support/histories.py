"""Builds histories with real git."""

import os
import re
import subprocess
from pathlib import Path

from outcome_bench import api
from outcome_bench.errors import InputError

DAY = 86_400


class History:
    def __init__(self, path, *init):
        self.path = Path(path)
        self.clock = 1_600_000_000
        self.marks = {}
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", *init)

    @classmethod
    def started(cls, path, *init):
        history = cls(path, *init)
        history.commit("Start", {"README": "A project.\n"})
        return history

    def git(self, *args, check=True, stdin=""):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.path), "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {
                f"GIT_{role}_NAME": "Test",
                f"GIT_{role}_EMAIL": "test@example.invalid",
                f"GIT_{role}_DATE": f"{self.clock} +0000",
            }
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=env, input=stdin.encode(), capture_output=True
        )
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace").strip()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None):
        self.write(files or {})
        self.clock += DAY
        self.git("add", "-A")
        self.git("-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", message)
        return self.head

    def append(self, message, name, text):
        path = self.path / name
        return self.commit(message, {name: (path.read_text() if path.exists() else "") + text})

    def branch(self, name, start="HEAD"):
        self.git("checkout", "-q", "-b", name, start)

    def switch(self, name="main"):
        self.git("checkout", "-q", name)

    def merge(self, name, *options, files=None):
        self.git("merge", "--no-ff", "--no-commit", *options, name, check=False)
        return self.commit(f"Merge {name}", files)

    def revert(self, commit, *options, reason=None):
        self.git("revert", "--no-commit", *options, commit)
        message = f"Revert it\n\nThis reverts commit {commit}."
        return self.commit(f"{message}\n\n{reason}" if reason else message)

    def mined(self, family, rev=None, **options):
        """Every task of a family, by the name of its subject; and the causes of what was skipped."""
        options = api.Options(repo=self.path, rev=rev, families=family, **options)
        try:
            found = api.mine(options, everything=True)
        except InputError as error:
            if "no eligible task" not in str(error):
                raise
            return {}, str(error)
        return {task.subject.name: task for task in found.tasks}, str(found.skipped[family])

    def keys(self, family, rev=None):
        return {name: task.key for name, task in self.mined(family, rev)[0].items()}


def function(name, body="return 1"):
    return f"def {name}(order):\n    {body}\n\n\n"


def project(path):
    shop = History.started(path)
    marks = shop.marks
    shop.commit("Add settings", {"settings.py": "PAGE_SIZE = 20\n"})
    for name in ("open_till", "count_stock", "print_label", "weigh_parcel"):
        marks[name] = shop.append(
            f"Add a step to the shop ({len(marks)})", "shop.py", function(name)
        )
    marks["cached"] = shop.commit("Cache", {"prices.py": function("cache_prices")})
    marks["uncached"] = shop.commit("Drop the cache\n\nIt served old prices.", {"prices.py": None})
    marks["resized"] = shop.commit(
        "Show more\n\nAsked for in #12.", {"settings.py": "PAGE_SIZE = 50\n"}
    )
    hurried = shop.append("Hurry", "shop.py", "queue = reorder_by_basket_size(queue)\n")
    marks["unhurried"] = shop.revert(hurried, reason="People left the queue.")
    marks["middle"] = shop.head
    marks["later"] = shop.append("Greet", "shop.py", "banner = compose_welcome_banner(today)\n")
    for name in ("refund_order", "close_till"):
        marks[name] = shop.append(f"Add a later step ({len(marks)})", "shop.py", function(name))
    shop.commit("Wait less", {"timing.py": "WAIT_SECONDS = 45\n"})
    return shop


def kitchen(path, kind=History, with_hall=False, more=()):
    """Four slices of four commits, two of them merged branches. Each third commit changes a signature."""
    history = kind.started(path)
    if with_hall:  # A file that no slice touches.
        history.commit("Build a hall", {"hall.py": function("sweep_hall")})
    for name in ("oven", "mixer", "fridge", "scales", *more):
        file = f"{name}.py"
        history.commit("Lay out", {file: function(f"clean_{name}") + function(f"plug_{name}")})
        history.commit("Pause", {"README": name})
        if on_branch := name in ("oven", "fridge"):
            history.branch(name)

        def step(word, name=name):
            return f"{word}_result = prepare_{word}_of_{name}(kitchen)\n"

        history.append("Begin", file, function(f"start_{name}") + step("first") + step("second"))
        history.append("Go on", file, function(f"stop_{name}") + step("third") + step("fourth"))
        text = (history.path / file).read_text()
        changed = re.sub(rf"(def (start|stop)_{name}\(order)", r"\1, afterwards", text)
        history.commit("Change afterwards", {file: changed + step("fifth")})
        history.append("Finish afterwards", file, step("final"))
        if on_branch:
            history.switch()
            history.merge(name)
    return history


def storied(path):
    """The same shop, gone on until it has a task of every family."""
    shop = project(path)
    shop.marks["lit"] = lit = shop.commit(
        "Keep a lamp on", {"lamp.py": "lamp = switch_on_all_night(lamp)\n"}
    )
    shop.marks["unlit"] = shop.revert(lit, reason="It cost too much.")
    shop.marks["swept"] = shop.commit("Sweep (#20)", {"floor.py": function("sweep_floor")})
    shop.commit("Pause")
    shop.commit("Ring at the door", {"door.py": "bell = ring_when_door_opens(door)\n"})
    shop.commit("Release", {"CHANGELOG.md": "- A floor is tidy by morning. (#20)\n"})
    return shop
