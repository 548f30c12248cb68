"""The public `Run`. Its displays are imported lazily, so that training needs neither pandas nor matplotlib."""

import copyreg
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.figure import Figure
lazy from pandas import DataFrame

from ..data.dataset import Dataset, Feature
from ..engine import record as engine
from ..engine.binning import Histogram
from ..engine.errors import InputError
from ..engine.forced_splits import NodeAddress
from ..engine.metrics import MetricEvaluator
from ..engine.params import PARAM_SPECS, ParameterSpec, Params
from ..engine.sweep import Sweep
from ..engine.tree import Tree
from ..engine.validation import validate_features
from ..interop.export import export_run
from ..interop.original_units import convert_trees
from ..interop.pipeline_schema import PipelineSchema
from ..interop.stored_categories import infer_category_index
from ..training.cost import MAX_SECONDS
from ..training.schema import FeatureSchema
from .compatibility import UNKNOWN_CATEGORY_TYPE
from .serialization import State, deserialize_params, deserialize_run, serialize_params, serialize_run
lazy from ..analysis import Lesson, fit_diagnosis, param_diagnosis, scoring, tuning
lazy from ..analysis.tree_shap import TreeExplainer
lazy from ..notebook import dataframes, display, plots, summary
lazy from ..notebook.display import PlayerDisplay, StepDisplay, TreeDigraph
lazy from ..notebook.tuning import FitReport, ParamReport, TuningReport


class MetricCurves(NamedTuple):
    """A metric at the base score and after each round. `held_out` is empty without `eval_set`."""

    train: NDArray
    held_out: NDArray


def _get_record_fields(record: engine.TrainingRecord) -> dict[str, Any]:
    return {spec.name: getattr(record, spec.name) for spec in fields(engine.TrainingRecord)}


@dataclass(frozen=True, eq=False, repr=False)
class Run(engine.TrainingRecord):
    """The record of a training run, as `train` and `from_xgboost` return it.

    Trees and rounds are indexed from 0. A feature is identified by its index or its name.

    Attributes
    ----------
    params : Params
        The booster's parameters.
    loss : Loss
        The objective.
    train, held_out : Rows
        The encoded `X`, of shape (n_rows, n_features), and `y`. `held_out` is None without `eval_set`.
    trees : tuple of Tree of length n_rounds * n_outputs
        Tree t belongs to round `t // n_outputs` and to output `t % n_outputs`.
    base_score : ndarray of shape (n_outputs,)
        The prediction before the first round.
    margins, held_out_margins : ndarray of shape (n_rounds + 1, n_rows, n_outputs)
        `margins[k]` holds the raw scores after k rounds.
    g, h : array-like of shape (n_rounds, n_rows, n_outputs)
        The gradients and Hessians of each round.
    train_loss, held_out_loss : ndarray of shape (n_rounds + 1,)
        The mean loss at each of the margins. The held-out arrays are empty without `eval_set`.
    base_margin : ndarray of shape (n_outputs,)
        `base_score` as a raw score, before the link function.
    n_rounds, n_outputs, n_features : int
        The numbers of completed rounds, of trees in each round, and of encoded features.
    best_round : int or None
        The number of rounds at the best `eval_metric` on the held-out rows. None without `eval_set`.
    feature_names : tuple of str of length n_features
        The names of the encoded features.
    classes : tuple of str of length n_classes
        The class labels, in the order of `predict`'s columns. Empty for a regression.
    category_codes : dict of str to tuple of str
        The categories, in code order, of each column that is split by category.
    forced, unapplied : mapping
        By `(tree, path)`: each requested split, and the reason for each one that could not be applied.
    weights : RowWeights
        The row weights. `weights.train` has shape (n_rows,), or is None without `sample_weight`.
    origin : Origin or None
        The verification result of a model from `from_xgboost`.
    schema : FeatureSchema
        The mapping from the caller's columns and labels to numbers.
    """

    schema: FeatureSchema = field(default_factory=FeatureSchema)

    @classmethod
    def _from_record(cls, record: engine.TrainingRecord, schema: FeatureSchema) -> Run:
        base_run = cls(**_get_record_fields(record), schema=schema)
        # The trees refer to a shallow copy that shares every array. A reference to their own Run would form
        # a cycle, which only the garbage collector could free.
        trees = (DisplayableTree(tree, base_run, index) for index, tree in enumerate(base_run.trees))
        return replace(base_run, trees=tuple(trees))

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), serialize_run(self, self.schema)

    def __setstate__(self, state: State) -> None:
        vars(self).update(vars(self._from_record(*deserialize_run(state))))

    # Pickles of `run.trees[index]` and `run.params` refer to these two methods, so their names cannot change.
    @classmethod
    def _restore_tree(cls, run: Run, index: int) -> Tree:
        # In `copy.copy`, `run` is the shallow copy from `_from_record`, whose trees are not displayable.
        tree = run.trees[index]
        if isinstance(tree, DisplayableTree):
            return tree
        return DisplayableTree(tree, run, index)

    @classmethod
    def _restore_params(cls, state: State) -> Params:
        return deserialize_params(state)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the encoded features.

        Returns
        -------
        tuple of str of length n_features
            A one-hot feature is named like "town is Ayr". An array's columns are "x0", "x1" and so on.
        """
        return self.schema.list_feature_names(self.n_features)

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels, as text.

        Returns
        -------
        tuple of str of length n_classes
            In class index order, as are `predict`'s columns. Of two classes, the second is positive.
            Empty for a regression.
        """
        if self.loss.task == "regression":
            return ()
        return self.schema.classes or tuple(map(str, range(max(2, self.n_outputs))))

    def predict(self, X: ArrayLike, output_margin: bool = False, rounds: int | None = None) -> NDArray:
        """Predict values or probabilities, as `Booster.predict` does.

        Parameters
        ----------
        X : array-like, sparse matrix or table of shape (n_rows, n_columns)
            A table's columns are matched by name. An array must have the n_features encoded columns.
            The run of a `Pipeline` takes that pipeline's raw rows.
        output_margin : bool, default False
            Whether to return raw margins, without the link function.
        rounds : int, optional
            The number of leading rounds to use, from 0 to `n_rounds`. The default is all rounds.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
            One-dimensional if the model has one output. A binary classifier gives the positive class's probability.
        """
        return super().predict(self.schema.encode_features(X), output_margin, rounds)

    def contributions(self, X: ArrayLike, rounds: int | None = None) -> NDArray:
        """Compute TreeSHAP values, as `Booster.predict(pred_contribs=True)` does.

        Parameters
        ----------
        X : array-like, sparse matrix or table of shape (n_rows, n_columns)
            A table's columns are matched by name. An array must have the n_features encoded columns.
            The run of a `Pipeline` takes that pipeline's raw rows.
        rounds : int, optional
            The number of leading rounds to use, from 0 to `n_rounds`. The default is all rounds.

        Returns
        -------
        ndarray of shape (n_rows, n_features + 1) or (n_rows, n_outputs, n_features + 1)
            Each feature's contribution, then the expected margin. The last axis sums to the row's margin.
        """
        rows = validate_features(self.schema.encode_features(X), self.n_features)
        explainer = self._get_explainer(self._resolve_rounds(rounds))
        values = np.empty((len(rows), self.n_outputs, self.n_features + 1), np.float32)
        values[..., :-1], values[..., -1] = explainer.compute_contributions(rows), explainer.expected_value
        return values[:, 0] if self.n_outputs == 1 else values

    def _get_explainer(self, rounds: int) -> TreeExplainer:
        """Return the explainer of the first `rounds` rounds. The last one is cached."""
        cached_rounds, explainer = vars(self).get("_explainer", (None, None))
        if cached_rounds != rounds:
            explainer = TreeExplainer(self, rounds)
            vars(self)["_explainer"] = rounds, explainer
        return explainer

    def predict_labels(self, X: ArrayLike, rounds: int | None = None) -> NDArray:
        """Predict the most probable class of each row. A regression raises `ValueError`.

        Parameters
        ----------
        X : array-like, sparse matrix or table of shape (n_rows, n_columns)
            A table's columns are matched by name. An array must have the n_features encoded columns.
            The run of a `Pipeline` takes that pipeline's raw rows.
        rounds : int, optional
            The number of leading rounds to use, from 0 to `n_rounds`. The default is all rounds.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels, with the values and type that they had in `y`.
        """
        if not self.classes:
            raise InputError(
                "predict_labels requires a classifier, and this run is a regression. Use predict."
            )
        probabilities = self.predict(X, rounds=rounds)
        class_indices = (
            (probabilities > 0.5).astype(int) if probabilities.ndim == 1 else probabilities.argmax(axis=1)
        )
        return class_indices if self.schema.labels is None else self.schema.labels[class_indices]

    def compute_metric(self, name: str) -> MetricCurves:
        """Compute a metric at every round, on the training rows and on the held-out rows.

        Parameters
        ----------
        name : str
            A value of `eval_metric`, such as "auc". It need not be the one that the run was trained with.

        Returns
        -------
        train, held_out : ndarray of shape (n_rounds + 1,)
            Element k is the metric after k rounds, with the rows' weights, so `[1:]` corresponds to XGBoost's
            `evals_result`. `held_out` is empty without `eval_set`.

        Raises
        ------
        ValueError
            If the metric is unsupported, does not fit the task, or is undefined on the rows.
        """
        name = PARAM_SPECS["eval_metric"].validate_value("name", name)
        if not len(self.train.y):
            raise InputError("compute_metric needs the training rows: pass X and y to from_xgboost.")

        def compute_curve(rows: engine.Rows | None, weights: NDArray | None, margins: NDArray) -> NDArray:
            if rows is None:
                return np.empty(0)
            evaluator = MetricEvaluator(name, rows.y, weights, self.loss, self.params, self.n_outputs)
            return evaluator.compute_values(margins)

        return MetricCurves(
            compute_curve(self.train, self.weights.train, self.margins),
            compute_curve(self.held_out, self.weights.held_out, self.held_out_margins),
        )

    def sweep(self, tree: int, path: str, feature: int | str) -> Sweep:
        """Evaluate every split candidate of one feature at one node.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".
        feature : int or str
            The feature's index or name.

        Returns
        -------
        Sweep
            The candidates' thresholds, sums and gains, as arrays of shape (n_candidates,).
        """
        return super().sweep(tree, path, self._resolve_feature(feature))

    def histogram(self, tree: int, path: str, feature: int | str) -> Histogram:
        """Build the histogram of one feature at one node.

        Parameters
        ----------
        tree : int
            The tree's index in `trees`.
        path : str
            The node's path from the root, such as "LR". The root is "".
        feature : int or str
            The feature's index or name.

        Returns
        -------
        Histogram
            The bin edges, and the sums of g and h in each bin. After `exact`, the bins are those of `hist`.
        """
        return super().histogram(tree, path, self._resolve_feature(feature))

    def to_xgboost(self) -> dict[str, Any]:
        """Export the model in XGBoost's JSON format.

        Returns
        -------
        dict
            A document for `json.dump`. As in XGBoost, it has feature names after training on a table,
            but not after training on an array. A pipeline's model takes the transformed rows, as it did in training.
        """
        if isinstance(self.schema, PipelineSchema):
            trees = convert_trees(self.trees, self.schema.conversions, to_original=False)
            return export_run(replace(self._record, trees=trees))
        names = self.feature_names if self.schema.encoding else ()
        category_types = self.schema.category_types
        if any(category_types.get(column) == UNKNOWN_CATEGORY_TYPE for column in self.category_codes):
            return export_run(self, names)
        category_indexes = {
            index: infer_category_index(feature.codes, category_types.get(feature.column, ""))
            for index, feature in enumerate(self.schema.encoded_features)
        }
        return export_run(self, names, category_indexes)

    @property
    def category_codes(self) -> dict[str, tuple[str, ...]]:
        """The categories of each table column that is split by category.

        Returns
        -------
        dict of str to tuple of str
            Maps a column name to its categories, in code order.
        """
        return {feature.name: feature.codes for feature in self.schema.encoded_features if feature.codes}

    @cached_property
    def unapplied(self) -> Mapping[NodeAddress, str]:
        """The forced splits that could not be applied.

        Returns
        -------
        mapping of (int, str) to str
            Maps `(tree, path)` to the reason.
        """
        return self._record.unapplied

    @cached_property
    def _record(self) -> engine.TrainingRecord:
        """The record without the schema, in which an integer is always a feature index."""
        return engine.TrainingRecord(**_get_record_fields(self))

    def _resolve_feature(self, feature: Any) -> Any:
        """Return the validated index of `feature`. None, which selects the plot's default, stays None."""
        index = self.schema.find_feature_index(feature, self.n_features)
        if index is None:
            return None
        return ParameterSpec(int, "", high=self.n_features - 1).validate_value("feature", index)

    def _resolve_rounds(self, rounds: int | None) -> int:
        if rounds is None:
            return self.n_rounds
        return ParameterSpec(int, "", high=self.n_rounds).validate_value("rounds", rounds)

    @cached_property
    def lesson(self) -> Lesson:
        """This run in the form that the renderers take.

        Returns
        -------
        Lesson
            The training record, with a dataset of its training rows.
        """
        features = self.schema.encoded_features or tuple(map(Feature, self.feature_names))
        (X, y), target = self.train, self.schema.target
        dataset = Dataset("notebook", f"Predicting {target}", X, y, features, target, self.classes)
        return Lesson(replace(dataset, weights=self.weights.train), self._record)

    @property
    def _lesson_with_gradients(self) -> Lesson:
        """The lesson, for displays that need g and h. It raises InputError if a loaded model lacks them."""
        if self.origin and not self.origin.has_gradients:
            raise InputError(
                f"{self.origin.verdict} This display needs g and h. In its place, diagram(tree) draws a tree, "
                "node_table() lists each split with its gain, importance_table() ranks the features, and "
                "contributions(X) explains predictions."
            )
        return self.lesson

    def gradient_table(self, tree: int = 0) -> DataFrame:
        """Tabulate the training rows as inputs to one tree.

        Parameters
        ----------
        tree : int, default 0
            The tree's index in `trees`.

        Returns
        -------
        pandas.DataFrame
            One row for each training row: y, the prediction so far, g, h, its leaf and its features.
        """
        return dataframes.build_gradient_table(self._lesson_with_gradients, tree, self.schema.index)

    def candidate_table(self, tree: int = 0, path: str = "", feature: int | str | None = None) -> DataFrame:
        """Tabulate the split candidates at one node.

        Parameters
        ----------
        tree : int, default 0
            The tree's index in `trees`.
        path : str, default ""
            The node's path from the root, such as "LR". The root is "".
        feature : int or str, optional
            The feature's index or name. The default is every feature that the node could use.

        Returns
        -------
        pandas.DataFrame
            One row for each candidate, with its feature, threshold and gain.
        """
        features = (
            self.drawn_features(tree, path) if feature is None else np.array([self._resolve_feature(feature)])
        )
        return dataframes.build_candidate_table(self._lesson_with_gradients, tree, path, features.tolist())

    def node_table(self, tree: int | None = None) -> DataFrame:
        """Tabulate the nodes, including pruned ones.

        Parameters
        ----------
        tree : int, optional
            The tree's index in `trees`. The default is all trees.

        Returns
        -------
        pandas.DataFrame
            One row for each node: its path, row count, G, H, weight, and its split or the reason for none.
        """
        return dataframes.build_node_table(self.lesson, range(len(self.trees)) if tree is None else [tree])

    def importance_table(self) -> DataFrame:
        """Tabulate the feature importances.

        Returns
        -------
        pandas.DataFrame of shape (n_features, 5)
            Indexed by feature name, with a column each for weight, gain, cover, total_gain and total_cover.
        """
        return dataframes.build_importance_table(self.lesson)

    def diagram(self, tree: int = 0, most_leaves: int = 16) -> TreeDigraph:
        """Draw one tree.

        Parameters
        ----------
        tree : int, default 0
            The tree's index in `trees`.
        most_leaves : int, default 16
            The maximum number of leaves to draw, at least 2. Further branches are collapsed.

        Returns
        -------
        graphviz.Digraph
            A graph that a notebook displays without the `dot` program.
        """
        self.node(tree, "")
        return display.build_diagram(self.lesson, tree, most_leaves)

    def plot_model(self, rounds: int | None = None) -> Figure:
        """Plot the model's predictions with the training rows.

        Parameters
        ----------
        rounds : int, optional
            The number of leading rounds to use, from 0 to `n_rounds`. The default is all rounds.

        Returns
        -------
        matplotlib.figure.Figure
            The model after `rounds` rounds.
        """
        return plots.create_model_figure(self._lesson_with_gradients, self._resolve_rounds(rounds))

    def plot_loss(self) -> Figure:
        """Plot the mean loss after each round.

        Returns
        -------
        matplotlib.figure.Figure
            The training loss and, if there are held-out rows, the held-out loss.
        """
        return plots.create_loss_figure(self._lesson_with_gradients)

    def plot_gradients(self, tree: int = 0, feature: int | str | None = None) -> Figure:
        """Plot the gradients to which one tree was fitted.

        Parameters
        ----------
        tree : int, default 0
            The tree's index in `trees`.
        feature : int or str, optional
            The feature's index or name. The default is the feature of the tree's first split.

        Returns
        -------
        matplotlib.figure.Figure
            Each row's g and h against the feature.
        """
        return plots.create_gradients_figure(
            self._lesson_with_gradients, tree, self._resolve_feature(feature)
        )

    def plot_split(self, tree: int = 0, path: str = "", feature: int | str | None = None) -> Figure:
        """Plot the split search at one node.

        Parameters
        ----------
        tree : int, default 0
            The tree's index in `trees`.
        path : str, default ""
            The node's path from the root, such as "LR". The root is "".
        feature : int or str, optional
            The feature's index or name. The default is the feature of the best split.

        Returns
        -------
        matplotlib.figure.Figure
            The node's rows, above the gain of every threshold.
        """
        return plots.create_split_figure(
            self._lesson_with_gradients, tree, path, self._resolve_feature(feature)
        )

    def plot_leaf(self, tree: int = 0, path: str = "") -> Figure:
        """Plot the objective of one node as a leaf.

        Parameters
        ----------
        tree : int, default 0
            The tree's index in `trees`.
        path : str, default ""
            The node's path from the root, such as "LR". The root is "".

        Returns
        -------
        matplotlib.figure.Figure
            The node's rows, and the parabola whose minimum is at its weight T*.
        """
        return plots.create_leaf_figure(self._lesson_with_gradients, tree, path)

    def step(self, at: int | str = 0) -> StepDisplay:
        """Show one step of the player.

        Parameters
        ----------
        at : int or str, default 0
            The step's index (negative from the end), or its address, such as "0.gradients" or "0.LR".

        Returns
        -------
        StepDisplay
            The player's screen in a notebook, and a sentence elsewhere. `next()` returns the following step.
        """
        return display.StepDisplay.from_lesson(self._lesson_with_gradients, at)

    def player(self, trees: int | Iterable[int] | None = None) -> PlayerDisplay:
        """Build the interactive step player.

        Parameters
        ----------
        trees : int or iterable of int, optional
            The indices of the trees to include. The default is all trees, or the first few of a long run.

        Returns
        -------
        PlayerDisplay
            Self-contained HTML, which a trusted notebook displays.
        """
        return display.build_player(self._lesson_with_gradients, trees)

    def _repr_html_(self) -> str:
        return summary.render_summary(self.lesson)

    def diagnose_fit(self, metric: str | None = None) -> FitReport:
        """Read the training and validation curves as underfitting, overfitting or neither.

        Parameters
        ----------
        metric : str, optional
            A value of `eval_metric`, or "loss" for the mean loss. The default is the run's own.

        Returns
        -------
        FitReport
            `verdict` and `best_round`, which are None without `eval_set`, and the curves `train` and
            `held_out` of shape (n_rounds + 1,). A notebook displays the curves.
        """
        return FitReport(**vars(fit_diagnosis.diagnose_fit(self._record, metric)))

    def diagnose_params(self) -> ParamReport:
        """Measure which parameters constrain the trees.

        Returns
        -------
        ParamReport
            `stop_counts`, the number of leaves by stop reason; `shrinkage`, λ / (H + λ) of shape (n_leaves,);
            `split_count`; and `count_removed_splits(gamma)`. A notebook displays a plot of each.
        """
        return ParamReport(**vars(param_diagnosis.diagnose_params(self._record)))

    def tune(
        self,
        params: str | Iterable[str] | None = None,
        metric: str | None = None,
        max_seconds: float = MAX_SECONDS,
        progress: Callable[[str], object] | None = None,
    ) -> TuningReport:
        """Retrain copies with one parameter changed at a time, and compare them on the held-out rows.

        Parameters
        ----------
        params : str or iterable of str, optional
            The parameters to vary. The default is n_estimators, learning_rate, max_depth, min_child_weight,
            reg_lambda, gamma, subsample and colsample_bytree.
        metric : str, optional
            A value of `eval_metric`, or "loss" for the mean loss. The default is the run's own.
        max_seconds : float, default 30
            The limit on the estimated training time. The training rows are sampled to meet it.
        progress : callable, optional
            Called with a message after each round of each copy.

        Returns
        -------
        TuningReport
            `trials`; `recommendation`, the best trial whose improvement exceeds its noise, or None; and
            `code`, the call that trains that model in XGBoost. A notebook displays all three.

        Raises
        ------
        ValueError
            If the run has no held-out rows, or the copies cannot be trained within `max_seconds`.
        """
        names = (
            [params] if isinstance(params, str) else tuning.TUNED_PARAMS if params is None else list(params)
        )
        max_seconds = ParameterSpec(float, "", excludes_low=True).validate_value("max_seconds", max_seconds)
        plan = tuning.plan_tuning(self._record, names, max_seconds)
        result = tuning.run_trials(self._record, plan, metric, progress or scoring.ignore_progress)
        return TuningReport(**vars(result))


# Pickles refer to `Run` by its public path, and to no other name in this package.
Run.__module__ = "xgb_edu"
copyreg.pickle(Params, lambda params: (Run._restore_params, (serialize_params(params),)))


class DisplayableTree(Tree):
    """An element of `Run.trees`, which a notebook displays as a diagram."""

    run: Run
    index: int

    def __init__(self, tree: Tree, run: Run, index: int) -> None:
        vars(self).update(vars(tree), run=run, index=index)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run._restore_tree, (self.run, self.index)

    def __repr__(self) -> str:
        return f"<Tree {self.index}: {len(self.splits)} splits, {len(self.leaves)} leaves>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return self.run.diagram(self.index)._repr_mimebundle_(**options)
