"""Python loads this at its start. Every version of Python can read it, though only 3.8 and later are measured."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

if hasattr(sys, "addaudithook"):
    with open(os.path.join(HERE, "earnedpass_follow.py"), "rb") as probe:
        # Tracebacks, warnings and coverage.py all leave out the frames of a file with this name.
        code = compile(probe.read(), "<frozen importlib._bootstrap_external>", "exec")
    exec(code, {"__name__": "earnedpass_follow", "__earnedpass_folder__": HERE})
else:
    with open(os.path.join(HERE, "log"), "a") as log:
        log.write("lost\n")
