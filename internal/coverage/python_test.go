package coverage

import (
	"testing"

	"github.com/earnedpass/earnedpass/internal/testkit"
)

const shapesPy = `"""Shapes."""
from __future__ import annotations
LIMIT = 3  # ran
def one_line(): return 1  # missed
def area(n):
    """The area."""
    if n > 100:  # ran
        return 0  # missed
    elif n < 0:  # ran
        raise ValueError(  # ran
            "negative")  # ran
    try:
        n = max(n, 1)  # ran
    except KeyError:  # missed
        n = 0  # missed
    return n * n  # ran
def stops():
    area(-1)  # ran
    return 1  # missed
def shared(): return 1  # ran
def in_fork(): return 1  # ran
def in_child(): return 1  # ran
def in_thread(): return 1  # ran
`

const testShapesPy = `import multiprocessing, os, subprocess, sys, threading, unittest
import shapes
def forked():
    shapes.in_fork()
    os._exit(0)
class T(unittest.TestCase):
    @classmethod
    def setUpClass(cls): shapes.shared()
    def test_area(self):
        assert shapes.area(2) == 4 and shapes.area.__doc__ == "The area."
        assert not [name for name in dir(shapes) if "earnedpass" in name]
    def test_stops(self): self.assertRaises(ValueError, shapes.stops)
    def test_others(self):
        subprocess.run([sys.executable, "-c", "import shapes; shapes.in_child()"], check=True)
        fork = multiprocessing.get_context("fork").Process(target=forked)
        for job in fork, threading.Thread(target=shapes.in_thread):
            job.start()
            job.join()
`

func TestPythonRunners(t *testing.T) {
	p := newMarkedProject(t, map[string]string{
		"shapes.py": shapesPy, "test_shapes.py": testShapesPy, "unused.py": "X = 1  # missed\n",
	}, testkit.Installed(t, "python/bin")+":")
	for command, prints := range map[string]string{
		"python3 -m unittest":                    "OK",
		"python3 -m pytest -n 1":                 "3 passed",
		"python3 -m pytest --cov=. --cov-branch": "3 passed",
	} {
		record := p.expect(t, command, prints)
		by := func(title string) Origin { return Origin{File: "test_shapes.py", Title: title} }
		p.expectReach(t, record, "area", by("test_area"), by("test_stops"))
		p.expectReach(t, record, "in_child", by("test_others"))
		p.expectReach(t, record, "shared", Origin{})
	}
}

func TestPythonScripts(t *testing.T) {
	p := newMarkedProject(t, map[string]string{
		"tool.py": "import sys, lib\nprint(__name__, sys.argv, lib.f(), 1 is 1)  # ran\nlib.f(sys.argv)  # ran\n" +
			"print('end')  # missed\n",
		"lib.py":    "def f(n=1):\n    return 1 / n  # ran\n",
		"broken.py": "def (:  # missed\n",
		"run.sh":    "python3 -I -c pass\n",
	}, "")
	const both = "unhooked { python3 tool.py a; echo $?; python3 -c 'import broken'; } 2>&1 | sed \"s|$PWD||\""
	plain, _ := p.run(t, both, nil)
	p.expect(t, both, plain.Stdout)
	if _, record := p.run(t, "unhooked PYTHONPATH=. python3 tool.py", p.targets); !record.RanAny(p.targets) {
		t.Error("nothing ran under the command's own PYTHONPATH")
	}
	if _, record := p.run(t, "unhooked true", p.targets); len(record) > 0 {
		t.Errorf("with no Python, the record is %v", record)
	}
	for _, command := range []string{
		`python3 -c 'import lib'; bash run.sh`,
		`python3 -c 'import lib, subprocess, sys; subprocess.run([sys.executable, "-c", ""], env={})'`,
		`python3 -c 'import lib'; flag=-S; python3 $flag -c 'import lib'`,
		`cp lib.py other.py; python3 -c 'import lib, other'`,
		`python3 -c 'import runpy; runpy.run_path("lib.py")'`,
		`python3 -c 'exec(open("lib.py").read())'`,
	} {
		p.expectDoubt(t, "unhooked "+command, "lib.py")
	}
}
