"""Select the release, the constraints and the samples under which a model's first rounds match its table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..engine.losses import Loss
from ..engine.params import Params
from ..engine.record import Rows
from ..engine.releases import RELEASES
from .missing_marker import find_missing_marker
from .param_estimate import ParamEstimate
from .sample_replay import infer_colsample_bytree, list_subsample_candidates
from .saved_model import SavedModel
from .verification import ModelVerification, TrainingInputs, verify_model

TRIAL_ROUND_COUNT = 3  # enough to distinguish the releases


class Selection(NamedTuple):
    estimate: ParamEstimate
    params: Params
    repeats_rows: bool = True  # False if `subsample` is below 1, but its draws do not match the table

    @property
    def verified_params(self) -> Params:
        """The parameters to verify with: without any sampling if the draws are not the model's."""
        return self.params if self.repeats_rows else self.params.remove_sampling()


@dataclass(frozen=True, eq=False)
class ModelVerifier:
    """Verifies one model on its training rows, with different candidate parameters."""

    model: SavedModel
    inputs: TrainingInputs
    loss: Loss
    overrides: Mapping[str, Any]

    def verify_rounds(self, params: Params, n_rounds: int = TRIAL_ROUND_COUNT) -> ModelVerification:
        return verify_model(self.model, self.inputs, self.loss, params, min(n_rounds, self.model.n_rounds))

    def select_params(self, estimates: Sequence[ParamEstimate]) -> Selection:
        """Return the first selection without a mismatch or, if there is none, the one with the fewest."""
        outcomes = []
        for selection in self._generate_selections(estimates):
            verification = self.verify_rounds(selection.params)
            if not verification.mismatch_count and verification.has_sampled_splits:
                return selection
            outcomes.append((verification.mismatch_count, selection, verification))
        _, selection, verification = min(outcomes, key=lambda outcome: outcome[0])
        if not any("" in result.H_mismatches for result in verification.tree_results):
            return selection
        if selection.params.subsample < 1:
            first_result = verification.tree_results[0]
            # If the first root matches and its descendants do not, the draws may be right and a feature's values not.
            is_routing_error = "" not in first_result.H_mismatches and bool(first_result.H_mismatches)
            return selection._replace(repeats_rows=is_routing_error)
        return self._infer_sampling(selection, verification) or selection

    def _generate_selections(self, estimates: Sequence[ParamEstimate]) -> Iterator[Selection]:
        # A file names the release that saved it, which need not be the one that trained it. Verification cannot
        # separate releases that differ only in their cuts, so a tie goes to the file's, and otherwise to the oldest.
        for estimate in estimates:
            release = estimate.params.release
            releases = [release] if "release" in self.overrides else dict.fromkeys([release, *RELEASES])
            for release, constraints in product(
                releases, [estimate.constraints, {}] if estimate.constraints else [{}]
            ):
                yield Selection(estimate, replace(estimate.params, release=release, **constraints))

    def _infer_sampling(self, selection: Selection, verification: ModelVerification) -> Selection | None:
        """Try the plausible values of `subsample`, which a file does not store, with the given or default seed."""
        estimate, n_rows = selection.estimate, len(self.inputs.rows.y)
        if "subsample" in {*self.overrides, *estimate.live_names}:
            return None
        roots = zip(verification.trees, verification.tree_results, strict=True)
        fractions = [tree[""].H / max(result.computed_H[""], 1e-30) for tree, result in roots]
        for rate in list_subsample_candidates(fractions, n_rows):
            params = replace(estimate.params, subsample=rate)
            if self.verify_rounds(params, 1).tree_results[0].H_mismatches:
                continue
            names = {"subsample", "random_state"}
            # Column draws take numbers from the same stream, so they shift the rows of later trees.
            has_column_draws = any(result.H_mismatches for result in self.verify_rounds(params).tree_results)
            if has_column_draws and not params.colsample_bytree < 1:
                params = replace(
                    params, colsample_bytree=infer_colsample_bytree(self.model, params, n_rows) or 1
                )
                names.add("colsample_bytree")
            estimate = estimate._replace(params=params, determined_names=estimate.determined_names | names)
            return self.select_params([estimate])
        return None

    def infer_missing_marker(self, params: Params, verification: ModelVerification) -> float | None:
        """Return a missing-value marker that explains the first H mismatch, unless that is at a root."""
        results = verification.tree_results
        tree_index = next((index for index, result in enumerate(results) if result.H_mismatches), None)
        if tree_index is None or "" in results[tree_index].H_mismatches:
            return None
        n_rounds = tree_index // len(self.model.base_score) + 1

        def matches_model(X: NDArray) -> bool:
            verifier = replace(self, inputs=self.inputs._replace(rows=Rows(X, self.inputs.rows.y)))
            return not any(
                result.H_mismatches for result in verifier.verify_rounds(params, n_rounds).tree_results
            )

        return find_missing_marker(self.inputs.rows.X, matches_model)
