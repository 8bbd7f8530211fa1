"""Rules about the package as a whole, which no single module's tests can see."""

import ast
import re
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import writebench_dagster
from tests.support.pages import page
from tests.support.workspace import REPOSITORY

PACKAGE = "writebench_dagster"
TREES = {
    ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for path in (REPOSITORY / PACKAGE).rglob("*.py")
}
PROJECT = tomllib.loads(page("pyproject.toml"))["project"]


def imported(tree):
    """Every module that is imported anywhere in a file, in functions and for type checking too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield inner if (inner := f"{node.module}.{alias.name}") in TREES else node.module


def spelled(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: {each for each in imported(tree) if each in TREES} for name, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(TREES)


def test_every_package_that_is_imported_is_declared():
    extras = PROJECT["optional-dependencies"]
    optional = [*extras["local"], *extras["cluster"], *extras["verifiers"]]
    declared = set(map(spelled, [*PROJECT["dependencies"], *optional]))
    tops = {each.partition(".")[0] for tree in TREES.values() for each in imported(tree)}
    found = packages_distributions()
    needed = {
        top: set(map(spelled, found.get(top, [top]))) for top in tops - sys.stdlib_module_names - {PACKAGE}
    }
    assert "dagster" in needed
    assert [top for top, names in needed.items() if not names & declared] == []


def test_the_range_of_dagster_is_the_one_that_is_tested():
    oldest, newest = re.search(r"OLDEST=(\S+) NEWEST=(\S+)", page("scripts/test-dagster-range")).groups()
    major, minor, _ = map(int, newest.split("."))
    assert f"dagster>={oldest},<{major}.{minor + 1}" in PROJECT["dependencies"]


def test_no_two_classes_share_a_name():
    classes = (node for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(node.name for node in classes).items() if count > 1] == []


def test_only_the_spending_path_and_dagster_make_a_caller_for_a_budget():
    def makes_one(tree):
        calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
        return any(isinstance(func, ast.Name) and func.id.endswith("Caller") for func in calls)

    makers = {name.removeprefix(f"{PACKAGE}.") for name, tree in TREES.items() if makes_one(tree)}
    assert {name for name in makers if not name.startswith("eqbench.")} == {
        "api.spending",
        "resources.models",
    }


def test_the_public_names_exist_and_are_documented():
    text = page("docs/python.md")
    methods = [name for name in vars(writebench_dagster.Workspace) if not name.startswith("_")]
    assert all(getattr(writebench_dagster, name).__name__ == name for name in writebench_dagster.__all__)
    assert [name for name in writebench_dagster.__all__ if f"`{name}`" not in text] == []
    assert [name for name in methods if f"`{name}(" not in text] == []
