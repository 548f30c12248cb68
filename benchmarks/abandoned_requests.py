"""Measure the server's CPU time for ten abandoned requests: `python -m benchmarks.abandoned_requests`.

Each request trains its own run, and its client disconnects early. The baseline is one completed request.
"""

import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from .server import run_server
from .server_process import find_server_process, wait_until_idle

REQUEST_COUNT = 10
DISCONNECT_DELAY_SECONDS = 0.2
FRAME_PATH = "/stage/frame?_page=train&dataset=penguins&n_estimators=300&max_depth=6&min_child_weight=0&learning_rate=0.01"


def send_request(url: str, reg_lambda: int) -> HTTPConnection:
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", f"{FRAME_PATH}&reg_lambda={reg_lambda}")
    return connection


def read_cpu_seconds_when_idle(server: psutil.Process) -> float:
    wait_until_idle(server)
    cpu_times = server.cpu_times()
    return cpu_times.user + cpu_times.system


def main() -> None:
    with run_server() as url:
        server = find_server_process()
        start_seconds = read_cpu_seconds_when_idle(server)
        with closing(send_request(url, REQUEST_COUNT)) as connection:
            connection.getresponse().read()
        completed_seconds = read_cpu_seconds_when_idle(server) - start_seconds
        with ExitStack() as connections:
            for reg_lambda in range(REQUEST_COUNT):
                connections.enter_context(closing(send_request(url, reg_lambda)))
            time.sleep(DISCONNECT_DELAY_SECONDS)
        abandoned_seconds = read_cpu_seconds_when_idle(server) - start_seconds - completed_seconds
    print(f"One completed request: {completed_seconds:.2f} s of CPU time")
    print(
        f"{REQUEST_COUNT} requests abandoned after {DISCONNECT_DELAY_SECONDS} s: {abandoned_seconds:.2f} s, "
        f"{abandoned_seconds / completed_seconds:.2f}× one completed request"
    )


if __name__ == "__main__":
    main()
