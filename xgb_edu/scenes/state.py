"""Parse the dataset and settings from a URL, and train their lesson."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..analysis import Lesson, build_default_settings, train_lesson
from ..analysis.lesson import RETRAINING_ERROR_MESSAGE, build_release_override
from ..analysis.loaded_model import OVERRIDABLE_PARAMS, load_lesson
from ..analysis.url_settings import CONSTRAINT_NAMES, parse_setting, serialize_settings
from ..data import builtin
from ..data.dataset import UPLOAD_KEY, Dataset
from ..engine.errors import InputError
from ..engine.origin import Origin
from ..engine.params import ParameterSpec
from ..formatting.notation import get_notation, parse_notation
from ..training.cost import CostLimitError, check_cost, check_encoding_cost
from .cache import make_cache_key
from .client import PRIVATE_CACHE, SHARED_CACHE, ClientContext, get_upload_id
from .progress import report_progress
from .scene import Chapter, Scene
from .url_state import SETTING_KEYS, Query

# These determine the meaning of other settings, so they take precedence in a conflict.
PRIORITY_SETTINGS = ("enable_categorical", "objective")


class MissingUploadError(InputError):
    pass


def load_model_lesson(client: ClientContext, dataset: Dataset, corrections: Mapping[str, Any]) -> Lesson:
    def report_round(completed_rounds: int, round_count: int) -> None:
        report_progress(f"Checking your model: round {completed_rounds} of {round_count}")

    key = client.id, make_cache_key((load_lesson, dataset, corrections))
    return PRIVATE_CACHE.get_or_compute(
        key, lambda: load_lesson(dataset, corrections, report_round, enforce_limits=True)
    )


class SceneState:
    def __init__(self, query: Query, scene: Scene, course: Sequence[Chapter], client: ClientContext) -> None:
        self.query, self.scene, self.client = query, scene, client
        self.errors: dict[str, str] = {}  # An error message for each ignored URL key.
        self.trained_datasets: set[Dataset] = set()
        self._lesson = client.lesson
        # Holds this request's lessons even if the cache evicts them.
        self._trained: dict[Hashable, Lesson] = {}
        # A frame that is rendered inside another one, as for a download, inherits that one's notation.
        self.notation = self.parse_key("notation", parse_notation) or get_notation()
        self.is_upload = query.get("dataset") == UPLOAD_KEY
        self._selected_dataset = self.parse_key("dataset", lambda key: self._find_dataset(key, course))
        self.has_selected_dataset = self.is_upload or self._selected_dataset is not None
        self.has_model = bool(self._selected_dataset and self._selected_dataset.model)
        if self.has_model:
            self.errors |= {
                name: f"{name} does not apply to your model, which is shown as it was trained."
                for name in query
                if name in (*SETTING_KEYS, "sample") and name not in OVERRIDABLE_PARAMS
            }
        sample_size = self.parse_key(
            "sample",
            lambda text: ParameterSpec(int, "", low=2).validate_value("sample", _parse_if_numeric(text)),
        )
        self._sample_size = None if self.has_model else sample_size
        parsed_settings = {
            name: self.parse_key(name, parse_setting, name) for name in query if name in SETTING_KEYS
        }
        self.overrides = {name: value for name, value in parsed_settings.items() if name not in self.errors}
        # The keys to add to a URL that selects the latest upload, so that it always opens the same lesson.
        self.upload_query: dict[str, str] = {}
        if self.is_upload and self._selected_dataset and "table" not in query:
            release_override = (
                {} if "release" in self.overrides else build_release_override(self._selected_dataset)
            )
            self.overrides |= release_override
            self.upload_query = {"table": get_upload_id(self._selected_dataset), **release_override}

    def parse_key[T](self, key: str, parse: Callable[..., T], *arguments: object) -> T | None:
        """Return `parse(*arguments, value)` for URL key `key`. If it is invalid, record the error and return
        None.
        """
        try:
            return parse(*arguments, self.query[key]) if key in self.query else None
        except InputError as error:
            self.errors[key] = str(error)
            return None

    def _find_dataset(self, key: str, course: Sequence[Chapter]) -> Dataset | None:
        if key == UPLOAD_KEY:
            return self.client.find_upload(self.query.get("table", ""))
        chapter_datasets = (chapter.find_dataset(key) for chapter in course)
        return next(filter(None, chapter_datasets), None) or builtin.load(key)

    @property
    def is_upload_missing(self) -> bool:
        return self.is_upload and self._selected_dataset is None

    @cached_property
    def table(self) -> Dataset:
        """The dataset before its categorical columns are encoded according to the settings."""
        if self.client.lesson:
            return self.client.lesson.dataset
        if self.is_upload_missing:
            raise MissingUploadError(
                "This URL refers to an uploaded table, which this server does not hold for this browser. "
                "Upload the file, and you will come back here with the same settings."
            )
        full_dataset = self._selected_dataset or builtin.load(self.scene.dataset)
        return (
            self.get_cached(Dataset.sample_rows, full_dataset, self._sample_size)
            if self._sample_size
            else full_dataset
        )

    @cached_property
    def dataset(self) -> Dataset:
        """The encoded dataset, with the same features as the lesson."""
        if self.client.lesson:
            return self.table
        if self.has_model:
            return self.lesson.dataset
        check_encoding_cost(self.table, self.settings)
        return self.table.encode_categories(self.settings["enable_categorical"])

    def build_data_query(self) -> dict[str, str]:
        """Return the URL keys that identify the dataset, whether the user selected it or it is the scene's
        default.
        """
        parts = {
            "dataset": UPLOAD_KEY if self.is_upload else self.table.key,
            "sample": str(self._sample_size or ""),
        }
        if self.is_upload:
            parts["table"] = (
                get_upload_id(self._selected_dataset)
                if self._selected_dataset
                else self.query.get("table", "")
            )
        return {name: text for name, text in parts.items() if text}

    @property
    def defaults(self) -> dict[str, Any]:
        default_settings = build_default_settings(self.table) | (
            {} if self.has_selected_dataset else dict(self.scene.settings)
        )
        changes_encoding = self.overrides.get("enable_categorical") is (
            not default_settings["enable_categorical"]
        )
        return default_settings | dict.fromkeys(CONSTRAINT_NAMES) if changes_encoding else default_settings

    @property
    def settings(self) -> dict[str, Any]:
        return self.defaults | self.overrides

    @property
    def changed_settings(self) -> list[str]:
        """The names of the overrides that the page lists and a reset clears. An upload's release is not one."""
        return [name for name in self.overrides if not (self.is_upload and name == "release")]

    def build_persistent_query(self) -> dict[str, str] | None:
        """Return the query that persists across chapters, or None if the data is scoped to this one by `only`."""
        if "only" in self.query:
            return None
        if not self.has_selected_dataset:
            return {}
        return self.build_data_query() | serialize_settings(self.overrides) | self.followed_row_query

    @property
    def followed_row_query(self) -> dict[str, str]:
        return {"row": self.query["row"]} if "row" in self.query and "row" not in self.errors else {}

    def get_or_compute[T](self, key: object, compute: Callable[[], T]) -> T:
        if self.client.lesson:
            return self.client.cache.get_or_compute(key, compute)
        return (
            PRIVATE_CACHE.get_or_compute((self.client.id, key), compute)
            if self.is_upload
            else SHARED_CACHE.get_or_compute(key, compute)
        )

    def get_cached[T](self, compute: Callable[..., T], *arguments: object) -> T:
        key = compute, make_cache_key(arguments), get_notation()  # The result may contain symbols.
        return self.get_or_compute(key, lambda: compute(*arguments))

    def get_or_train(self, dataset: Dataset, changes: Mapping[str, Any]) -> Lesson:
        self.trained_datasets.add(dataset)
        settings = build_default_settings(dataset) | dict(changes)
        if self.has_model and dataset.key == UPLOAD_KEY:
            if dataset is self.lesson.dataset and settings == self.lesson.settings:
                return self.lesson
            raise InputError(RETRAINING_ERROR_MESSAGE)

        def train_within_limits() -> Lesson:
            check_cost(dataset, settings)
            round_count = settings["n_estimators"]
            return train_lesson(
                dataset,
                settings,
                lambda completed_rounds: report_progress(
                    f"Training: round {completed_rounds} of {round_count}"
                ),
            )

        key = make_cache_key((dataset, settings))
        if key not in self._trained:
            self._trained[key] = self.get_or_compute(key, train_within_limits)
        return self._trained[key]

    @property
    def lesson(self) -> Lesson:
        """The trained lesson. If the overrides conflict, each is kept only if it trains with those kept before
        it.
        """
        if self._lesson is None:
            defaults = self.defaults
            valid_overrides = self.overrides = {
                name: value for name, value in self.overrides.items() if value != defaults.get(name)
            }
            if self._find_training_error(valid_overrides):
                valid_overrides = {}
                names = sorted(self.overrides, key=lambda name: name not in PRIORITY_SETTINGS)
                for name in names * 2:  # Make two passes, because an override may depend on a later one.
                    self.errors[name] = self._find_training_error(
                        valid_overrides | {name: self.overrides[name]}
                    )
                    if not self.errors[name]:
                        del self.errors[name]
                        valid_overrides[name] = self.overrides[name]
            self.overrides, self._lesson = valid_overrides, self._load_lesson(valid_overrides)
        return self._lesson

    @property
    def loaded_model_origin(self) -> Origin | None:
        """The origin of the lesson's model, if the scene has accessed the lesson and its model was loaded."""
        return self._lesson.run.origin if self._lesson else None

    def _load_lesson(self, changes: Mapping[str, Any]) -> Lesson:
        if self.has_model:
            return load_model_lesson(self.client, self.table, changes)
        return self.get_or_train(self.table, self.defaults | dict(changes))

    def _find_training_error(self, changes: Mapping[str, Any]) -> str:
        try:
            self._load_lesson(changes)
        except CostLimitError:
            raise
        except InputError as error:
            return str(error)
        return ""


def _parse_if_numeric(text: str) -> float | str:
    return float(text) if text.isdecimal() else text
