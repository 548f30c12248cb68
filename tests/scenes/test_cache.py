import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.data.builtin import load
from xgb_edu.scenes import state
from xgb_edu.scenes.cache import Cache
from xgb_edu.training.cost import estimate_cost, estimate_run_bytes


def test_cache_evicts_least_recently_used_entry():
    cache = Cache(2500, ttl_seconds=60)
    for key in "abac":
        cache.get_or_compute(key, lambda: np.zeros(1000, np.uint8))
    assert [key for key in "abc" if cache.get(key) is not None] == ["a", "c"]


def test_exception_is_not_cached():
    cache = Cache(1000, ttl_seconds=60)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("key", lambda: 1 / 0)
    assert cache.get_or_compute("key", lambda: 2) == 2


def test_concurrent_requests_for_one_url_train_once(monkeypatch):
    calls, barrier = [], threading.Barrier(30)

    def train_with_delay(*arguments):
        calls.append(arguments)
        time.sleep(0.2)
        return train_lesson(*arguments)

    def request_scene(_):
        barrier.wait()
        return RenderedScene("train?dataset=six_rows&reg_lambda=30.30").get_text("sentence")

    monkeypatch.setattr(state, "train_lesson", train_with_delay)
    with ThreadPoolExecutor(30) as pool:
        assert len(set(pool.map(request_scene, range(30)))) == 1
    assert len(calls) == 1


def test_training_does_not_block_other_requests(monkeypatch):
    started, released = threading.Event(), threading.Event()

    def train_blocking_on_curve(dataset, *arguments):
        if dataset is load("curve"):
            started.set()
            assert released.wait(30)
        return train_lesson(dataset, *arguments)

    monkeypatch.setattr(state, "train_lesson", train_blocking_on_curve)
    with ThreadPoolExecutor(1) as pool:
        blocked_future = pool.submit(RenderedScene, "train?dataset=curve&reg_lambda=31.31")
        assert started.wait(30)
        assert RenderedScene("train?dataset=six_rows&reg_lambda=31.31").get_text("sentence")
        released.set()
        assert blocked_future.result().get_text("sentence")


def test_concurrent_rendering_matches_sequential_rendering():
    lessons = [train_lesson(load(key)) for key in ("moons", "curve", "penguins")]
    jobs = [(lesson, step_index) for step_index in (1, 2, 3, 9) for lesson in lessons]

    def render_panels(job):
        lesson, step_index = job
        return RenderedScene(f"train?position={step_index}", lesson=lesson).panels

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(render_panels, jobs)) == list(map(render_panels, jobs))


def test_two_entries_larger_than_the_capacity_stay_cached_with_small_ones():
    cache = Cache(10_000, ttl_seconds=60)
    for index in range(50):
        for key in ("run", "greedy run"):
            assert index == 0 or cache.get(key) is not None
            cache.get_or_compute(key, lambda: np.zeros(50_000, np.uint8))
        cache.put(index, np.zeros(500, np.uint8))
    assert cache.get("run") is not None and cache.get("greedy run") is not None
    assert cache.get(0) is None


def test_run_larger_than_the_cache_is_trained_once(monkeypatch):
    calls = []
    monkeypatch.setattr(state, "SHARED_CACHE", Cache(1e6, ttl_seconds=60))
    monkeypatch.setattr(
        state, "train_lesson", lambda *arguments: calls.append(arguments) or train_lesson(*arguments)
    )
    query = "dataset=penguins_mass&n_estimators=20&max_depth=12&learning_rate=0.01&reg_lambda=0"
    for step in ("0.root", "0.L", "0.R", "7.update", "19.root&row=5"):
        lesson = RenderedScene(f"train?{query}&step={step}").context.lesson
    assert estimate_run_bytes(lesson.run) > 1e6
    assert len(calls) == 1
    assert estimate_cost(lesson.dataset, lesson.settings).record_bytes >= estimate_run_bytes(lesson.run)
