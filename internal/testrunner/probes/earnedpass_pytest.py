"""The hook of pytest: a plugin that picks the tests of a partial run, and reports each test once."""

from __future__ import annotations

import os
from typing import Any, Generator

import pytest
from _pytest.reports import CollectReport  # public only from pytest 7

from earnedpass_probe import IN_RUNNER, WORK, Run, Selection, credit, note

NO_TESTS_COLLECTED = 5


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    if IN_RUNNER not in os.environ and os.path.exists(os.path.join(WORK, "edited")):
        from earnedpass_pytest_warm import Server

        early_config.known_args_namespace.cov_source = []  # the tracer of pytest-cov would replace the server's
        early_config.pluginmanager.register(Server(lambda item: "::".join(locate(item.config, item.nodeid))))
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    options = config.option
    controller = getattr(config, "workerinput", {}).get("earnedpass")
    if controller:
        config.pluginmanager.register(Collector(config, Run(controller)))
    if IN_RUNNER in os.environ or options.help or options.version or options.collectonly:
        yield
        return
    run = Run.begin("pytest")
    # The tests after a first failure would seem to be gone.
    options.continue_on_collection_errors = True
    options.maxfail = 1 if os.path.exists(os.path.join(WORK, "fail-fast")) else 0
    if os.path.exists(os.path.join(WORK, "edited")):
        options.numprocesses, options.dist = 0, "no"  # a warm run is one process, also where xdist is on
    for option in ("update_snapshots", "snapshot_update"):  # syrupy's and snapshottest's
        if getattr(options, option, False):
            setattr(options, option, False)
            note("`--snapshot-update` was left out, so that stored expectations are checked and not rewritten.")
    config.pluginmanager.register(Collector(config, run))
    config.pluginmanager.register(Reporter(config, run), "earnedpass_reporter")
    outcome = yield
    status = int(outcome.get_result())
    run.finish(0 if status == NO_TESTS_COLLECTED else status)
    outcome.force_result(0)  # the steps after a failure must run too


def locate(config: pytest.Config, nodeid: str) -> tuple[str, str]:
    """Split a node id into its file's absolute path and the test's name within that file."""
    file, _, name = nodeid.partition("::")
    return os.path.normpath(os.path.join(str(config.rootdir), file)), name  # type: ignore[attr-defined]


class Collector:
    """The part that also runs in each worker of xdist."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self.config, self.run, self.selection = config, run, Selection("pytest")
        if self.selection.is_partial:
            run.write("selected", [])
        self.running = ("", "")

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """Spare the import of a file that is left out."""
        is_file = isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package)
        if is_file and self.selection.leaves_out(locate(self.config, collector.nodeid)[0]):
            return CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.selection.is_partial:
            items[:] = [item for item in items if self.selection.holds(*locate(self.config, item.nodeid))]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.credit(locate(self.config, item.nodeid))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        test = self.running
        if fixturedef.scope != "function":  # other tests share it
            self.credit(("", ""))
        yield
        self.credit(test)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        self.credit(("", ""))  # shared fixtures end here too

    def credit(self, test: tuple[str, str]) -> None:
        if test != self.running:
            self.running = test
            credit(*test)

    def pytest_sessionfinish(self) -> None:
        self.run.record_modules()


class Reporter:
    """Makes one result of a test's phases, subtests and retries."""

    def __init__(self, config: pytest.Config, run: Run) -> None:
        self.config, self.run = config, run
        self.tests: dict[str, dict[str, object]] = {}
        self.unloaded: dict[str, dict[str, object]] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["earnedpass"] = self.run.folder

    def event(self, nodeid: str) -> dict[str, object]:
        file, name = locate(self.config, nodeid)
        return {"event": "test", "group": file, "name": name}

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            test = self.unloaded[report.nodeid] = self.event(report.nodeid)
            test.update(standIn=True, status=report.outcome, detail=str(report.longrepr))
            test["message"] = "collection failure" if report.failed else "collection skipped"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_subtest = type(report).__name__.lower() == "subtestreport"
        if report.passed and report.when != "call" or is_subtest and not report.failed:
            return
        test = self.tests.setdefault(report.nodeid, self.event(report.nodeid))
        if test.get("status") == "failed":
            return
        if str(report.outcome) == "rerun":
            test.update(failure_of(report), retried=True)
        elif report.failed:
            test.update(failure_of(report), status="failed", retried=False)
        elif report.skipped:
            test.update(status="skipped", message=reason_to_skip(report))
        else:
            test["status"] = "passed"

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        finished = [test for test in self.tests.values() if "status" in test]
        items = getattr(session, "items", None)
        collected = len({item.nodeid for item in items}) if items else session.testscollected
        end: dict[str, object] = {"event": "end"}
        if len(finished) < collected:
            end["incomplete"] = f"pytest collected {collected} tests and ran {len(finished)}"
        self.run.report([*self.unloaded.values(), *finished, end])


def failure_of(report: pytest.TestReport) -> dict[str, object]:
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else str(report.longrepr)
    if report.when != "call":
        message = f'failed on {report.when} with "{message}"'
    return {"message": message, "detail": str(report.longrepr), "assertion": report.when == "call"}


def reason_to_skip(report: pytest.TestReport) -> str:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else getattr(report, "wasxfail", "")
    return str(reason).replace("Skipped: ", "", 1).replace("reason: ", "", 1)
