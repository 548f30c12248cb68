"""A scene for each kind of problem, and a scene that assembles a worksheet."""

from functools import partial

from markupsafe import Markup

from ...formatting.numbers import format_count
from ...scenes import Chapter, Panels, Scene, SceneContext
from ...scenes.scene import Link
from .catalog import build_problem
from .grade_lookup import build_grade_lookup
from .grading import Blank, Verdict, grade_answer
from .latex_worksheet import render_worksheet_latex
from .markup import render_problem
from .problem import Problem
from .tables import (
    DEFAULT_TITLES,
    MAX_SEED,
    TITLES_BY_KIND,
    ProblemId,
    build_id_pattern,
    find_problem_dataset,
    generate_dataset,
    get_supported_tasks,
)
from .two_rounds import build_user_data_problem
from .worksheet import Worksheet, WorksheetEntry, build_entry, render_worksheet_html, select_problem_ids

QUESTIONS = {
    "gradients": "What are a sample's gradient and Hessian?",
    "sums": "What are a leaf's sums of gradients and Hessians?",
    "leaf": "What value does a leaf add to the prediction?",
    "gain": "What is the gain of a split?",
    "split": "Which candidate is the best split?",
    "prune": "Is the split kept or pruned?",
    "prediction": "How does a new tree change a prediction?",
    "softmax": "How do three margins become a probability?",
    "missing": "What is the default direction for missing values?",
    "rounds": "Can you compute two boosting rounds by hand?",
    "derive": "What are the gradient and Hessian of a new loss?",
    "overfit": "Which model overfits?",
    "changed": "Which hyperparameter changed?",
    "lambda": "What happens when L2 regularization increases?",
}
USER_DATA_SCENE_ID, USER_DATA_TITLE = "own", "Two rounds, your table"
WRITERS = {"html": render_worksheet_html, "tex": render_worksheet_latex}
TASKS = {"regression": "Regression", "binary": "Classification"}
VERDICT_SYMBOLS = {Verdict.CORRECT: "✓", Verdict.INCORRECT: "✗", Verdict.UNGRADED: "?"}
MAX_PROBLEMS_PER_KIND = 4
FIRST_GRADIENTS_SEED = 2  # The lowest seed whose loss is the lessons' squared error, with its ½.


def _get_default_seed(context: SceneContext, kind: str) -> int:
    # A stored link may hold answers to problem 1 without its number.
    has_problem_1_keys = any(key.startswith("problems.regression-1.") for key in context.state.query)
    return FIRST_GRADIENTS_SEED if kind == "gradients" and not has_problem_1_keys else 1


def _select_problem_id(context: SceneContext, kind: str) -> ProblemId:
    """Return the problem ID in the URL, and add controls that select other problems of the same `kind`."""
    requested_id = ProblemId.from_text(context.scene_id) or ProblemId(
        kind, get_supported_tasks(kind)[0], _get_default_seed(context, kind)
    )
    problem_id = requested_id._replace(
        seed=context.add_integer_input("number", "Problem", 1, MAX_SEED, requested_id.seed)
    )
    context.add_buttons(
        context.link_to_values("Another like it", at=problem_id._replace(seed=problem_id.seed % MAX_SEED + 1))
    )
    tasks = {
        problem_id._replace(task=task): name
        for task, name in TASKS.items()
        if task in get_supported_tasks(kind)
    }
    context.add_control(
        "buttons",
        "at",
        "Task",
        str(problem_id),
        options={str(other_id): name for other_id, name in tasks.items()},
    )
    return problem_id


def _add_answer_input(context: SceneContext, name: str, blank: Blank) -> str:
    if not blank.choices:
        return context.add_text_input(name, blank.label)
    options = {choice: choice for choice in blank.choices}
    selection = options.get(context.get_raw_value(name), "")  # Unlike other choices, it has no default.
    context.add_control("buttons", name, blank.label, selection, options=options)
    return selection


def _draw_problem(kind: str, context: SceneContext) -> Panels:
    problem_id = _select_problem_id(context, kind)
    selector_count = len(context.controls)
    panels = _draw_attempt(
        context,
        context.get_cached(build_problem, problem_id),
        f"{problem_id.task}-{problem_id.seed}",
        problem_id,
    )
    # The answers come directly below the question, before the controls that select another problem.
    context.controls = context.controls[selector_count:] + context.controls[:selector_count]
    return panels


def _draw_user_data_problem(context: SceneContext) -> Panels:
    return _draw_attempt(
        context, context.get_cached(build_user_data_problem, context.dataset), context.dataset.digest[:8]
    )


def _draw_attempt(
    context: SceneContext, problem: Problem, key_prefix: str, problem_id: ProblemId | None = None
) -> Panels:
    """Draw `problem` with its answer inputs and their grades.

    Control names start with `key_prefix`, so that no answer or solution carries over to another problem.
    """
    answer_keys = [f"{key_prefix}.{n + 1}" for n in range(len(problem.blanks))]
    check_key, help_key = f"{key_prefix}.check", f"{key_prefix}.help"
    context.declare_key(check_key)  # This key is read only for an empty answer.
    number_keys = ["number"] if problem_id else []  # A problem on the user's dataset has no number.
    for trigger_key in ("at", *number_keys):
        context.reset_on_change(trigger_key, *number_keys, *answer_keys, check_key, help_key)
    progress_id = str(problem_id or USER_DATA_SCENE_ID)

    if context.is_static:
        lookups = {
            context.resolve_key(name): build_grade_lookup(blank)
            for name, blank in zip(answer_keys, problem.blanks, strict=True)
        }
        context.grading_data = {
            "blanks": lookups,
            "check": context.resolve_key(check_key),
            "solved": {context.resolve_key(help_key): "solution"},
            "problem": progress_id,
            "signs": VERDICT_SYMBOLS,
        }
    answers = [
        _add_answer_input(context, name, blank)
        for name, blank in zip(answer_keys, problem.blanks, strict=True)
    ]
    grades = list(map(grade_answer, problem.blanks, answers, strict=True))
    lines = [
        Markup("{} <b>{}:</b> {}").format(VERDICT_SYMBOLS[verdict], blank.label, feedback)
        for blank, text, (verdict, feedback) in zip(problem.blanks, answers, grades, strict=True)
        if text or context.get_raw_value(check_key)
    ]
    is_solved = all(verdict is Verdict.CORRECT for verdict, _ in grades)
    context.solved_problem_id = progress_id if is_solved else ""
    # The hint precedes the solution. Correct answers also reveal the solution.
    show_solution = context.get_raw_value(help_key) == "solution" or is_solved
    show_hint = context.get_raw_value(help_key) == "hint" and not show_solution
    context.add_buttons(context.link_to_values("Check", **{check_key: 1}))
    links = []
    if show_solution and problem_id and problem.step:
        lesson = context.train_independent(context.get_cached(generate_dataset, problem_id))
        links = [
            context.link_to_page("See this step in the player", "train", lesson, step=problem.step.address)
        ]
    elif show_hint:
        context.add_buttons(context.link_to_values("Show the worked solution", **{help_key: "solution"}))
    elif not show_solution:
        context.add_buttons(context.link_to_values("Give me a hint", **{help_key: "hint"}))
    conclusion = Markup("<br>").join(lines) or problem.instructions
    context.shows_figures_first = True
    statement = render_problem(problem, show_solution, show_hint, show_question=False)
    return Panels([statement], conclusion, intro=problem.question, links=links)


def _draw_worksheet(context: SceneContext) -> Panels:
    kinds = [
        kind
        for kind, title in TITLES_BY_KIND.items()
        if context.add_toggle(f"with-{kind}", title, kind in DEFAULT_TITLES)
    ]
    include_user_data = context.add_toggle(f"with-{USER_DATA_SCENE_ID}", USER_DATA_TITLE)
    task = context.add_choice("tasks", "Tasks", {"both": "Both"} | TASKS, kind="buttons")
    count_per_kind = context.add_choice(
        "each", "Problems per kind", {n: str(n) for n in range(1, MAX_PROBLEMS_PER_KIND + 1)}, kind="buttons"
    )
    seed = context.add_integer_input("seed", "Seed", 1, MAX_SEED, 1)
    problem_ids = select_problem_ids(seed, kinds, list(TASKS) if task == "both" else [task], count_per_kind)
    if not (problem_ids or include_user_data):
        return Panels([""], "Select at least one kind of problem.")
    user_data_entries = (
        [
            WorksheetEntry(
                USER_DATA_TITLE,
                USER_DATA_SCENE_ID,
                context.get_cached(build_user_data_problem, context.dataset),
            )
        ]
        if include_user_data
        else []
    )

    def build_entries(selected_ids: list[ProblemId]) -> list[WorksheetEntry]:
        get_problem = partial(context.get_cached, build_problem)
        return [build_entry(problem_id, get_problem) for problem_id in selected_ids] + user_data_entries

    def add_download(label: str, is_answer_key: bool, extension: str) -> Link:
        name = f"{'answer-key' if is_answer_key else 'worksheet'}-{seed}.{extension}"
        return context.add_download(
            label,
            name,
            lambda: WRITERS[extension](
                [Worksheet(f"worksheet {seed}", build_entries(problem_ids))], is_answer_key
            ),
        )

    return Panels(
        [render_problem(build_entries(problem_ids[:1])[0].problem)],
        f"Worksheet {seed} has {format_count(len(problem_ids) + len(user_data_entries), 'problem')}. "
        "The first one is shown here.",
        note="The same seed and choices always give the same worksheet.",
        links=[
            add_download("Download the worksheet", False, "html"),
            add_download("Download the answer key", True, "html"),
            add_download("Worksheet as LaTeX", False, "tex"),
            add_download("Key as LaTeX", True, "tex"),
        ],
    )


def _create_scene(kind: str) -> Scene:
    scene_id = "problems" if kind == "gradients" else kind
    return Scene(
        scene_id,
        TITLES_BY_KIND[kind],
        QUESTIONS[kind],
        partial(_draw_problem, kind),
        id_pattern=build_id_pattern(kind),
    )


PRACTICE = Chapter(
    "practice",
    "Practice",
    "Can you work it out yourself?",
    (
        *map(_create_scene, TITLES_BY_KIND),
        Scene(
            USER_DATA_SCENE_ID,
            USER_DATA_TITLE,
            "Can you compute two boosting rounds on your own data?",
            _draw_user_data_problem,
            dataset="flats",
        ),
        Scene(
            "worksheet",
            "Worksheet to print",
            "Which problems should the worksheet contain?",
            _draw_worksheet,
            dataset="flats",
        ),
    ),
    style="chapters/practice/practice.css",
    shows_notation_switch=True,
    find_dataset=find_problem_dataset,
)
