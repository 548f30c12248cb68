"""Server startup: the bind address, the announced URL and the allocator."""

import socket
from types import SimpleNamespace

import pytest

from xgb_edu.server import server, streamlit_internals


@pytest.mark.parametrize(("host", "is_shared"), [("127.0.0.1", False), ("192.0.2.7", True)])
def test_url_is_announced_only_for_non_loopback_host(host, is_shared, monkeypatch, capsys):
    streamlit_arguments = []
    monkeypatch.setattr(server, "find_free_port", lambda host, ports: (host, ports[0]))
    monkeypatch.setattr(streamlit_internals.cli, "main", streamlit_arguments.extend)
    server.run_server(host, 9000, open_browser=False)
    output = capsys.readouterr().out
    assert f"--server.address={host}" in streamlit_arguments
    assert (f"http://{host}:9000" in output and "Anyone on this network can connect" in output) == is_shared


@pytest.mark.parametrize(
    ("default_route_ip", "active_interfaces", "expected_text"),
    [
        ("192.0.2.9", {"lo", "wifi"}, "room: http://192.0.2.9:9000\n"),
        ("127.0.0.1", {"lo", "wifi"}, "room: http://192.0.2.7:9000\n"),
        (None, {"lo", "wifi", "cable"}, "room: http://192.0.2.7:9000 or http://198.51.100.3:9000\n"),
        ("127.0.0.1", {"lo"}, "on no network"),
    ],
)
def test_announced_url_is_never_loopback(
    default_route_ip, active_interfaces, expected_text, monkeypatch, capsys
):
    ips_by_interface = {"lo": "127.0.0.1", "wifi": "192.0.2.7", "cable": "198.51.100.3"}
    entries = {
        name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in ips_by_interface.items()
    }
    monkeypatch.setattr(server.psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(
        server.psutil,
        "net_if_stats",
        lambda: {name: SimpleNamespace(isup=name in active_interfaces) for name in ips_by_interface},
    )
    monkeypatch.setattr(streamlit_internals, "get_internal_ip", lambda: default_route_ip)
    monkeypatch.setattr(server, "find_free_port", lambda host, ports: (host, ports[0]))
    monkeypatch.setattr(streamlit_internals.cli, "main", lambda _: None)
    server.run_server("0.0.0.0", 9000, open_browser=False)
    output = capsys.readouterr().out
    assert expected_text in output
    assert "127.0.0.1" not in output


def test_port_in_use_error_names_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(ValueError, match=f"Cannot listen on 127.0.0.1, port {port}"):
            server.run_server("127.0.0.1", port, open_browser=False)


def test_single_arena_is_set_before_streamlit_starts(monkeypatch):
    calls = []
    monkeypatch.setattr(server, "find_free_port", lambda host, ports: (host, ports[0]))
    monkeypatch.setattr(server.allocator, "use_single_arena", lambda: calls.append("heap"))
    monkeypatch.setattr(streamlit_internals.cli, "main", lambda _: calls.append("streamlit"))
    server.run_server("127.0.0.1", 9000, open_browser=False)
    assert calls == ["heap", "streamlit"]
