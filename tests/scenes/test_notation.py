"""Every scene follows the notation switch and uses the course's terms."""

import ast
import re

import pytest

from benchmarks.server import ROOT
from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE
from xgb_edu.formatting.glossary import GLOSSARY
from xgb_edu.scenes.frame import slugify

PLAYER_STEPS = ("base", "0.gradients", "0.root", "0.LL", "0.LR.prune", "0.update")
URLS = [f"{chapter.page}?at={scene.id}" for chapter in COURSE for scene in chapter.scenes] + [
    f"train?dataset=six_rows&gamma=30&step={step}&level={level}&what_if=1"
    for step in PLAYER_STEPS
    for level in (1, 3)
]
# These patterns match text from which the MathML tags have been removed.
FOREIGN_SYMBOLS = {
    "default": re.compile(r"\bwj?\*|wⱼ|fₜ|\bft\(|Ω"),
    "paper": re.compile(r"Tj?\*|Tⱼ|\bT\(x|γ·?J|\bJ ?=|\(k[)−]"),
}
NONSTANDARD_TERMS = re.compile(
    r"held.out|\bflats\b|the library|\bdata set|\bgrey\b|colour|neighbour|(minim|maxim|regular|normal)is(e|ing|ation)",
    re.IGNORECASE,
)
# These sections show both notations side by side, or real source code.
EXEMPT_SECTION_PATTERN = re.compile("notation|glossary|source|code")


def collect_text(url):
    rendered = RenderedScene(url)
    texts = [rendered.get_text()]
    if rendered.page == "notes":  # Its last section shows both notations.
        texts = [texts[0].rpartition("Table of symbols")[0]]
    for slug in map(slugify, rendered.context.sections):
        if not EXEMPT_SECTION_PATTERN.search(slug):
            texts.append(RenderedScene(f"{url}&more={slug}").get_text("more"))
    return " ".join(texts)


@pytest.mark.parametrize("notation", FOREIGN_SYMBOLS)
@pytest.mark.parametrize("url", URLS)
def test_scene_uses_only_the_active_notation_and_standard_terms(url, notation):
    text = collect_text(f"{url}&notation={notation}")
    assert not FOREIGN_SYMBOLS[notation].findall(text)
    assert not NONSTANDARD_TERMS.findall(text)


def test_no_scene_spells_the_leaf_weight_symbol():
    """Scan string literals, to cover the branches that no default frame reaches."""
    violations = []
    for package in ("chapters", "rendering", "scenes"):
        for path in (ROOT / "xgb_edu" / package).rglob("*.py"):
            module = ast.parse(path.read_text("utf-8"))
            docstrings = {node.value for node in ast.walk(module) if isinstance(node, ast.Expr)}
            violations += [
                f"{path.relative_to(ROOT)}:{node.lineno}"
                for node in ast.walk(module)
                if isinstance(node, ast.Constant)
                and node not in docstrings
                and re.search(r"\b[Tw](_j|ⱼ|\^?\*)", str(node.value))
            ]
    assert not violations


def test_paper_notation_leads_with_equation_7():
    """The root's reported gain is 144.5 and gamma is 2, so equation 7 gives 144.5 / 2 − 1."""
    url = "train?dataset=six_rows&gamma=2&step=0.root&level=3"
    for panel in ("sentence", "formula"):
        paper_text = RenderedScene(f"{url}&notation=paper").get_text(panel)
        assert paper_text.index("71.25") < paper_text.index("144.5")
        assert "71.25" not in RenderedScene(url).get_text(panel)


def test_lessons_name_the_standard_terms():
    text = " ".join(
        RenderedScene(f"{chapter.page}?at={scene.id}&{scene.id}.shown=1").get_text()
        for chapter in COURSE
        for scene in chapter.scenes
        if chapter.page != "notes"
    ).lower()
    terms = (
        *(
            "CART",
            "stump",
            "mean squared error",
            "training set",
            "validation set",
            "weak learner",
            "ensemble",
        ),
        *("additive model", "shrinkage", "hyperparameter", "pseudo-residual", "gradient boosting", "bagging"),
        *(
            "Taylor expansion",
            "Hessian",
            "Newton's method",
            "regularization",
            "leaf weight",
            "structure score",
        ),
        *(
            "exact greedy algorithm",
            "approximate algorithm",
            "weighted quantile sketch",
            "column block",
            "bias",
        ),
        *("variance", "subsampling", "pre-pruning", "post-pruning", "logit", "cross-entropy"),
        "sparsity-aware split finding",
    )
    assert not [term for term in terms if term.lower() not in text or term not in GLOSSARY]
