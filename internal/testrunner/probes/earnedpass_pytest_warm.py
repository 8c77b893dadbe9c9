"""Keeps pytest started. It collects the tests once, and forks for each request. warm.go describes the requests."""

from __future__ import annotations

import gc
import json
import os
import stat
import threading
import traceback
from typing import Any, Callable

import pytest

from earnedpass_probe import WORK, Run
from earnedpass_swap import CannotSwap, LoadedCode

UNFIT = 75  # the status of a fork that could not run its request


class Server:
    """It must be made before any of the project's code is imported."""

    def __init__(self, name_of: Callable[[pytest.Item], str]) -> None:
        with open(os.path.join(WORK, "edited"), encoding="utf-8") as edited:
            self.code, self.name_of = LoadedCode(edited.read().split("\0")), name_of

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.code.stop_watching()
        if session.testsfailed or not can_fork():
            return True
        names = [self.name_of(item) for item in session.items]
        session.config.option.tbstyle = "native"  # any other parses each file of a traceback
        gc.freeze()  # so that a fork does not copy every object when it collects garbage
        open(os.path.join(WORK, "ready"), "w").close()
        os.write(1, b"\n")
        with open(os.path.join(WORK, "requests"), encoding="utf-8") as requests:
            for line in requests:
                run = Run(os.path.join(line.rstrip("\n"), "runs", "1"))
                pid = os.fork()
                if pid == 0:
                    os._exit(self.serve(session, names, run))
                status = os.waitpid(pid, 0)[1]
                has_run = os.WIFEXITED(status) and os.WEXITSTATUS(status) in (0, 1)
                run.write("exit", [str(os.WEXITSTATUS(status)) if has_run else "unfit"])
                os.write(1, b"\n")
        return True

    def serve(self, session: pytest.Session, names: list[str], run: Run) -> int:
        """Run a request's tests up to the first failure, in the fork."""
        try:
            with open(os.path.join(run.folder, "..", "..", "request.json"), encoding="utf-8") as file:
                request = json.load(file)
            for path in request["edited"]:
                self.code.swap(path)
            wanted = set(request["names"])
            session.items = [item for item, name in zip(session.items, names) if name in wanted or not wanted]
            reporter: Any = session.config.pluginmanager.get_plugin("earnedpass_reporter")
            reporter.run = run
            hook, following = session.config.hook, [*session.items[1:], None]
            for item, next_item in zip(session.items, following):
                if not session.testsfailed:
                    hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            status = 1 if session.testsfailed else 0
            hook.pytest_sessionfinish(session=session, exitstatus=status)  # which ends the shared fixtures
            return status
        except CannotSwap:
            return UNFIT
        except BaseException:  # a fork must never return into the loop that made it
            traceback.print_exc()
            return UNFIT


def can_fork() -> bool:
    """A fork would lack the threads, and would share the sockets with the forks after it."""
    return threading.active_count() == 1 and not any(map(is_socket, os.listdir("/dev/fd")))


def is_socket(descriptor: str) -> bool:
    try:
        return stat.S_ISSOCK(os.fstat(int(descriptor)).st_mode)
    except OSError:
        return False  # it was the listing's own
