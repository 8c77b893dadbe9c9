"""Gives the functions of a loaded module the code of its edited file, where that is the same as loading it anew."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from types import CodeType, FrameType, FunctionType
from typing import Iterable, Iterator


class CannotSwap(Exception):
    """The edit is to code that has run already, or the loaded code is not the file's."""


class LoadedCode:
    """Some source files. From the moment that it is made, it notes which of their code runs."""

    def __init__(self, paths: Iterable[str]) -> None:
        loaded = {os.path.realpath(path) for path in module_files()}
        self.paths = {path for path in paths if path not in loaded}  # what ran of the others is not known
        self.seen: dict[int, CodeType] = {}
        self.ran: dict[str, set[CodeType]] = {path: set() for path in self.paths}
        self.functions: dict[str, list[FunctionType]] = {path: [] for path in self.paths}
        self.original: dict[str, CodeType] = {}
        self.tracer = self.note_call
        sys.settrace(self.tracer)

    def note_call(self, frame: FrameType, *_: object) -> None:
        self.seen[id(frame.f_code)] = frame.f_code

    def stop_watching(self) -> None:
        if sys.gettrace() is not self.tracer:
            return  # another tracer took over, so no file can be swapped
        sys.settrace(None)
        functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        names = {code.co_filename for code in [*self.seen.values(), *(each.__code__ for each in functions)]}
        paths = {name: os.path.realpath(name) for name in names}
        for code in self.seen.values():
            self.ran.get(paths[code.co_filename], set()).add(code)
        for function in functions:
            self.functions.get(paths[function.__code__.co_filename], []).append(function)
        for path in self.paths:
            try:
                code = compile_file(path)
            except CannotSwap:
                continue
            # An import hook may have rewritten it.
            if self.ran[path].union(each.__code__ for each in self.functions[path]) <= set(within(code)):
                self.original[path] = code

    def swap(self, path: str) -> None:
        if path not in self.original:
            raise CannotSwap
        replacements = dict(self.pairs(self.original[path], compile_file(path), self.ran[path]))
        for function in self.functions[path]:
            try:
                function.__code__ = replacements[function.__code__]
            except (KeyError, ValueError) as error:  # the edit changes what a closure holds
                raise CannotSwap from error

    def pairs(self, old: CodeType, new: CodeType, ran: set[CodeType]) -> Iterator[tuple[CodeType, CodeType]]:
        yield old, new
        if own_part(old) == own_part(new):
            for old_inner, new_inner in zip(inner(old), inner(new)):
                yield from self.pairs(old_inner, new_inner, ran)
        elif old in ran:
            raise CannotSwap


def module_files() -> Iterator[str]:
    for module in list(sys.modules.values()):
        try:
            path = object.__getattribute__(module, "__dict__").get("__file__")  # getattr would wake a lazy module
        except AttributeError:
            continue
        if isinstance(path, str):
            yield path


def compile_file(path: str) -> CodeType:
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("error")  # the project's own filters may make a warning fatal
            return compile(file.read(), path, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        raise CannotSwap from error


def inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in inner(code):
        yield from within(each)


def own_part(code: CodeType) -> object:
    """Return what some code does, apart from the functions and classes in it."""
    constants = [each.co_name if isinstance(each, CodeType) else (type(each), each) for each in code.co_consts]
    return code.co_code, constants, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars, code.co_flags
