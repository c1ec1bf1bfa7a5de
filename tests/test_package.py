"""The package as it ships, and the directions that its imports may take."""

import ast
import json
import shutil
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
EVERYWHERE = {"errors", "processes", "spelling", "staging", "system", "terminal", "version"}
MAY_IMPORT = {
    "study": set(),
    "results": set(),
    "editions": {"results"},
    "tables": {"results", "study"},
    "pricing": {"results", "study", "tables"},
    "analysis": {"pricing", "results", "study", "tables"},
    "render": {"editions", "results"},
    "ledger": {"editions", "results"},
    "runs": {"analysis", "editions", "ledger", "pricing", "render", "results", "study", "tables"},
    "delivery": {"editions", "ledger", "render", "results", "study"},
    "schedule": {"delivery", "editions", "ledger", "results", "runs", "study"},
    "regressor": {"api"},
    "api": {"editions", "pricing", "render", "results", "runs", "study", "tables"},
}
# Libraries that would blur a stage's job.
NEVER = {
    "analysis": {"jinja2", "matplotlib", "weasyprint", "pathlib"},
    "pricing": {"jinja2", "matplotlib", "weasyprint"},
    "render": {"sklearn", "lightgbm", "pandas"},
    "results": {"numpy", "pandas"},
    "study": {"numpy", "pandas"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_go_one_way():
    wrong = []
    for path in (ROOT / "reportgen").rglob("*.py"):
        part = path.relative_to(ROOT / "reportgen").parts[0].removesuffix(".py")
        if part in ("cli", "__init__", "__main__"):
            continue
        allowed = EVERYWHERE | {part} | (set() if part in EVERYWHERE else MAY_IMPORT[part])
        wrong += [
            f"{path.relative_to(ROOT)} imports {'.'.join(name)}"
            for name in imports(path)
            if name[0] in NEVER.get(part, ()) or (name[0] == "reportgen" and name[1] not in allowed)
        ]
    assert wrong == []


def test_no_import_runs_in_a_circle():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "reportgen").rglob("*.py")
    }
    needs = {
        module: {
            next((m for m in (".".join(name), ".".join(name[:-1])) if m in paths), None)
            for name in imports(path)
        }
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(needs).static_order()) == {*paths, None}


def test_a_fit_loads_little_of_scikit_learn_and_leaves_the_rest_to_its_caller():
    program = """
import sys, reportgen
reportgen.fit("data/ames.csv", target="price", features=["area"], jobs=1)
assert not {"scipy.stats", "sklearn.linear_model"} & set(sys.modules)
assert (sys.get_lazy_imports(), sys.get_lazy_imports_filter()) == ("normal", None)
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
x = [[n] for n in range(20)]
search = GridSearchCV(LinearRegression(), {"fit_intercept": [False, True]}).fit(x, range(5, 25))
assert search.best_params_ == {"fit_intercept": True}
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_the_wheel_is_whole_and_runs_elsewhere(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    wanted = set()
    for folder in ("reportgen", "templates", "data"):
        scraps = shutil.ignore_patterns("__pycache__", "output")
        shutil.copytree(ROOT / folder, source / folder, ignore=scraps)
        paths = (path.relative_to(source) for path in (source / folder).rglob("*.*"))
        wanted |= {"reportgen/" + path.as_posix().removeprefix("reportgen/") for path in paths}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    built = subprocess.run([sys.executable, "-c", build], cwd=source, capture_output=True)
    assert (built.returncode, b"Warning" in built.stderr) == (0, False)
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert wanted - set(wheel.namelist()) == set()
        wheel.extractall(site)
    subprocess.run([sys.executable, "-m", "reportgen", "demo"], cwd=site, check=True)
    results = json.loads((site / "output/boston/latest/results.json").read_bytes())
    assert results["tree"]["tuned_depth"] == 4
