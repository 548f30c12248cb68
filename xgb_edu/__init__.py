"""XGBoost, one split at a time. `train` and `from_xgboost` return a `Run`, the full record of training."""

from .api import migration as _migration
from .api.from_xgboost import from_xgboost
from .api.run import Run
from .api.train import train

__all__ = ["Run", "from_xgboost", "train"]

_migration.install_import_hook()
