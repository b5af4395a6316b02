"""No modules import each other in a circle, in Rust or in the Blender extension, whose packages have one order."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

CRATES = Path(__file__).parent.parent / "crates"
EXTENSION = CRATES / "fulmen-blender" / "extension"
# Each may import only those before it.
EXTENSION_PACKAGES = ["common", "settings", "worker", "nodes", "rig", "export", "live", "authoring", "ui"]
PATH = re.compile(r"(?:\w+::)+(?:\w+|\{)")


def paths(tree):
    """The paths in a use tree: `a::{b, c::d}` gives a::b and a::c::d."""
    while group := re.search(r"((?:\w+::)+)\{([^{}]*)\}", tree):
        items = ", ".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())
        tree = tree[: group.start()] + items + tree[group.end() :]
    return [tuple(path.split("::")) for path in PATH.findall(tree)]


def read_modules(source):
    """Each module's code, less comments and unit tests."""
    modules = {}
    for file in source.rglob("*.rs"):
        name = file.relative_to(source).with_suffix("").parts
        if name[-1] not in ("main", "tests"):
            code = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
            modules[name[:-1] if name[-1] in ("mod", "lib") else name] = re.sub(r"//.*", "", code)
    return modules


def imports(modules):
    """For each module, the modules that define what it uses. A re-export is followed, and is itself no use."""
    export = re.compile(r"^pub(?:\(\w+\))? use ([^;]*);", re.MULTILINE)

    def absolute(module, path):
        if path[0] in ("crate", "self"):
            return (() if path[0] == "crate" else module) + path[1:]
        if path[0] == "super":
            return absolute(module[:-1], path[1:] if path[1] == "super" else ("self", *path[1:]))
        return module + path if (*module, path[0]) in modules else None

    exports = {
        (*module, path[-1]): absolute(module, path)
        for module, code in modules.items()
        for path in paths(" ".join(export.findall(code)))
    }

    def owner(path):
        if path is None:
            return None
        module = max((path[:length] for length in range(len(path) + 1) if path[:length] in modules), key=len)
        item = path[: len(module) + 1]
        return owner(exports[item]) if item in exports and item != module else module

    return {
        module: {owner(absolute(module, path)) for path in paths(export.sub("", code))} - {None, module}
        for module, code in modules.items()
    }


def check(modules):
    """Raises for a circle of files, or of the folders that they are in."""
    graph = {module: set() for module in modules}
    for module, used in imports(modules).items():
        for other in used:
            graph[module].add(other)
            parting = next((at for at, (a, b) in enumerate(zip(module, other, strict=False)) if a != b), None)
            if parting is not None:
                graph.setdefault((*module[: parting + 1], "*"), set()).add((*other[: parting + 1], "*"))
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("source", sorted(CRATES.glob("*/src")), ids=lambda source: source.parent.name)
def test_modules_have_an_order(source):
    check(read_modules(source))


def test_nothing_that_runs_under_a_lock_uses_rayon():
    """Objects are posed, and bolts are grown, while other rayon tasks wait for them.

    A worker that used rayon there could pick up one of those tasks, and wait for itself. So of the crates that pose and
    grow, only the writers and the module that hands out the work may use rayon.
    """
    allowed = r"write/|tubes/|fulmen-sim/src/tasks\.rs"
    crates = ["alembic-ogawa", "vdb-grids", "fulmen-geo", "fulmen-io", "fulmen-sim"]
    files = [file for crate in crates for file in (CRATES / crate / "src").rglob("*.rs")]
    users = [file.as_posix() for file in files if re.search(r"\brayon::", file.read_text().split("#[cfg(test)]")[0])]
    assert users
    assert [user for user in users if not re.search(allowed, user)] == []


def test_only_the_simulation_hands_out_tasks():
    """Effects grow their bolts while other tasks wait, so they may only write plans."""
    used = imports(read_modules(CRATES / "fulmen-sim" / "src"))
    assert {module[0] for module, others in used.items() if ("tasks",) in others} == {"simulation"}


def test_a_circle_through_a_re_export_is_found():
    with pytest.raises(graphlib.CycleError):
        check({(): "pub use a::{A, C};", ("a",): "use super::b::B;", ("b",): "use crate::{A};"})


def python_imports(sources):
    """For each module, the modules that it imports by a relative path. Both are given as tuples of names."""
    graph = {}
    for module, code in sources.items():
        graph[module] = set()
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom) and node.level > 0:
                origin = module[: -node.level] + tuple(node.module.split(".") if node.module else ())
                for alias in node.names:
                    submodule = (*origin, alias.name)
                    graph[module].add(submodule if submodule in sources else origin)
    return graph


def check_extension(sources):
    """Raises for a circle of modules, and for an import from a later package."""
    graph = python_imports(sources)
    for module, imported in graph.items():
        # The files beside the packages register them all.
        if len(module) > 1:
            allowed = EXTENSION_PACKAGES[: EXTENSION_PACKAGES.index(module[0]) + 1]
            for other in imported:
                assert other[0] in allowed, f"{'.'.join(module)} must not import {'.'.join(other)}"
    graphlib.TopologicalSorter(graph).prepare()


def test_the_extensions_packages_have_an_order():
    files = EXTENSION.rglob("*.py")
    sources = {file.relative_to(EXTENSION).with_suffix("").parts: file.read_text("utf-8") for file in files}
    assert {module[0] for module in sources if len(module) > 1} == set(EXTENSION_PACKAGES)
    assert {module[0] for module in sources if len(module) == 1} == {"__init__", "addon", "no_numpy"}
    check_extension(sources)


def test_an_import_from_a_later_package_and_a_circle_inside_one_are_found():
    with pytest.raises(AssertionError, match="rig.parts must not import ui.panels"):
        check_extension({("rig", "parts"): "from ..ui import panels", ("ui", "panels"): ""})
    with pytest.raises(graphlib.CycleError):
        check_extension({("rig", "parts"): "from . import flash", ("rig", "flash"): "from .parts import ROLE"})
