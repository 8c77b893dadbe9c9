"""The hook of unittest. It wraps the call of the outermost suite, which every runner built on unittest makes."""

from __future__ import annotations

import os
import re
import sys
from types import ModuleType
from typing import Any, Callable, Iterator

from earnedpass_probe import IN_RUNNER, Run, Selection, credit


def hook(suite_module: ModuleType) -> None:
    plain_call = suite_module.BaseTestSuite.__call__

    def call(suite: Any, result: Any, *more: Any, **named: Any) -> Any:
        if IN_RUNNER in os.environ:
            return plain_call(suite, result, *more, **named)
        run, selection, reporter = Run.begin("unittest"), Selection("unittest"), Reporter(result)
        if selection.is_partial and narrow(suite, selection):
            run.write("selected", [])
        result.failfast = False  # the tests after a first failure would seem to be gone
        plain_call(suite, result, *more, **named)
        run.record_modules()
        run.report(reporter.events(stopped=result.shouldStop))
        run.finish(0 if result.wasSuccessful() else 1)
        # With no failure the runner ends with 0, and the steps after it run too.
        result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        return result

    suite_module.BaseTestSuite.__call__ = call


def narrow(suite: Any, selection: Selection) -> bool:
    """Take out the tests that are not selected. Django's parallel suite has no list of tests, and stays whole."""
    if hasattr(suite, "subsuites") or not hasattr(suite, "_tests"):
        return False
    inner = [test for test in suite._tests if hasattr(test, "_tests")]
    for test in inner:
        narrow(test, selection)
    suite._tests = [
        test for test in suite._tests if hasattr(test, "_tests") or is_unloaded(test) or selection.holds(*locate(test))
    ]
    return True


def is_unloaded(test: Any) -> bool:
    return bool(type(test).__module__ == "unittest.loader")


def file_of(module: str) -> str:
    path = getattr(sys.modules.get(module), "__file__", None)
    return os.path.abspath(path) if path else module


def locate(test: Any) -> tuple[str, str]:
    """Return a test's file, and its name within that file."""
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        return os.path.abspath(doctest.filename) if doctest.filename else doctest.name, doctest.name
    kind = type(test)
    prefix = f"{kind.__module__}.{kind.__qualname__}."
    name = test.id()
    return file_of(kind.__module__), kind.__name__ + "::" + name[len(prefix) :] if name.startswith(prefix) else name


class Reporter:
    """Makes one result of a test and its subtests."""

    def __init__(self, result: Any) -> None:
        self.done: list[dict[str, object]] = []
        self.running: dict[str, object] | None = None
        self.result = result
        listeners: dict[str, Callable[..., None]] = {
            "startTest": self.start,
            "stopTest": self.stop,
            "addSuccess": lambda test: self.end(test, "passed", ""),
            "addSkip": self.skip,
            "addExpectedFailure": lambda test, _: self.end(test, "skipped", "an expected failure"),
            "addUnexpectedSuccess": lambda test: self.end(test, "failed", "it was expected to fail, and passed"),
            "addFailure": self.fail,
            "addError": self.fail,
            "addSubTest": self.subtest,
        }
        for name, listener in listeners.items():
            setattr(result, name, both(getattr(result, name), listener))

    def start(self, test: Any) -> None:
        file, name = locate(test)
        credit(file, name)
        self.running = {"event": "test", "group": file, "name": name}
        if is_unloaded(test):
            self.running.update(group=test._testMethodName, name="", standIn=True)
        self.done.append(self.running)

    def stop(self, _: Any) -> None:
        credit()
        self.running = None

    def end(self, test: Any, status: str, message: str, **more: object) -> None:
        if self.running is None and not hasattr(test, "_testMethodName"):
            # A class or a module whose set-up failed, as in "setUpClass (tests.test_a.A)".
            if status == "failed":
                place = re.sub(r".*\((.*)\)", r"\1", str(test))
                file = file_of(place if place in sys.modules else place.rpartition(".")[0])
                self.done.append({"event": "fault", "group": file, "message": f"{test}: {message}", **more})
            return
        if self.running is None:  # Python 3.12.1 does not start a test that it skips
            self.start(test)
            self.stop(test)
        current = self.running or self.done[-1]
        if current.get("status") != "failed":
            current.update(more, status=status, message=message)

    def skip(self, test: Any, reason: str) -> None:
        is_subtest = hasattr(test, "test_case")
        if not (is_subtest and self.running and "status" in self.running):
            self.end(test, "skipped", reason)

    def fail(self, test: Any, error: Any) -> None:
        detail = self.result._exc_info_to_string(error, test)
        message = detail.strip().splitlines()[-1] if is_unloaded(test) else f"{error[0].__name__}: {error[1]}"
        self.end(test, "failed", message, detail=detail, assertion=issubclass(error[0], AssertionError))

    def subtest(self, test: Any, _: Any, error: Any) -> None:
        if error is None:
            self.end(test, "passed", "")
        else:
            self.fail(test, error)

    def events(self, stopped: bool) -> Iterator[dict[str, object]]:
        yield from (event for event in self.done if "status" in event or event["event"] == "fault")
        yield {"event": "end", "incomplete": "unittest was told to stop before its last test" if stopped else ""}


def both(first: Callable[..., None], second: Callable[..., None]) -> Callable[..., None]:
    def call(*args: Any) -> None:
        first(*args)
        second(*args)

    return call
