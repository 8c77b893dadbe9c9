"""What the hooks of Python's runners share: they record a start, read the selection and write the report."""

from __future__ import annotations

import itertools
import json
import os
import sys
from typing import Iterable

WORK = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
IN_RUNNER = "EARNEDPASS_IN_RUNNER"
IS_MEASURED = "EARNEDPASS_COVERAGE" in os.environ


class Run:
    """One start of a runner."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    @classmethod
    def begin(cls, runner: str) -> Run:
        for number in itertools.count(1):
            run = cls(os.path.join(WORK, "runs", str(number)))
            try:
                os.mkdir(run.folder)
                break
            except FileExistsError:
                continue
        run.write("start", [runner, os.getcwd()])
        os.environ[IN_RUNNER] = "1"
        os.environ["PATH"] = os.environ.get("PATH", "").replace(os.path.join(WORK, "bin") + os.pathsep, "")
        return run

    def write(self, name: str, lines: Iterable[str]) -> None:
        with open(os.path.join(self.folder, name), "a", encoding="utf-8") as file:
            file.writelines(line + "\n" for line in lines)

    def report(self, events: Iterable[dict[str, object]]) -> None:
        self.write("report", map(json.dumps, events))

    def record_modules(self) -> None:
        """Record where each module came from, which shows a copy of the project that is not the tree's."""
        modules = {}
        for name, module in list(sys.modules.items()):
            try:
                # Not getattr, which would wake a lazy module.
                path = object.__getattribute__(module, "__dict__").get("__file__")
            except AttributeError:
                continue
            if isinstance(path, str) and name.partition(".")[0] not in getattr(sys, "stdlib_module_names", ()):
                modules[name] = os.path.realpath(path)
        self.write("modules", [json.dumps(modules)])

    def finish(self, status: int) -> None:
        self.write("exit", [str(status)])
        os.environ.pop(IN_RUNNER, None)  # a script may start a runner again


class Selection:
    """The tests that a run is for."""

    def __init__(self, runner: str) -> None:
        with open(os.path.join(WORK, runner + "-selection.json"), encoding="utf-8") as file:
            selection = json.load(file)
        self.names = set(selection["names"])
        self.only: bool = selection["only"]
        self.files = {os.path.realpath(name) for name in selection["files"]}
        self.is_partial = bool(self.names or self.files)

    def leaves_out(self, file: str) -> bool:
        return bool(self.files) and os.path.realpath(file) not in self.files

    def holds(self, file: str, name: str) -> bool:
        return not self.leaves_out(file) and (file + "::" + name in self.names) == self.only


def note(text: str) -> None:
    with open(os.path.join(WORK, "notes"), "a", encoding="utf-8") as file:
        file.write(text + "\n")


def credit(file: str = "", name: str = "") -> None:
    """Tell the coverage instrument which test runs from now on. With no test, any may depend on what runs."""
    if IS_MEASURED:
        os.environ["EARNEDPASS_TEST"] = file + "\t" + name.partition("[")[0].rpartition("::")[2]
