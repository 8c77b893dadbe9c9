"""Picks the tests of a partial run, and records what the run really imported and ran."""

import json
import os
import re
import sys

import pytest

HERE = os.path.dirname(os.path.abspath(__file__))
finished = set()


def report_name(nodeid):
    """The test's class name and name, as the JUnit report words them."""
    address, bracket, parameters = nodeid.partition("[")
    names = address.split("::")
    names[0] = re.sub(r"\.py$", "", names[0].replace("/", "."))
    return ".".join(names[:-1]) + "::" + names[-1] + bracket + parameters


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    with open(os.path.join(HERE, "selection.json"), encoding="utf-8") as file:
        selection = json.load(file)
    names = set(selection["names"] or ())
    items[:] = [item for item in items if (report_name(item.nodeid) in names) == selection["only"]]


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        finished.add(report.nodeid)


def pytest_sessionfinish(session):
    modules = {}
    for name, module in list(sys.modules.items()):
        try:
            # Not getattr, which would wake a lazy module.
            path = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if isinstance(path, str) and name.partition(".")[0] not in getattr(sys, "stdlib_module_names", ()):
            modules[name] = os.path.realpath(path)
    record = {"modules": modules}
    if not hasattr(session.config, "workerinput"):  # a worker of xdist sees only its share
        items = getattr(session, "items", None)
        record["collected"] = len({item.nodeid for item in items}) if items else session.testscollected
        record["finished"] = len(finished)
    with open(os.path.join(HERE, "record.jsonl"), "a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")
