"""These tests fail when a private Streamlit API that the server uses changes."""

import asyncio
import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
import streamlit as st
from streamlit import net_util, runtime
from streamlit.testing.v1 import AppTest
from streamlit.web import cli
from streamlit.web.server.server_util import is_url_from_allowed_origins

import xgb_edu
from xgb_edu.server import lifespan, server, streamlit_internals

UPLOAD_SCRIPT = """
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from xgb_edu.server.streamlit_internals import release_uploaded_files

context = get_script_run_ctx()
manager = context.uploaded_file_mgr
manager.add_file(context.session_id, UploadedFileRec("id", "table.csv", "text/csv", b"x,y"))
st.text(len(manager.get_files(context.session_id, ["id"])))
release_uploaded_files()
st.text(len(manager.get_files(context.session_id, ["id"])))
"""


def test_no_other_module_imports_from_streamlit():
    pattern = re.compile(r"^\s*(lazy )?(from streamlit\b|import streamlit\.)", re.MULTILINE)
    paths = Path(xgb_edu.__file__).parent.rglob("*.py")
    assert [path.name for path in paths if pattern.search(path.read_text("utf-8"))] == [
        "streamlit_internals.py"
    ]


def test_streamlit_cli_parses_server_options(monkeypatch):
    arguments = {}
    monkeypatch.setattr(cli.main.commands["run"], "callback", arguments.update)
    monkeypatch.setattr(server, "find_free_port", lambda host, ports: (host, ports[0]))
    with pytest.raises(SystemExit, match=r"^0$"):
        server.run_server("127.0.0.1", 9000, open_browser=False)
    expected = {
        "target": str(server.find_app_script()),
        "server_address": "127.0.0.1",
        "server_port": 9000,
        "server_headless": True,
        "browser_serverAddress": "127.0.0.1",
    }
    assert {name: arguments[name] for name in expected} == expected


def test_internal_ip_comes_from_streamlit(monkeypatch):
    assert not inspect.signature(net_util.get_internal_ip).parameters
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "192.0.2.7")
    assert streamlit_internals.get_internal_ip() == "192.0.2.7"


def test_cross_origin_request_skips_external_ip_lookup(monkeypatch):
    lookups = []
    monkeypatch.setattr(net_util, "get_external_ip", lambda: lookups.append("external"))
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "192.0.2.7")
    monkeypatch.setattr(lifespan, "_run_maintenance", lambda stop_event: None)
    monkeypatch.setattr(lifespan.gc, "freeze", lambda: None)

    async def check_origin():
        async with lifespan.manage_lifespan(None):
            return is_url_from_allowed_origins("http://elsewhere.example")

    # Streamlit must still call the function that the lifespan replaces.
    assert not is_url_from_allowed_origins("http://elsewhere.example")
    assert lookups.pop() == "external"
    with ThreadPoolExecutor(1) as pool:  # Playwright may be running an event loop in this thread.
        assert not pool.submit(asyncio.run, check_origin()).result()
    assert not lookups


def test_release_uploaded_files_removes_session_files():
    app = AppTest.from_string(UPLOAD_SCRIPT).run(timeout=60)
    assert not app.exception
    assert [text.value for text in app.text] == ["1", "0"]


def test_disconnection_check_follows_the_session(monkeypatch):
    active_ids = {"session"}
    instance = create_autospec(runtime.Runtime, instance=True)
    instance.is_active_session.side_effect = active_ids.__contains__
    monkeypatch.setattr(runtime.Runtime, "_instance", instance)
    monkeypatch.setattr(
        streamlit_internals, "get_script_run_ctx", lambda: SimpleNamespace(session_id="session")
    )
    is_disconnected = streamlit_internals.create_disconnection_check()
    assert not is_disconnected()
    active_ids.clear()
    assert is_disconnected()


def test_containers_have_the_declared_type():
    assert isinstance(st.container(), streamlit_internals.Container.__value__)
