"""Load-test one server with a class of clients on loopback: `python -m benchmarks.classroom [SCENARIO]`.

Clients request frames as the frontend does. Latency runs from a request to its complete response, so the
frontend's prefetching hides none of it. Every loop is bounded.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from xgb_edu.course import COURSE

from .browser import PROJECTOR_VIEWPORT, launch_chromium
from .server import find_server_process, read_cpu_seconds, run_server, wait_until_idle
from .student import Location, Student, request_frame
from .timing import report_timings, run_baseline_server, time_baseline_steps
from .uploads import generate_csv, upload_table

CLIENT_COUNT, SOAK_CLIENT_COUNT = 30, 10
STUDENT_COUNT, ACTION_COUNT, ACTION_INTERVAL_SECONDS = 120, 6, 5
OWN_LAMBDA_CLIENT_COUNT, UPLOAD_CLIENT_COUNT = 45, 3
LARGE_RUN_QUERY = "n_estimators=100&max_depth=6"
MAX_COST_QUERY = (
    "dataset=penguins&n_estimators=500&max_depth=12&min_child_weight=0&reg_lambda=0&learning_rate=0.01"
)


class Client:
    """A simulated browser tab with its own Streamlit session."""

    def __init__(self, url: str) -> None:
        self.url, self.query = url, ""
        stream_url = url.replace("http", "ws") + "/_stcore/stream"
        connection = connect(stream_url, max_size=None, proxy=None, open_timeout=120, ping_interval=None)
        self._exit_stack = ExitStack()
        self.socket = self._exit_stack.enter_context(connection)

    def close(self) -> None:
        self._exit_stack.close()

    def rerun_script(self, query: str = "", page: str = "") -> None:
        request, self.query = BackMsg(), query
        request.rerun_script.query_string, request.rerun_script.page_name = query, page
        self.socket.send(request.SerializeToString())
        while True:
            response = ForwardMsg.FromString(self.socket.recv(timeout=300, decode=False))
            if response.delta.new_element.HasField("exception"):
                raise RuntimeError(response.delta.new_element.exception.message)
            if response.HasField("script_finished"):
                return

    def fetch_frame(self, step_index: int) -> None:
        request_frame(self.url, Location("train", f"{self.query}&position={step_index}"))


@dataclass(frozen=True)
class Workload:
    """The requests of each client. `{reg_lambda}` in `query` takes a different value for each client."""

    query: str
    interval_seconds: float
    step_count: int
    page: str = "train"
    request_step: Callable[[Client, int], None] = Client.fetch_frame


def measure_latencies(url: str, workload: Workload) -> list[float]:
    """Return the milliseconds of every step. Each client starts after a random delay and keeps a fixed rate."""
    clients = [Client(url) for _ in range(CLIENT_COUNT)]
    for index, client in enumerate(clients):
        client.rerun_script(workload.query.format(reg_lambda=index + 2), workload.page)

    def run_client(client: Client, delay: float) -> list[float]:
        latencies = []
        with closing(client):
            time.sleep(delay)
            for step_index in range(workload.step_count):
                start_time = time.perf_counter()
                workload.request_step(client, step_index)
                latencies.append(1000 * (time.perf_counter() - start_time))
                time.sleep(max(0, workload.interval_seconds - latencies[-1] / 1000))
        return latencies

    delays = np.random.default_rng(0).uniform(0, workload.interval_seconds, CLIENT_COUNT)
    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        return [latency for latencies in pool.map(run_client, clients, delays) for latency in latencies]


def train_repeatedly(url: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with closing(Client(url)) as client:
        for seed in count():
            if time.monotonic() > deadline:
                return
            client.rerun_script(f"{MAX_COST_QUERY}&random_state={seed}", "train")
            client.fetch_frame(0)


def run_load_tests() -> None:
    with launch_chromium() as browser:
        idle_baseline = time_baseline_steps(browser, 15)
    with run_baseline_server() as url:
        workload = Workload("", 2, 4, page="", request_step=lambda client, _: client.rerun_script())
        loaded_baseline = measure_latencies(url, workload)
    report_timings("baseline, unloaded", idle_baseline, idle_baseline)
    report_timings(f"baseline, {CLIENT_COUNT} viewers", loaded_baseline, loaded_baseline)
    with run_server() as url, ThreadPoolExecutor(1) as pool:
        latencies = measure_latencies(url, Workload("dataset=moons", 2, 12))
        report_timings("one lesson, against the loaded baseline", latencies, loaded_baseline)

        process = find_server_process()
        start_cpu_seconds = read_cpu_seconds(process)
        latencies = measure_latencies(url, Workload("dataset=penguins&n_estimators=200", 0, 1))
        report_timings(
            "all opening one heavy link at once, against the unloaded baseline", latencies, idle_baseline
        )
        print(f"That took the server {read_cpu_seconds(process) - start_cpu_seconds:.1f} s of CPU")

        latencies = measure_latencies(url, Workload("dataset=moons&reg_lambda={reg_lambda}", 5, 6))
        report_timings("own settings, against the unloaded baseline", latencies, idle_baseline)

        training_future = pool.submit(train_repeatedly, url, 35)
        latencies = measure_latencies(url, Workload("dataset=blobs", 2, 10))
        report_timings("beside the heaviest run, likewise", latencies, idle_baseline)
        training_future.result()


def measure_scene_actions(url: str) -> tuple[list[float], float]:
    """Start each student on a different scene. Return each request's milliseconds, and the CPU ms per action."""
    process, latencies = find_server_process(), []

    def time_request(location: Location) -> bytes:
        start_time = time.perf_counter()
        content = request_frame(url, location)
        latencies.append(1000 * (time.perf_counter() - start_time))
        return content

    def run_student(student: Student, first_action_time: float) -> None:
        for action_index in range(ACTION_COUNT):
            time.sleep(max(0, first_action_time + action_index * ACTION_INTERVAL_SECONDS - time.monotonic()))
            student.perform_action()
            student.prefetch_frames()

    locations = [Location(chapter.page, f"at={scene.id}") for chapter in COURSE for scene in chapter.scenes]
    students = [
        Student(time_request, locations[index * len(locations) // STUDENT_COUNT], seed=index)
        for index in range(STUDENT_COUNT)
    ]
    for student in students:
        student.prefetch_frames()
    wait_until_idle(process)
    latencies.clear()
    start_cpu_seconds = read_cpu_seconds(process)
    delays = np.random.default_rng(0).uniform(0, ACTION_INTERVAL_SECONDS, STUDENT_COUNT)
    with ThreadPoolExecutor(STUDENT_COUNT) as pool:
        list(pool.map(run_student, students, time.monotonic() + delays))
    return latencies, 1000 * (read_cpu_seconds(process) - start_cpu_seconds) / (STUDENT_COUNT * ACTION_COUNT)


def run_scenes_test() -> None:
    with launch_chromium() as browser:
        baseline = time_baseline_steps(browser, 8)
    report_timings("baseline, unloaded", baseline, baseline)
    with run_server() as url:
        latencies, cpu_ms = measure_scene_actions(url)
    report_timings(f"{STUDENT_COUNT} students on different scenes", latencies, baseline)
    request_ratio = len(latencies) / (STUDENT_COUNT * ACTION_COUNT)
    print(f"An action made {request_ratio:.1f} requests and took the server {cpu_ms:.1f} ms of CPU")


def measure_step_cpu_ms(url: str, clients: Sequence[tuple[str, str]], positions: range) -> float:
    """Return the server's CPU ms per step, as `clients`, each a (query, cookie header), step in turn.

    The first of `positions` trains the runs, and is not measured.
    """

    def request_steps(position: int) -> None:
        for query, cookie in clients:
            content = request_frame(url, Location("train", f"{query}&position={position}"), cookie)
            frame = json.loads(content)
            if frame["layout"] != "player" or frame["refused"]:
                raise RuntimeError(f"The player rejected {query}: {frame['refused'] or frame['panels']}")

    process = find_server_process()
    request_steps(positions[0])
    start_cpu_seconds = read_cpu_seconds(process)
    for position in positions[1:]:
        request_steps(position)
    return 1000 * (read_cpu_seconds(process) - start_cpu_seconds) / (len(clients) * len(positions[1:]))


def report_cache_retention(url: str, clients: Sequence[tuple[str, str]], control_count: int) -> None:
    """Compare all `clients` with the first `control_count`. A ratio near 1 means that every run stayed cached."""
    wait_until_idle(find_server_process())
    control_ms, class_ms = (
        measure_step_cpu_ms(
            url,
            # Each group has its own gamma, so that it cannot hit the other's cached frames.
            [(f"{query}&gamma={index / 1000}", cookie) for query, cookie in group],
            range(3),
        )
        for index, group in enumerate((clients[:control_count], clients))
    )
    print(
        f"CPU per step: {control_ms:.0f} ms with {control_count}, and {class_ms:.0f} ms with {len(clients)}"
    )
    print(f"Ratio: {class_ms / control_ms:.1f}")


def run_own_lambda_test() -> None:
    clients = [
        (f"dataset=penguins_mass&{LARGE_RUN_QUERY}&reg_lambda={1 + index / 10:g}", "")
        for index in range(OWN_LAMBDA_CLIENT_COUNT)
    ]
    with run_server() as url:
        report_cache_retention(url, clients, control_count=5)


def run_uploads_test() -> None:
    clients = []
    with run_server() as url:
        with launch_chromium() as browser:
            for seed in range(UPLOAD_CLIENT_COUNT):
                with closing(browser.new_page(viewport=PROJECTOR_VIEWPORT)) as page:
                    upload_table(page, url, generate_csv(100_000, 20, seed))
                    cookie = "; ".join(f"{item['name']}={item['value']}" for item in page.context.cookies())
                    clients.append((f"dataset=upload&{LARGE_RUN_QUERY}&tree_method=hist", cookie))
        report_cache_retention(url, clients, control_count=1)


def change_settings_until(deadline: float, url: str, seed: int) -> int:
    """Request runs with random settings until the monotonic time `deadline`, and return their number."""
    rng, change_count = np.random.default_rng(seed), 0
    with closing(Client(url)) as client:
        while time.monotonic() < deadline:
            dataset = rng.choice(["moons", "penguins", "curve", "blobs"])
            query = f"dataset={dataset}&max_depth={rng.integers(2, 7)}&reg_lambda={rng.random():.3f}"
            client.rerun_script(query, "train")
            for step_index in range(4):
                client.fetch_frame(step_index)
                time.sleep(1)
            change_count += 1
    return change_count


def run_soak_test(seconds: float) -> None:
    """Sample the server's memory while clients change settings and a browser uploads, each time in a new session."""
    with run_server() as url, launch_chromium() as browser, ThreadPoolExecutor(SOAK_CLIENT_COUNT) as pool:
        process = find_server_process()
        deadline = time.monotonic() + seconds
        futures = [
            pool.submit(change_settings_until, deadline, url, seed) for seed in range(SOAK_CLIENT_COUNT)
        ]
        memory_mb: list[float] = []
        while time.monotonic() < deadline:
            with closing(browser.new_page(viewport=PROJECTOR_VIEWPORT)) as page:
                upload_table(page, url, generate_csv(10_000, 15, seed=len(memory_mb)))
            memory_mb.append(process.memory_info().rss / 1e6)
        change_count = sum(future.result() for future in futures)
        print(f"{change_count} changes of settings and {len(memory_mb)} uploads, without an error")
        peaks = (f"{samples.max():.0f}" for samples in np.array_split(np.array(memory_mb), 5))
        print("Most memory in each fifth, MB:", *peaks)


SCENARIOS = {
    "steps": run_load_tests,
    "scenes": run_scenes_test,
    "own-lambda": run_own_lambda_test,
    "uploads": run_uploads_test,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", choices=SCENARIOS, default="steps")
    parser.add_argument("--soak", type=int, choices=range(60, 1801), metavar="SECONDS")
    arguments = parser.parse_args()
    if arguments.soak:
        run_soak_test(arguments.soak)
    else:
        SCENARIOS[arguments.scenario]()


if __name__ == "__main__":
    main()
