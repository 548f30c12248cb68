r"""Numbered headings, equations and figures, and the links between them.

A template writes inline LaTeX as \(…\). In all LaTeX, `@name` is the entry `name` of `SYMBOLS` in the active notation.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl

from markupsafe import Markup

from ...formatting.latex import render_equations, to_mathml
from ...formatting.notation import is_paper_notation, latex_symbols
from ...scenes import Chapter, build_navigation
from ...scenes.client import ClientContext
from .figures import render_scene_figures

type TemplateBlock = Callable[[], str]  # The body of a Jinja `call` block.


class Heading(NamedTuple):
    anchor: str
    number: int
    title: str


def expand_symbols(latex: str) -> str:
    return re.sub(r"@([a-z_]+)", lambda match: getattr(latex_symbols, match[1]), " ".join(latex.split()))


class Document:
    """Numbers the elements of one page in the order in which they are rendered."""

    def __init__(self, chapters: Sequence[Chapter], client: ClientContext) -> None:
        self.chapters, self.client = chapters, client
        self.headings: list[Heading] = []
        self._counts: Counter[str] = Counter()
        self._labels: dict[str, str] = {}  # The text of a reference, by anchor.

    def _assign_number(self, kind: str, anchor: str, label_format: str) -> int:
        if anchor in self._labels:
            raise ValueError(f"The anchor {anchor!r} is defined twice.")
        self._counts[kind] += 1
        self._labels[anchor] = label_format.format(self._counts[kind])
        return self._counts[kind]

    def render_heading(self, anchor: str, title: str, paper_citation: str = "") -> Markup:
        number = self._assign_number("heading", anchor, "Section\N{NO-BREAK SPACE}{}")
        self.headings.append(Heading(anchor, number, title))
        citation = paper_citation and Markup('<p class="citation">In the paper: {}</p>').format(
            paper_citation
        )
        return Markup('<hgroup id="{}"><h2><span>{}</span> {}</h2>{}</hgroup>').format(
            anchor, number, title, citation
        )

    def render_equation(self, name: str, caller: TemplateBlock) -> Markup:
        anchor = f"eq-{name}"
        number = self._assign_number("equation", anchor, "({})")
        return Markup('<div class="equation" id="{}"><div>{}</div><span>({})</span></div>').format(
            anchor, self._render_lines(caller()), number
        )

    def render_calculation(self, caller: TemplateBlock) -> Markup:
        """Render an unnumbered equation."""
        return Markup('<div class="equation"><div>{}</div></div>').format(self._render_lines(caller()))

    def _render_lines(self, latex: str) -> Markup:
        lines = latex.replace(r"\sum_", r"\sum\limits_").strip().splitlines()
        return Markup("".join(render_equations(expand_symbols(line)) for line in lines))

    def render_figure(
        self, name: str, url: str, index: int | None = None, *, caller: TemplateBlock
    ) -> Markup:
        """Render the figures of the scene at `url`, or only the one at `index`. `caller` is the caption."""
        anchor = f"fig-{name}"
        number = self._assign_number("figure", anchor, "Figure\N{NO-BREAK SPACE}{}")
        figures = render_scene_figures(self.chapters, self.client, url, id_prefix=anchor)
        return Markup(
            '<figure id="{}"><div>{}</div><figcaption><b>Figure {}.</b> {} {}</figcaption></figure>'
        ).format(
            anchor,
            Markup("".join(figures) if index is None else figures[index]),
            number,
            caller(),
            self.render_scene_link(url),
        )

    def render_scene_link(self, url: str, label: str = "") -> Markup:
        """Render a link to the scene at `url`. The default `label` names its chapter and title."""
        page, _, query_string = url.partition("?")
        query = dict(parse_qsl(query_string))
        # The empty dataset discards the user's earlier selections, so that the scene matches the notes.
        navigation = build_navigation(page, **query, dataset=None, only="here")
        css_class = "" if label else "scene"
        if not label:
            chapter = next(chapter for chapter in self.chapters if chapter.page == page)
            scene = next(scene for scene in chapter.scenes if scene.id == query["at"])
            label = f"{chapter.title}: {scene.title}"
        return self._render_link(label, navigation, self._build_href(page, query), css_class)

    def render_anchor_link(self, anchor: str, label: str) -> Markup:
        """Render a link within the page. The static site uses the URL fragment, so `anchor` is a query key."""
        href = self._build_href("notes", {"anchor": anchor})
        return self._render_link(label, build_navigation("notes", anchor=anchor), href, "reference")

    def _build_href(self, page: str, query: dict[str, str]) -> str:
        notation_query = {"notation": "paper"} if is_paper_notation() else {}
        return ("#" if self.client.is_static else "") + build_navigation(page, **query, **notation_query)

    def _render_link(self, label: str, navigation: str, href: str, css_class: str) -> Markup:
        return Markup('<a data-move="{}" href="{}" class="{}">{}</a>').format(
            navigation, href, css_class, label
        )

    def create_reference(self, anchor: str) -> str:
        """Return a placeholder for `resolve_markup`, because `anchor` may not have its number yet."""
        return rf"\ref{{{anchor}}}"

    def resolve_markup(self, html: str) -> Markup:
        """Replace the references and the inline LaTeX of `html`. An undefined anchor raises `KeyError`."""
        html = re.sub(
            r"\\ref\{(.+?)\}", lambda match: self.render_anchor_link(match[1], self._labels[match[1]]), html
        )
        # The span prevents a line break between a formula and its punctuation.
        return Markup(
            re.sub(
                r"\\\((.+?)\\\)([.,;:)]*)",
                lambda match: f'<span class="inline">{_render_inline_math(match[1])}{match[2]}</span>',
                html,
            )
        )


def _render_inline_math(latex: str) -> str:
    return to_mathml(expand_symbols(latex)).replace(' displaystyle="true"', "", 1)
