"""Compiles a file with a mark before each changed statement, and at the start of each function that holds one.

A mark is `if MARKS.m3: MARKS.hit(3)`, on the statement's own line. MARKS is a constant of the code, so
the module gains no name.
"""

import _ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

PLACEHOLDER = "\0earnedpass marks"
FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)


def compile_marked(
    source: bytes, filename: str, changed: "set[int]", on_hit: "Callable[[object, str, str, bool], None]"
) -> "tuple[CodeType, list[str]]":
    """Return the code, and the lines that each of its marks stands for, as FIRST-LAST."""
    tree: Any = compile(source, filename, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    marker = Marker(changed)
    marker.mark_blocks(tree, in_function=False)
    spans, entries = marker.spans, marker.entries
    names = [f"m{number}" for number in range(len(spans))]

    class Marks:
        __slots__ = names

        def hit(self, number: int) -> None:
            on_hit(self, names[number], spans[number], number in entries)

    marks = Marks()
    for name in names:
        setattr(marks, name, True)
    return with_marks(compile(tree, filename, "exec", dont_inherit=True), marks), spans


def with_marks(constant: "Any", marks: object) -> "Any":
    if hasattr(constant, "co_consts"):
        return constant.replace(co_consts=tuple(with_marks(inner, marks) for inner in constant.co_consts))
    return marks if isinstance(constant, str) and constant == PLACEHOLDER else constant


class Marker:
    def __init__(self, changed: "set[int]") -> None:
        self.changed = changed
        self.spans: list[str] = []
        self.entries: set[int] = set()  # the marks that show which tests reach a function

    def is_changed(self, first: int, last: int) -> bool:
        return not self.changed.isdisjoint(range(first, last + 1))

    def mark_blocks(self, node: "Any", in_function: bool, is_wanted: bool = False) -> None:
        """is_wanted is set within a function that has a changed line."""
        is_function = isinstance(node, FUNCTIONS)
        if is_function:
            in_function, is_wanted = True, is_wanted or self.is_changed(first_line(node), node.end_lineno)
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if block:
                block[:] = self.marked(block, in_function, is_wanted, needs_entry=is_function and is_wanted)
        for clause in getattr(node, "handlers", []) + getattr(node, "cases", []):
            first, last = getattr(clause, "pattern", clause).lineno, first_line(clause.body[0]) - 1
            self.mark_blocks(clause, in_function, is_wanted)
            if self.is_changed(first, last):
                clause.body.insert(0, self.mark(first, last, line=last + 1))

    def marked(self, block: "list[Any]", in_function: bool, is_wanted: bool, needs_entry: bool) -> "list[Any]":
        statements = []
        for statement in block:
            first, last = first_line(statement), last_own_line(statement)
            # A `def` runs when its file loads, which is no run of the function.
            is_heading = isinstance(statement, FUNCTIONS) and not in_function
            if executes(statement) and not is_heading and (needs_entry or self.is_changed(first, last)):
                statements.append(self.mark(first, last, first, needs_entry))
                needs_entry = False
            self.mark_blocks(statement, in_function, is_wanted)
            statements.append(statement)
        if needs_entry:  # the function is only a docstring
            line = block[-1].end_lineno
            statements.append(self.mark(line, line, line, is_entry=True))
        return statements

    def mark(self, first: int, last: int, line: int, is_entry: bool = False) -> "Any":
        number = len(self.spans)
        self.spans.append(f"{first}-{last}")
        if is_entry:
            self.entries.add(number)
        at: Any = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}

        def of_marks(name: str) -> "Any":
            return _ast.Attribute(_ast.Constant(PLACEHOLDER, **at), name, _ast.Load(), **at)

        call = _ast.Call(of_marks("hit"), [_ast.Constant(number, **at)], [], **at)
        return _ast.If(of_marks(f"m{number}"), [_ast.Expr(call, **at)], [], **at)


def executes(statement: "Any") -> bool:
    if isinstance(statement, _ast.Expr) and isinstance(statement.value, _ast.Constant):
        return not isinstance(statement.value.value, str)
    if isinstance(statement, _ast.AnnAssign):
        return statement.value is not None
    if isinstance(statement, _ast.ImportFrom):
        return statement.module != "__future__"
    return not isinstance(statement, (_ast.Global, _ast.Nonlocal))


def first_line(statement: "Any") -> int:
    return int(min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])]))


def last_own_line(statement: "Any") -> int:
    """Return the last line of a statement that comes before any block of it."""
    if hasattr(statement, "cases"):
        return int(statement.subject.end_lineno)
    if hasattr(statement, "body"):
        return int(max(statement.lineno, first_line(statement.body[0]) - 1))
    return int(statement.end_lineno)
