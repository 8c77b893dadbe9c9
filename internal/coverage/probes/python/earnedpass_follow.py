"""Has a process run the target files with marks in them, and logs each way in which a line could run unseen.

The log has a line for each event, with tabs between its fields. python.go reads it.
Only modules that Python has already loaded are imported: any other would cost time, and could hide the project's.
"""

import _frozen_importlib_external as importers  # type: ignore[import-not-found, unused-ignore]
import _warnings
import os
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, TracebackType
    from typing import Any, Callable

HERE: str = globals()["__earnedpass_folder__"]
LOG = os.path.join(HERE, "log")
TEST = "EARNEDPASS_TEST"  # a runner's hook keeps the current test's file and title here

# Tests may replace these in their modules.
open_file, read_file, write_file, close_file, stat = posix.open, posix.read, posix.write, posix.close, posix.stat
plain_compile, plain_exec = compile, exec
plain_get_code = importers.SourceFileLoader.get_code
plain_source_to_code = importers.SourceFileLoader.source_to_code
IMPORTS_UNDER_WAY = getattr(sys.modules["_frozen_importlib"], "_module_locks", ())


def log(*fields: object) -> None:
    """Write at once, since a process may end with no exit handler."""
    try:
        file = open_file(LOG, posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT, 0o666)
        try:
            write_file(file, ("\t".join(map(str, fields)).replace("\n", " ") + "\n").encode(errors="replace"))
        finally:
            close_file(file)
    except OSError:
        pass  # the measurement is over, and the process was left running


def read(path: str) -> bytes:
    file = open_file(path, posix.O_RDONLY)
    try:
        return read_file(file, stat(file).st_size)
    finally:
        close_file(file)


class Target:
    """A file to measure."""

    def __init__(self, number: str, size: str, lines: str, path: str, installed: str) -> None:
        self.number, self.size, self.lines, self.path = number, int(size), lines, path
        self.installed = installed  # how the path of an installed copy ends
        self.code: CodeType | None = None

    def source(self) -> bytes:
        return read(f"{HERE}/{self.number}.source")

    def marked(self, filename: str) -> "CodeType":
        if self.code is None or self.code.co_filename != filename:
            marker: dict[str, Any] = {"__name__": "earnedpass_mark"}
            plain_exec(plain_compile(read(HERE + "/earnedpass_mark.py"), read.__code__.co_filename, "exec"), marker)
            lines = set(map(int, self.lines.split()))
            self.code, spans = marker["compile_marked"](self.source(), filename, lines, self.hit)
            log("loaded", self.number, *spans)
        return self.code

    def hit(self, marks: object, name: str, span: str, is_entry: bool) -> None:
        setattr(marks, name, False)
        if is_entry:
            entered.append((marks, name))
        event = ("ran", self.number, span, "" if IMPORTS_UNDER_WAY else current_test)
        if event not in logged:
            logged.add(event)
            log(*event)


TARGETS = [Target(*row.split("\t")) for row in os.fsdecode(read(HERE + "/targets")).split("\n")]
BY_SIZE: "dict[int, list[Target]]" = {}
for each in TARGETS:
    BY_SIZE.setdefault(each.size, []).append(each)

current_test = os.environ.get(TEST, "")
entered: "list[tuple[object, str]]" = []  # the first marks of the functions that the current test has run
logged: "set[tuple[str, ...]]" = set()


def with_same_text(path: str) -> "list[Target]":
    try:
        return [target for target in BY_SIZE.get(stat(path).st_size, ()) if read(path) == target.source()]
    except (OSError, ValueError):
        return []


def target_at(path: str) -> "Target | None":
    for target in with_same_text(path):
        if os.path.realpath(path) == target.path:
            return target
    return None


def get_code(loader: "Any", fullname: str) -> "Any":
    """Give an import a target's marked code, for which no .pyc file is read or written."""
    path = loader.get_filename(fullname)
    target = target_at(path)
    if target and type(loader).source_to_code is plain_source_to_code:
        try:
            return target.marked(path)
        except (SyntaxError, ValueError, RecursionError):
            pass  # Python reports the fault in its own way
    return plain_get_code(loader, fullname)


def run_script(target: Target, filename: str) -> None:
    """Run a script's marked code in place of its own, which Python is about to run."""
    filters: Any = _warnings.filters
    filters.insert(0, ("ignore", None, Warning, None, 0))  # Python has compiled it once, and warned then
    try:
        code = target.marked(filename)
    finally:
        del filters[0]
    try:
        plain_exec(code, vars(sys.modules["__main__"]))
    except BaseException:
        hide_own_frames()
        raise
    raise SystemExit


def hide_own_frames() -> None:
    plain_hook = sys.excepthook

    def hook(kind: "type[BaseException]", error: BaseException, frames: "TracebackType | None") -> None:
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        plain_hook(kind, error.with_traceback(frames), frames)

    sys.excepthook = hook


def on_run_file(*_: object) -> None:
    if target_at(sys.argv[0]):
        audit.__cantrace__ = True  # type: ignore[attr-defined]  # the script will run inside it


def on_exec(code: "Any") -> None:
    filename = getattr(code, "co_filename", "<")
    if filename.startswith("<") or any(code is target.code for target in TARGETS):
        return
    is_script = sys._getframe(1).f_back is None
    script = target_at(filename) if is_script else None
    if script:
        run_script(script, filename)
    copied = with_same_text(filename)
    for target in TARGETS:
        if target in copied or filename == target.path or filename.endswith(target.installed):
            log("unmarked", target.number)


def on_compile(source: object, filename: object) -> None:
    if filename == "<string>" and isinstance(source, bytes):  # as in exec(file.read())
        for target in BY_SIZE.get(len(source), ()):
            if source == target.source():
                log("unmarked", target.number)


def on_import(_: object, extension: "str | None", *__: object) -> None:
    if extension:  # it may be a target that was compiled to machine code
        folder, _, name = extension.rpartition("/")
        source = f"{folder}/{name.partition('.')[0]}.py"
        for target in TARGETS:
            if source == target.path or source.endswith(target.installed):
                log("unmarked", target.number)


def on_putenv(name: bytes, value: bytes) -> None:
    global current_test
    if name == TEST.encode():
        current_test = value.decode(errors="replace")
        while entered:
            setattr(*entered.pop(), True)


def on_child(command: "Any", environment: "Any") -> None:
    variables = os.environ if environment is None else environment
    if HERE not in str(variables.get("PYTHONPATH", "")):
        log("lost")
    words = command if isinstance(command, (list, tuple)) else [command]
    log("child", " ".join(word.decode(errors="replace") if isinstance(word, bytes) else str(word) for word in words))


LISTENERS: "dict[str, Callable[..., None]]" = {
    "cpython.run_file": on_run_file,
    "exec": on_exec,
    "compile": on_compile,
    "import": on_import,
    "os.putenv": on_putenv,
    "subprocess.Popen": lambda _, command, __, environment: on_child(command, environment),
    "os.exec": lambda _, command, environment: on_child(command, environment),
    "os.posix_spawn": lambda _, command, environment: on_child(command, environment),
    "os.system": lambda command: on_child(command, None),
}


def audit(event: str, args: "tuple[Any, ...]") -> None:
    if event in LISTENERS:
        LISTENERS[event](*args)


def load_hidden() -> None:
    """Load the next sitecustomize on the path. Any before this one has loaded already."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    passed = folders[: folders.index(HERE) + 1]
    spec = importers.PathFinder.find_spec("sitecustomize", [folder for folder in folders if folder not in passed])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = hidden = sys.modules["_frozen_importlib"].module_from_spec(spec)
        spec.loader.exec_module(hidden)


if plain_get_code.__globals__.get("__name__") != __name__:  # another sitecustomize may load ours again
    importers.SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment, unused-ignore]
    sys.addaudithook(audit)
    log("started")
    load_hidden()
