"""Start the app's server."""

import ipaddress
import socket
import sys
from pathlib import Path

import psutil

from ..engine.errors import InputError
from . import allocator, streamlit_internals

DEFAULT_PORT = 8501


def find_app_script() -> Path:
    """Return the path of app.py, which is inside the package in a wheel and next to it in a checkout."""
    package_directory = Path(__file__).resolve().parent.parent
    return (
        package_directory / "site" / "app.py"
        if (package_directory / "site").is_dir()
        else package_directory.parent / "app.py"
    )


def find_free_port(host: str, ports: range) -> tuple[str, int]:
    """Return the IP address of `host` and the first of `ports` that can be bound."""
    last_error: OSError | None = None
    for port in ports:
        try:
            with socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ) as probe:
                return probe.getsockname()[0], port
        except OSError as error:
            last_error = error
    raise InputError(
        f"Cannot listen on {host}, port {ports[0]}: {last_error}. Choose another --host or --port."
    )


def list_lan_addresses() -> list[str]:
    """Return the IP address on the default route or, without one, those of all active interfaces."""
    default_route_ip = streamlit_internals.get_internal_ip()
    if default_route_ip and not ipaddress.ip_address(default_route_ip).is_loopback:
        return [default_route_ip]
    active_interfaces = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    addresses = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in active_interfaces and entry.family == socket.AF_INET
    ]
    return [str(ip) for ip in sorted(addresses, key=lambda ip: ip.is_link_local) if not ip.is_loopback]


def run_server(host: str, port: int | None, open_browser: bool) -> None:
    address, port = find_free_port(
        host, range(port, port + 1) if port else range(DEFAULT_PORT, DEFAULT_PORT + 50)
    )
    bind_ip = ipaddress.ip_address(address)
    client_addresses = list_lan_addresses() if bind_ip.is_unspecified else [address]
    if not bind_ip.is_loopback:
        urls = " or ".join(f"http://{f'[{ip}]' if ':' in ip else ip}:{port}" for ip in client_addresses)
        print(
            f"Share this address with the room: {urls}"
            if client_addresses
            else "This computer is on no network, so there is no address to share. Join one and start again."
        )
        print("Anyone on this network can connect. There is no password, and traffic is not encrypted.")
        sys.stdout.flush()
    # With `browser.serverAddress` set, Streamlit skips its external IP lookup.
    options = {
        "server.address": address,
        "server.port": port,
        "server.headless": not open_browser,
        "browser.serverAddress": client_addresses[0] if client_addresses else "localhost",
    }
    allocator.use_single_arena()  # Streamlit starts threads before it loads the app.
    streamlit_internals.run_app(find_app_script(), options)
