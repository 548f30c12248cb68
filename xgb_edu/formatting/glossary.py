"""The course's terms. A scene underlines the first use of each and defines it on hover; the home page lists them.

Definitions use no symbol of `notation.SYMBOLS`, as they are the same in every notation.
"""

import re
from collections.abc import Iterable

GLOSSARY = {
    "AdaBoost": "An early boosting method that trains each stump with more weight on the samples misclassified so far.",
    "additive model": "A model whose prediction is a sum of terms. Here the terms are the base score and the trees.",
    "approximate algorithm": "Split finding that tries only some thresholds of each feature, chosen at its quantiles.",
    "bagging": "Training each model on its own random sample of the rows, drawn with replacement, and averaging them.",
    "base score": "The initial prediction, which every sample gets before any tree is added, such as the mean rent.",
    "bias": "The error that a model makes because it is too simple to follow the true pattern.",
    "boosting": "Building an ensemble one small tree at a time, with each tree correcting the errors that remain.",
    "calibrated": "A probability is calibrated if it matches the observed frequency: of samples given 0.1, one in ten is positive.",
    "candidate": "A split that a node could make: a feature, a threshold, and a direction for missing values.",
    "CART": "Classification and regression trees: the standard method that grows a binary decision tree greedily.",
    "column block": "One feature's values, sorted once before training, each stored with the index of its row.",
    "cover": "The sum H of the Hessians of a node's samples. Under squared error it equals the number of samples.",
    "cross-entropy": "Another name for log loss: minus the logarithm of the probability given to the true class.",
    "decision tree": "A model that asks a sequence of yes-or-no questions about a sample and then gives a prediction.",
    "default direction": "The side to which a split sends a sample whose value is missing. It is learned in training.",
    "depth": "The largest number of splits on a path from a tree's root to a leaf.",
    "early stopping": "Ending training once the validation loss has not improved for a set number of rounds.",
    "ensemble": "A model that combines the predictions of many simpler models.",
    "exact greedy algorithm": "Split finding that tries every threshold of every feature and takes the largest gain.",
    "exponential loss": "The loss exp(−y·ŷ), for a target y of −1 or +1 and a margin ŷ. AdaBoost minimizes it.",
    "feature": "An input variable that the model may use, such as an apartment's area. It is a column of the dataset.",
    "gain": "How much a split improves the objective. XGBoost reports twice the paper's value, before γ is subtracted.",
    "gamma": "The hyperparameter that sets the minimum gain of a split. It is twice the paper's γ, the penalty per leaf.",
    "gradient": "The first derivative g of a sample's loss with respect to its prediction: the slope of the loss.",
    "gradient boosting": "Boosting in which each new tree is fitted to the negative gradients of the loss.",
    "gradient descent": "Minimizing a loss by taking repeated small steps in the direction opposite to its gradient.",
    "greedy": "Making the choice that is best right now, without considering the choices that could follow it.",
    "Hessian": "The second derivative h of a sample's loss with respect to its prediction: the curvature of the loss.",
    "histogram": "The sums of the gradients and Hessians in each bin, or range of values, of one feature.",
    "hyperparameter": "A value that you choose before training, such as the learning rate, and that training does not learn.",
    "L1 regularization": "A penalty α on the absolute size of the leaf weights. It can make a weight exactly zero.",
    "L2 regularization": "A penalty λ on the squares of the leaf weights. It shrinks every weight toward zero.",
    "lambda": "The strength λ of L2 regularization. It shrinks leaf weights, most of all in leaves with few samples.",
    "leaf": "An end node of a tree. It adds one number to the prediction of every sample that reaches it.",
    "leaf value": "A leaf weight multiplied by the learning rate: the amount that the leaf adds to a prediction.",
    "leaf weight": "The number that a leaf outputs, before it is multiplied by the learning rate.",
    "leaf-wise": "A way of growing a tree that always splits the leaf with the largest gain next.",
    "learning rate": "The factor η by which each new tree is multiplied before it is added to the model.",
    "log loss": "The usual loss for classification: minus the logarithm of the probability given to the true class.",
    "log-odds": "The logarithm of the odds, ln(p / (1 − p)). It can be any real number, so trees can add to it.",
    "logit": "Another name for the log-odds, ln(p / (1 − p)). The sigmoid turns it back into a probability.",
    "loss": "A number that measures how wrong a prediction is, such as half of the squared residual.",
    "margin": "The raw score ŷ: the base score plus the output of every tree, before any conversion to a probability.",
    "mean squared error": "The average of the squared residuals, abbreviated MSE.",
    "min_child_weight": "The hyperparameter that sets the minimum cover on each side of a split.",
    "model": "A rule that turns a sample's features into a prediction.",
    "monotone constraint": "A requirement that the prediction only rises, or only falls, as one feature increases.",
    "Newton's method": "Minimizing a function by moving to the minimum of its quadratic approximation: a step of −g/h.",
    "node": "A box in a tree diagram: either a split or a leaf.",
    "objective": "The quantity that training minimizes: the loss plus a regularization term.",
    "oblivious tree": "A tree that uses the same split for all the nodes of a level, as in CatBoost.",
    "one-hot": "An encoding that replaces a categorical feature with one 0-or-1 feature for each category.",
    "overfitting": "Fitting the noise in the training set, so that predictions for new samples get worse.",
    "post-pruning": "Growing a tree in full and then removing the splits whose gain is too small.",
    "pre-pruning": "Stopping a tree's growth at a node whose best split has too small a gain.",
    "prune": "To remove a split from a tree because its gain is too small.",
    "pseudo-residual": "The negative gradient, −g, of a sample's loss. Under squared error it is the ordinary residual.",
    "random forest": "An ensemble that averages deep trees, each trained on a random sample of the rows and features.",
    "regularization": "Any penalty or limit that keeps a model simple in order to reduce overfitting.",
    "residual": "The true value of the target minus the model's prediction.",
    "root": "The first node of a tree, where every sample starts.",
    "round": "One iteration of boosting: compute the gradients, fit a tree to them, and add the tree to the model.",
    "sample": "One example in a dataset, such as one apartment. It is a row of the table.",
    "Shapley value": "A feature's contribution to one prediction, averaged over all orders in which features can be revealed.",
    "shrinkage": "Multiplying each new tree by the learning rate, which leaves room for later trees to improve the model.",
    "sigmoid": "The S-shaped function 1 / (1 + e⁻ˣ), which turns any number into a probability between 0 and 1.",
    "similarity score": "A common name for G²/(H + λ), which measures how much one leaf can lower the objective.",
    "softmax": "The function that turns one margin for each class into probabilities that add up to 1.",
    "sparsity-aware split finding": "Scanning only the values that are present, and learning a direction for missing ones.",
    "split": "A yes-or-no question about one feature that divides a node's samples in two. Yes goes left.",
    "structure score": "The objective of a tree whose leaves all have their optimal weights. Lower is better.",
    "stump": "A decision tree with a single split.",
    "subsampling": "Training each tree on a random subset of the rows or of the features.",
    "target": "The variable that the model learns to predict, such as rent.",
    "Taylor expansion": "An approximation of a function near one point, built from its derivatives there. XGBoost uses two.",
    "threshold": "The number in a split, such as 65 in “area < 65?”. Samples below it go left.",
    "training loss": "The mean loss on the training set.",
    "training set": "The samples that the model learns from.",
    "validation loss": "The mean loss on the validation set. It estimates how well the model predicts new samples.",
    "validation set": "Samples that are kept out of training and used to measure how well the model predicts new ones.",
    "variance": "The error that a model makes because it changes too much with the noise in its training set.",
    "weak learner": "A simple model, such as a shallow tree, that is only a little better than a constant guess.",
    "weighted quantile sketch": "XGBoost's method of proposing thresholds so that each bin holds a similar sum of Hessians.",
    "XGBoost": "Extreme Gradient Boosting: gradient boosting with second derivatives, regularization and fast split finding.",
}
# These are listed but not underlined: "sample" also means a subset of the rows, and "XGBoost" is in most scenes.
_UNMARKED_TERMS = ("sample", "XGBoost")
# A page marks the first term that matches, so a longer term comes before any that it starts with.
MARKED_TERMS = {
    term: GLOSSARY[term] for term in sorted(GLOSSARY, key=len, reverse=True) if term not in _UNMARKED_TERMS
}
_TERM_PATTERN = re.compile("|".join(MARKED_TERMS), re.IGNORECASE)


def select_names_with_terms(names: Iterable[str]) -> list[str]:
    """Return the sorted names, such as "bill depth", that contain a term which a page must not underline."""
    return sorted(set(filter(_TERM_PATTERN.search, names)))
