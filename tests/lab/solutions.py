"""Correct solutions in different styles, as source code, and helpers that check a source."""

from pathlib import Path

from xgb_edu.lab import reference
from xgb_edu.lab.checker import check_submission
from xgb_edu.lab.loading import load_submission

REFERENCE = Path(reference.__file__).read_text("utf-8")

# Lists and loops, the paper's 1/2, the last of tied splits, and the upper value as the threshold.
PLAIN_PYTHON = """
from __future__ import annotations
import math
from dataclasses import dataclass

@dataclass
class Sums:
    G: float
    H: Undefined

def score(sums, lam):
    return sums.G * sums.G / (sums.H + lam)

def compute_leaf_weight(G, H, lam):
    print("weight of", G, H)
    return 0 - G / (lam + H)

def compute_split_gain(a, b, c, d, lam, gamma=0):
    return 0.5 * (score(Sums(a, b), lam) + score(Sums(c, d), lam) - score(Sums(a + c, b + d), lam)) - gamma

def find_best_split(X, g, h, lam, minimum):
    best = None
    for j in range(len(X[0])):
        order = sorted(range(len(X)), key=lambda i: X[i][j])
        G = H = 0
        for i, following in zip(order, order[1:]):
            G, H = G + g[i], H + h[i]
            if X[i][j] == X[following][j] or H < minimum or sum(h) - H < minimum:
                continue
            gain = compute_split_gain(G, H, sum(g) - G, sum(h) - H, lam)
            if gain > 0 and (best is None or gain >= best[2] - 1e-12):
                best = [j, X[following][j], gain]
    return best

def grow_tree(X, g, h, max_depth, lam, minimum, depth=0):
    node = {"weight": compute_leaf_weight(sum(g), sum(h), lam), "left": None, "right": None}
    split = depth < max_depth and find_best_split(X, g, h, lam, minimum)
    if split:
        node["feature"], node["threshold"], node["gain"] = split
        for side in ("left", "right"):
            rows = [i for i in range(len(X)) if (X[i][split[0]] < split[1]) == (side == "left")]
            node[side] = grow_tree(*([a[i] for i in rows] for a in (X, g, h)), max_depth, lam, minimum, depth + 1)
    return node

def predict_tree(tree, X):
    def walk(node, row):
        while node.get("left"):
            node = node["right"] if row[node["feature"]] >= node["threshold"] else node["left"]
        return node["weight"]
    return [walk(tree, row) for row in X]

def link(m, objective):
    return 1 / (1 + math.exp(-m)) if objective == "binary:logistic" else m

def compute_gradients(y, margin, objective):
    p = [link(m, objective) for m in margin]
    return [[a - b for a, b in zip(p, y)], [a - a * a if "logistic" in objective else 1 for a in p]]

def train_booster(X, y, objective, base, rounds, eta, depth, lam, minimum):
    trees = []
    while len(trees) < rounds:
        margin = predict(trees, X, "reg:squarederror", base, eta)
        trees.append(grow_tree(X, *compute_gradients(y, margin, objective), depth, lam, minimum))
    return tuple(trees)

def predict(trees, X, objective, base, eta):
    return [link(base + sum(eta * predict_tree(t, [row])[0] for t in trees), objective) for row in X]

if __name__ == "__main__":
    input("Press Enter")
    raise SystemExit
"""

# float32, cumulative sums from the right, a constant in each denominator, a stack, and in-place changes.
VECTORIZED_FLOAT32 = """
from collections import namedtuple
import numpy as np

Split = namedtuple("Split", "feature threshold gain")
f32 = np.float32
compute_leaf_weight = lambda G, H, reg_lambda: -f32(G) / f32(H + reg_lambda + 1e-7)

def compute_split_gain(G_left, H_left, G_right, H_right, reg_lambda):
    G, H = f32([G_left, G_right, G_left + G_right]), f32([H_left, H_right, H_left + H_right])
    return f32([1, 1, -1]) @ (G**2 / (H + f32(reg_lambda + 1e-7)))

def find_best_split(X, g, h, reg_lambda, min_child_weight):
    if len(X) < 2:
        return None
    order = np.argsort(-X, axis=0)
    values, G, H = f32(np.take_along_axis(X, order, 0)), f32(g)[order].cumsum(0), f32(h)[order].cumsum(0)
    G_right, H_right, G_left, H_left = G[:-1], H[:-1], (G[-1] - G)[:-1], (H[-1] - H)[:-1]
    gains = compute_split_gain(G_left.ravel(), H_left.ravel(), G_right.ravel(), H_right.ravel(), reg_lambda)
    gains[((values[:-1] == values[1:]) | (np.minimum(H_left, H_right) < min_child_weight)).ravel()] = -np.inf
    row, feature = np.unravel_index(gains.argmax(), G_left.shape)
    threshold = 0.9 * values[row + 1, feature] + 0.1 * values[row, feature]
    return Split(feature, threshold, gains.max()) if gains.max() > 1e-6 else None

def grow_tree(X, g, h, max_depth, reg_lambda, min_child_weight):
    root = {}
    stack = [(root, np.ones(len(X), bool), 0)]
    while stack:
        node, mask, depth = stack.pop()
        split = find_best_split(X[mask], g[mask], h[mask], reg_lambda, min_child_weight)
        if depth == max_depth or split is None:
            node["weight"] = np.array(compute_leaf_weight(g[mask].sum(), h[mask].sum(), reg_lambda))
            continue
        node.update(split._asdict(), left={}, right={})
        right = X[:, split.feature] >= split.threshold
        stack += [(node["left"], mask & ~right, depth + 1), (node["right"], mask & right, depth + 1)]
    return root

def predict_tree(tree, X):
    output = np.zeros(len(X), f32)
    if "weight" in tree:
        return output + tree["weight"]
    left = X[:, tree["feature"]] < tree["threshold"]
    output[left], output[~left] = predict_tree(tree["left"], X[left]), predict_tree(tree["right"], X[~left])
    return output

def compute_gradients(y, margin, objective):
    p = f32(0.5 + 0.5 * np.tanh(margin / 2) if objective == "binary:logistic" else margin)
    h = np.maximum(p * (1 - p), 1e-16) if objective == "binary:logistic" else p * 0 + 1
    p -= y
    return np.stack([p, h])

def train_booster(X, y, objective, base_margin, n_estimators, learning_rate, max_depth, reg_lambda, min_child_weight):
    margin, trees = np.full(len(y), base_margin, f32), []
    for _ in range(n_estimators):
        g, h = compute_gradients(y, margin.copy(), objective)
        trees += [grow_tree(X=X, g=g, h=h, max_depth=max_depth, reg_lambda=reg_lambda, min_child_weight=min_child_weight)]
        margin += f32(learning_rate) * predict_tree(trees[-1], X)
    X[:] = y[:] = 0
    return trees

def predict(trees, X, objective, base_margin, learning_rate):
    margin = np.full(len(X), base_margin, f32)
    while trees:
        margin += learning_rate * predict_tree(trees.pop(), X)
    return np.exp(-np.logaddexp(0, -margin)) if objective == "binary:logistic" else margin

def find_best_split_with_missing(X, g, h, reg_lambda, min_child_weight):
    best = None
    for j in reversed(range(X.shape[1])):
        for threshold in np.unique(X[~np.isnan(X[:, j]), j])[1:]:
            for left, go_left in ((~(X[:, j] >= threshold), np.True_), (X[:, j] < threshold, 0)):
                gain = compute_split_gain(g @ left, h @ left, g @ ~left, h @ ~left, reg_lambda)
                if min(h @ left, h @ ~left) >= min_child_weight and gain > (best[2] if best else 0):
                    best = j, threshold, gain, go_left
    return best

def build_histogram(bins, g, h, bin_count):
    return np.stack([g, h]) @ np.eye(bin_count)[bins]
"""


def edit_source(old, new, source=REFERENCE):
    assert old in source, old
    return source.replace(old, new, 1)


def check_source(directory, source, task=None, timeout=20.0):
    path = directory / "solution.py"
    path.write_text(source, "utf-8")
    return check_submission(load_submission(path, timeout), task, timeout)


def list_failures(report):
    return [name for name, result in report.tasks.items() if not result["passed"]]
