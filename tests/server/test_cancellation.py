"""Cancellation of requests whose clients disconnect. Events order the threads, so no test depends on timing."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio.to_thread
import pytest
from starlette.applications import Starlette

from tests.rendered_scene import RenderedScene
from tests.scenes.test_scenes_on_opened_models import create_model_dataset
from xgb_edu.analysis import train_lesson
from xgb_edu.scenes import cache, state
from xgb_edu.scenes.client import ClientContext
from xgb_edu.scenes.progress import ComputationCancelled, Requester, use_requester
from xgb_edu.server.active_requests import CLIENT_CLOSED_REQUEST
from xgb_edu.server.routes import create_routes

TIMEOUT_SECONDS = 60
FRAME_URL = "frame?_page=train&dataset=six_rows&n_estimators=4"
ALL_ROUNDS = [1, 2, 3, 4]


class Client:
    """One request to the app's routes, through ASGI."""

    def __init__(self, url, browser_id="browser"):
        route, _, query = url.partition("?")
        scope = {
            "type": "http",
            "method": "GET",
            "path": f"/stage/{route}",
            "query_string": query.encode(),
            "headers": [(b"cookie", f"xgb_edu_browser={browser_id}".encode())],
        }
        self.incoming, self.outgoing = asyncio.Queue(), asyncio.Queue()
        self.incoming.put_nowait({"type": "http.request"})
        self.task = asyncio.create_task(
            Starlette(routes=create_routes())(scope, self.incoming.get, self.outgoing.put)
        )

    async def disconnect(self):
        self.incoming.put_nowait({"type": "http.disconnect"})
        while not self.incoming.empty():
            await asyncio.sleep(0)

    async def read_response(self):
        await self.task
        return self.outgoing.get_nowait()["status"], self.outgoing.get_nowait()["body"]


class PausedTraining:
    """Trains for real, but pauses after round 2 until `resumed` is set."""

    def __init__(self):
        self.rounds, self.lessons = [], []
        self.paused, self.resumed = threading.Event(), threading.Event()

    def __call__(self, dataset, settings, progress):
        def record_round(round_number):
            self.rounds.append(round_number)
            progress(round_number)
            if round_number == 2:
                self.paused.set()
                assert self.resumed.wait(TIMEOUT_SECONDS)

        self.lessons.append(train_lesson(dataset, settings, record_round))
        return self.lessons[-1]


@pytest.fixture
def training(monkeypatch):
    monkeypatch.setattr(state, "SHARED_CACHE", cache.Cache(50e6, ttl_seconds=60))
    monkeypatch.setattr(state, "train_lesson", paused_training := PausedTraining())
    return paused_training


@pytest.fixture
def waiter_joined(monkeypatch):
    """An event that is set when a caller waits for another caller's computation."""
    event = threading.Event()

    class ObservedFuture(cache.Future):
        def result(self):
            event.set()
            return super().result(TIMEOUT_SECONDS)

    monkeypatch.setattr(cache, "Future", ObservedFuture)
    return event


async def wait_for_event(event):
    assert await asyncio.to_thread(event.wait, TIMEOUT_SECONDS)


async def assert_frame_succeeds(client):
    status, body = await client.read_response()
    assert status == 200
    assert json.loads(body)["address"]  # An error frame has no step.


def run_scenario(coroutine):
    with ThreadPoolExecutor(1) as pool:  # Playwright may be running an event loop in this thread.
        pool.submit(asyncio.run, coroutine).result()


@pytest.mark.parametrize("url", [FRAME_URL, FRAME_URL.replace("frame?", "file?_file=model.json&")])
def test_disconnection_stops_training_and_caches_nothing(training, url, caplog):
    async def send_requests():
        client = Client(url)
        await wait_for_event(training.paused)
        await client.disconnect()
        training.resumed.set()
        assert await client.read_response() == (CLIENT_CLOSED_REQUEST, b"")
        assert training.rounds == [1, 2, 3]
        await assert_frame_succeeds(Client(FRAME_URL))

    run_scenario(send_requests())
    assert training.rounds == [1, 2, 3, *ALL_ROUNDS]
    assert not caplog.records


@pytest.mark.parametrize("second_query", ["", "&step=1.root"], ids=["same frame", "same run"])
@pytest.mark.parametrize("disconnected_indices", [{0}, {1}, {0, 1}], ids=["owner", "waiter", "both"])
def test_shared_training_continues_while_any_client_is_connected(
    training, waiter_joined, second_query, disconnected_indices
):
    async def send_requests():
        clients = [Client(FRAME_URL)]
        await wait_for_event(training.paused)
        clients.append(Client(FRAME_URL + second_query))
        await wait_for_event(waiter_joined)
        for index in disconnected_indices:
            await clients[index].disconnect()
        training.resumed.set()
        for index, client in enumerate(clients):
            await (client.task if index in disconnected_indices else assert_frame_succeeds(client))

    run_scenario(send_requests())
    assert training.rounds == ([1, 2, 3] if len(disconnected_indices) == 2 else ALL_ROUNDS)


@pytest.mark.parametrize("second_query", ["", "&step=1.root"], ids=["same frame", "same run"])
def test_client_that_joins_during_cancellation_gets_a_frame(
    training, waiter_joined, second_query, monkeypatch
):
    cancelled = threading.Event()

    def train_with_delayed_cancellation(*arguments):
        try:
            return training(*arguments)
        except ComputationCancelled:
            cancelled.set()
            assert waiter_joined.wait(TIMEOUT_SECONDS)
            raise

    async def send_requests():
        client = Client(FRAME_URL)
        await wait_for_event(training.paused)
        await client.disconnect()
        training.resumed.set()
        await wait_for_event(cancelled)
        await assert_frame_succeeds(Client(FRAME_URL + second_query))
        await client.task

    monkeypatch.setattr(state, "train_lesson", train_with_delayed_cancellation)
    run_scenario(send_requests())
    assert training.rounds == [1, 2, 3, *ALL_ROUNDS]


def test_abandoned_request_in_the_queue_never_trains(training):
    async def send_requests():
        anyio.to_thread.current_default_thread_limiter().total_tokens = 1
        client = Client(FRAME_URL)
        await wait_for_event(training.paused)
        queued_client = Client(f"{FRAME_URL}&reg_lambda=7")
        await queued_client.disconnect()
        training.resumed.set()
        await assert_frame_succeeds(client)
        assert await queued_client.read_response() == (CLIENT_CLOSED_REQUEST, b"")

    run_scenario(send_requests())
    assert training.rounds == ALL_ROUNDS


def test_progress_is_private_and_ends_with_the_request(training):
    async def read_progress(browser_id):
        _, body = await Client("progress", browser_id).read_response()
        return body.decode()

    async def send_requests():
        client = Client(FRAME_URL, "first")
        await wait_for_event(training.paused)
        await Client("frame?_page=unknown", "first").task
        messages = [await read_progress("first"), await read_progress("second")]
        await client.disconnect()
        messages.append(await read_progress("first"))
        training.resumed.set()
        await client.task
        assert messages == ["Training: round 2 of 4", "", ""]

    run_scenario(send_requests())


def test_model_verification_stops_at_the_next_round():
    dataset, messages = create_model_dataset("checked"), []
    with (
        pytest.raises(ComputationCancelled),
        use_requester(Requester(lambda: bool(messages), messages.append)),
    ):
        state.load_model_lesson(ClientContext("cancelled model"), dataset, {})
    assert messages == ["Checking your model: round 1 of 3"]
    assert state.load_model_lesson(ClientContext("cancelled model"), dataset, {}).run.origin.agrees


def test_scene_with_many_variants_stops_before_the_next_one(training):
    training.resumed.set()
    with pytest.raises(ComputationCancelled), use_requester(Requester(lambda: bool(training.lessons))):
        RenderedScene("overfitting?at=range")
    assert len(training.lessons) == 1
