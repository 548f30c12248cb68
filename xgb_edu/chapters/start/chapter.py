"""The scenes in order. A scene shows a concept before naming it, so titles use only terms already introduced."""

from ...scenes import Chapter, Scene
from . import boosting, gradients, single_tree

START = Chapter(
    "start",
    "Start here",
    "From a table of eight apartments to XGBoost, in twenty minutes.",
    (
        Scene("table", "The dataset", "What is the rent of a new apartment?", single_tree.draw_dataset),
        Scene(
            "line",
            "Residuals",
            "What if we predict the same rent for every apartment?",
            single_tree.draw_constant_model,
        ),
        Scene(
            "squares",
            "Squared error",
            "How do we combine the residuals into one number?",
            single_tree.draw_squared_residuals,
        ),
        Scene("loss", "The base score", "Which constant prediction is best?", single_tree.draw_loss_minimum),
        Scene("split", "A decision tree", "What if the model may ask one question?", single_tree.draw_split),
        Scene("gain", "The best split", "Which split helps most?", single_tree.draw_gain),
        Scene("depth", "Deeper trees", "Why not keep splitting?", single_tree.draw_depth),
        Scene(
            "by-heart",
            "Overfitting",
            "What goes wrong with the deepest tree?",
            single_tree.draw_depth_overfitting,
        ),
        Scene("residuals", "A weak learner", "What does the stump still get wrong?", boosting.draw_residuals),
        Scene(
            "second-tree",
            "A second tree",
            "Can a second tree predict the residuals?",
            boosting.draw_second_tree,
        ),
        Scene("sum", "An ensemble", "How do two trees make one model?", boosting.draw_tree_sum),
        Scene("rate", "Shrinkage", "Should we add all of a tree's correction?", boosting.draw_learning_rate),
        Scene("rounds", "Many rounds", "What happens as we add more rounds?", boosting.draw_rounds),
        Scene("too-many", "When to stop", "Are more rounds always better?", boosting.draw_round_overfitting),
        Scene(
            "slope",
            "The gradient",
            "How does one sample's loss change with its prediction?",
            gradients.draw_gradient,
        ),
        Scene(
            "downhill",
            "Gradient boosting",
            "Why does fitting the residuals lower the mean loss?",
            gradients.draw_gradient_descent,
        ),
        Scene(
            "total",
            "The gradient sum",
            "Should a leaf raise or lower its predictions?",
            gradients.draw_gradient_sum,
        ),
        Scene("bend", "The Hessian", "How fast does the gradient change?", gradients.draw_hessian),
        Scene(
            "leaf",
            "The leaf weight",
            "How much should a leaf change its predictions?",
            gradients.draw_leaf_weight,
        ),
        Scene("score", "The similarity score", "How much does one leaf help?", gradients.draw_leaf_score),
        Scene(
            "sums",
            "Gain from G and H",
            "Can we compute the gain from G and H alone?",
            gradients.draw_gain_from_sums,
        ),
        Scene(
            "lambda",
            "Regularization",
            "Should we trust a leaf that has few samples?",
            gradients.draw_regularization,
        ),
        Scene(
            "compare",
            "Bagging and boosting",
            "Are many trees better than one?",
            boosting.draw_method_comparison,
        ),
        Scene(
            "recipe",
            "Your turn",
            "Can you work through a boosting round by hand?",
            boosting.draw_round_exercise,
        ),
        Scene("summary", "Summary", "What have you built?", boosting.draw_summary),
    ),
)
