"""Pack the checker's modules into source code that needs only NumPy."""

import base64
import json
import textwrap
import zlib
from functools import cache
from importlib.resources import files

from .resources import MODEL_EXAMPLES

# In import order. These modules must run on Python 3.10, and import only NumPy and each other.
BUNDLED_MODULES = (
    *("reference", "cases", "shrinking", "rules", "values", "splits", "trees", "tasks", "mistakes"),
    *("execution", "loading", "grading", "drawing", "model_comparison", "report", "checker"),
)
_LOADER_TEMPLATE = '''\
def _load_checker():
    """Import the checker's modules, which are compressed so that you do not see a solution by accident."""
    import base64, json, sys, types, zlib

    package = sys.modules["xgb_edu_lab"] = types.ModuleType("xgb_edu_lab")
    package.__path__ = []
    for name, source in json.loads(zlib.decompress(base64.b64decode(_MODULES))).items():
        module = sys.modules["xgb_edu_lab." + name] = types.ModuleType("xgb_edu_lab." + name)
        module.__package__ = "xgb_edu_lab"
        exec(compile(source, "<checker>", "exec"), vars(module))
    return module


_MODULES = """
{}
"""
'''


@cache
def render_loader() -> str:
    """Return source code that defines `_load_checker()`, which returns the module `checker`."""
    sources = {"resources": f"MODEL_EXAMPLES = {MODEL_EXAMPLES!r}"}
    sources |= {
        name: files(__package__).joinpath(f"{name}.py").read_text("utf-8") for name in BUNDLED_MODULES
    }
    encoded = base64.b64encode(zlib.compress(json.dumps(sources).encode())).decode()
    return _LOADER_TEMPLATE.format("\n".join(textwrap.wrap(encoded, 4000)))
