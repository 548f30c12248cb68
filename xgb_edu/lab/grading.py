"""Grade one task: run its cases, shrink the first failure, and look for a known mistake."""

import copy
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypedDict

import numpy as np

from .cases import Case, list_cases
from .execution import CallTimeout, Outcome, call_with_timeout, replace_items
from .loading import Submission
from .mistakes import MISTAKES
from .rules import Rules
from .shrinking import shrink_case
from .tasks import TASKS_BY_NAME, Task
from .values import MismatchError, format_call, format_value

# "missing" is a function that is not written, and "blocked" one that calls such a function.
Status = Literal["passed", "failed", "timeout", "missing", "blocked"]


class TaskResult(TypedDict):
    passed: bool
    message: str
    status: Status
    optional: bool
    mistake: str  # The hint of a known mistake, or an empty string.


def create_result(task: Task, status: Status, message: str, mistake: str = "") -> TaskResult:
    return TaskResult(
        passed=status == "passed", message=message, status=status, optional=task.is_optional, mistake=mistake
    )


def _find_mismatch(task: Task, rules: Rules, case: Case, outcome: Outcome) -> MismatchError | None:
    try:
        with np.errstate(all="ignore"):
            task.verify(rules, case, outcome.value)
    except MismatchError as mismatch:
        return mismatch
    return None


def _list_conventions(task: Task, rules: Rules) -> list[Rules]:
    return [rules, replace(rules, gain_scale=0.5)] if task.returns_gain else [rules]


def _diagnose_mistake(task: Task, runs: list[tuple[Case, Outcome]]) -> str:
    hints = [
        hint
        for hint, mistaken_rules in MISTAKES[task.name].items()
        if any(
            all(
                outcome.error is None and not _find_mismatch(task, rules, case, outcome)
                for case, outcome in runs
            )
            for rules in _list_conventions(task, mistaken_rules)
        )
    ]
    return hints[0] if len(hints) == 1 else ""


def _find_unwritten_function(submission: Submission, outcome: Outcome) -> str:
    """Return the name of the task whose absence caused `outcome`, or an empty string."""
    if isinstance(outcome.error, NotImplementedError) and outcome.function_name in TASKS_BY_NAME:
        return outcome.function_name
    name = outcome.error.name if isinstance(outcome.error, NameError) else ""
    return name if name in TASKS_BY_NAME and name not in submission.namespace else ""


def _report_error(
    task: Task, submission: Submission, case: Case, outcome: Outcome, run_case: Callable[[Case], Outcome]
) -> TaskResult:
    unwritten_name = _find_unwritten_function(submission, outcome)
    if unwritten_name == task.name:
        return create_result(task, "missing", "Not written yet.")
    if unwritten_name:
        return create_result(task, "blocked", f"It needs {unwritten_name}, which is not written yet.")
    if isinstance(outcome.error, TypeError) and not outcome.location:
        return create_result(task, "failed", f"It must accept the call {task.signature}: {outcome.error}")

    def has_same_error(smaller_case: Case) -> bool:
        nonlocal outcome
        other = run_case(smaller_case)
        if type(other.error) is type(outcome.error) and other.location == outcome.location:
            outcome = other
        return outcome is other

    is_timeout = isinstance(outcome.error, CallTimeout)
    case = case if is_timeout else shrink_case(case, has_same_error)
    message = f"It {outcome.describe_error()}\nInput:    {format_call(task.name, case)}"
    return create_result(task, "timeout" if is_timeout else "failed", message)


def _report_mismatch(
    task: Task, runs: list[tuple[Case, Outcome]], run_case: Callable[[Case], Outcome]
) -> TaskResult | None:
    """Return the failure, or None if one convention for the gain fits all of `runs`."""
    conventions, failures = _list_conventions(task, Rules()), []
    for rules in conventions:
        failures.append([index for index, run in enumerate(runs) if _find_mismatch(task, rules, *run)])
        if not failures[-1]:
            return None
    # Prefer a case that is wrong in both conventions, and show the convention that fits more cases.
    closest_index = failures.index(min(failures, key=len))
    closest_rules = conventions[closest_index]
    common_failures = sorted(set(failures[0]) & set(failures[-1]))
    failing_rules = conventions if common_failures else [closest_rules]
    case, outcome = runs[(common_failures or failures[closest_index])[0]]

    def is_failing(smaller_case: Case) -> bool:
        nonlocal outcome
        other = run_case(smaller_case)
        if other.error is None and all(
            _find_mismatch(task, rules, smaller_case, other) for rules in failing_rules
        ):
            outcome = other
        return outcome is other

    case = shrink_case(case, is_failing)
    mismatch = _find_mismatch(task, closest_rules, case, outcome)
    assert mismatch is not None
    mistake = _diagnose_mistake(task, [(case, outcome), *runs])
    lines = [
        f"Likely mistake: {mistake}" if mistake else "The result is wrong.",
        f"Input:    {format_call(task.name, case)}",
        f"Expected: {mismatch.expected}",
        f"Actual:   {format_value(mismatch.actual)}",
        mismatch.reason,
    ]
    return create_result(task, "failed", "\n".join(filter(None, lines)), mistake)


def _run_cases(task: Task, submission: Submission, timeout: float) -> TaskResult:
    function, namespaces, remaining_seconds = submission.namespace[task.name], submission.namespaces, timeout

    def run_case(case: Case) -> Outcome:
        """Call the function on a copy of `case`. All calls share `timeout`."""
        nonlocal remaining_seconds
        if remaining_seconds <= 0:
            return Outcome(error=CallTimeout())
        call, start_time = partial(function, *copy.deepcopy(case).values()), time.monotonic()
        outcome = call_with_timeout(call, remaining_seconds, namespaces)
        remaining_seconds -= time.monotonic() - start_time
        return outcome

    runs = []
    for case in list_cases(task.name, task.parameters):
        outcome = run_case(case)
        if outcome.error is not None:
            return _report_error(task, submission, case, outcome, run_case)
        runs.append((case, outcome))
    return _report_mismatch(task, runs, run_case) or create_result(
        task, "passed", f"Passed {len(runs)} cases."
    )


def grade_task(
    task: Task, submission: Submission, earlier_results: Mapping[str, TaskResult], timeout: float
) -> TaskResult:
    """Grade `task`. The reference replaces each function that failed, so that one mistake fails one task."""
    if task.name in submission.definition_errors:
        return create_result(task, "failed", submission.definition_errors[task.name])
    if not callable(submission.namespace.get(task.name)):
        return create_result(task, "missing", f"Not written yet: there is no function {task.signature}.")
    called_names: set[str] = set()

    def call_reference(name: str, *arguments: Any, **keywords: Any) -> Any:
        called_names.add(name)

        def convert_list(value: Any) -> Any:
            return np.array(value) if isinstance(value, list) else value

        converted_keywords = {key: convert_list(value) for key, value in keywords.items()}
        return TASKS_BY_NAME[name].solution(*map(convert_list, arguments), **converted_keywords)

    failed_names = [
        name for name, result in earlier_results.items() if result["status"] in ("failed", "timeout")
    ]
    with replace_items(submission.namespaces, {name: partial(call_reference, name) for name in failed_names}):
        result = _run_cases(task, submission, timeout)
    if called_names:
        result["message"] += f"\nA correct version replaced your {' and '.join(sorted(called_names))}."
    return result
