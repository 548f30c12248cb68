"""Every use of Streamlit's private API.

requirements.txt bounds Streamlit's version, and tests/server/test_streamlit_internals.py checks each use.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

from streamlit import net_util, runtime
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.web import cli

type Container = DeltaGenerator  # The type that `st.container` and `st.columns` create.


def run_app(script_path: Path, options: Mapping[str, object]) -> None:
    """Execute `streamlit run` in this process. The keys of `options` are Streamlit's configuration options."""
    cli.main(["run", str(script_path), *(f"--{name}={value}" for name, value in options.items())])


def get_internal_ip() -> str | None:
    """Return the IP address of the network interface that has the default route."""
    return net_util.get_internal_ip()


def disable_external_ip_lookup() -> None:
    """Stop Streamlit from querying an internet service for this host's IP address on cross-origin requests."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def create_disconnection_check() -> Callable[[], bool]:
    """Return a function that any thread can call to check whether this script's session has disconnected."""
    context = get_script_run_ctx()
    if not context or not runtime.exists():
        return lambda: False
    return lambda: not runtime.get_instance().is_active_session(context.session_id)


def release_uploaded_files() -> None:
    """Free this session's uploads, which Streamlit retains without a memory limit while the uploader exists."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)
