"""Python loads this at its start. It hooks unittest if that is imported, and then loads the file that it hides."""

from __future__ import annotations

import importlib.machinery
import os
import sys
from types import ModuleType
from typing import Sequence

HERE = os.path.dirname(os.path.abspath(__file__))


class HookingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        import earnedpass_unittest

        earnedpass_unittest.hook(module)


class SuiteFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "unittest.suite" else None
        if spec and spec.origin:
            spec.loader = HookingLoader(name, spec.origin)
        return spec


def load_hidden() -> None:
    """Load the next sitecustomize on the path. Any before this one has loaded already."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    passed = folders[: folders.index(HERE) + 1]
    others = [folder for folder in folders if folder not in passed]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = hidden = module_from_spec(spec)
        spec.loader.exec_module(hidden)


if "EARNEDPASS_IN_RUNNER" not in os.environ:
    sys.meta_path.insert(0, SuiteFinder)
load_hidden()
