"""Run the app without its cache warm-up, which would occupy a core for the whole life of a short-lived server."""

import sys

_SCRIPT = """
from xgb_edu.cli import main
from xgb_edu.server import lifespan
lifespan.warm_caches = lambda stop_event: None
main()
"""
COLD_APP_COMMAND = (sys.executable, "-c", _SCRIPT, "--no-browser", "--port={port}")
