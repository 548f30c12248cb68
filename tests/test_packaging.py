"""The package's dependencies and the contents of its wheel."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

lazy from streamlit import config

from benchmarks.server import ROOT


def find_imported_packages(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level != 1:
            names.add("xgb_edu" if node.level else node.module.split(".")[0])
    return names - sys.stdlib_module_names


def test_engine_imports_only_numpy_and_compiler_packages():
    paths = [
        path for path in (ROOT / "xgb_edu/engine").glob("*.py") if path.name != "metrics.py"
    ]  # it uses scikit-learn
    assert set().union(*map(find_imported_packages, paths)) == {"numpy", "numba", "llvmlite", "platformdirs"}


def test_only_server_imports_streamlit():
    importing_packages = {
        path.relative_to(ROOT).parts[1]
        for path in (ROOT / "xgb_edu").rglob("*.py")
        if "streamlit" in find_imported_packages(path)
    }
    assert importing_packages == {"server"}


def test_package_import_loads_no_slow_dependency():
    slow_packages = (
        "{'streamlit', 'sklearn', 'sympy', 'xgboost', 'matplotlib', 'pandas', 'narwhals', 'scipy'}"
    )
    code = f"import sys, xgb_edu; print(sorted({slow_packages} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "[]"


def test_every_import_is_declared_in_requirements():
    requirements = set(re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text(), re.MULTILINE))
    imported_packages = set().union(*map(find_imported_packages, (ROOT / "xgb_edu").rglob("*.py"))) - {
        "xgb_edu",
        "xgboost",
    }
    distributions = packages_distributions()
    assert not [
        name
        for name in imported_packages
        if not requirements & {distribution.lower() for distribution in distributions[name]}
    ]


def test_streamlit_supports_every_configured_option():
    options = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())
    del options["theme"]
    assert {f"{section}.{name}" for section in options for name in options[section]} <= set(
        config.get_config_options()
    )
    assert options["server"]["address"] == "127.0.0.1"


def test_wheel_contains_app_and_data_files(wheel_path):
    names = set(zipfile.ZipFile(wheel_path).namelist())
    site_files = [ROOT / "app.py", ROOT / ".streamlit/config.toml", *ROOT.glob("pages/*.py")]
    assert {f"xgb_edu/site/{path.relative_to(ROOT).as_posix()}" for path in site_files} <= names
    assert {"xgb_edu/data/penguins.csv", "xgb_edu/scenes/static/math.woff2"} <= names
