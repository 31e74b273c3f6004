"""A table as Markdown or LaTeX. Whatever users' text it holds stays text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

NONE = "–"

_MARKDOWN = re.compile(r"[\\|`\[~$#]|<(?! )|&(?=\S)|(?<! )\*|\*(?=\S)|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # which a row's \\ would take for its options
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedblright{}",
    "`": r"\textasciigrave{}",
    "-": "-{}",
    "–": "--",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class Table:
    """Floats are percentages. The first row is the header."""

    title: str
    rows: Sequence[Sequence[str | float]]
    note: str = ""
    shaded: bool = False

    def markdown(self) -> str:
        cells = [[escape(cell_text(cell)) for cell in row] for row in self.rows]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        parts = [f"## {escape(self.title)}", "\n".join(lines), escape(self.note)]
        return "\n\n".join(filter(None, parts))

    def latex(self) -> str:
        """A float that needs no package."""
        header, *rows = (
            " & ".join([_latex(cell_text(name)), *(_figures(cell_text(c)) for c in cells)]) + r" \\"
            for name, *cells in self.rows
        )
        return "\n".join(
            [
                r"\begin{table}",
                rf"\caption[{_latex(self.title)}]{{{_latex(f'{self.title}. {self.note}')}}}",
                r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
                rf"\makebox[\linewidth]{{\begin{{tabular}}{{l{'r' * (len(self.rows[0]) - 1)}}}",
                *(r"\hline", header, r"\hline", *rows, r"\hline"),
                r"\end{tabular}}",
                r"\end{table}",
            ]
        )


def cell_text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else NONE if math.isnan(cell) else f"{cell:.1f}"


def escape(text: str) -> str:
    """For Markdown, where it could become links, HTML, emphasis, maths or table columns."""
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    return re.sub(r"[\s\0-\x1f\x7f]+", " ", text)


def _figures(text: str) -> str:
    return re.sub(r"-\{\}(?=\d)", "$-$", _latex(text))


def _latex(text: str) -> str:
    signs = unicodedata.normalize("NFC", _one_line(text))
    escaped = "".join(_LATEX.get(sign) or _letter(sign) for sign in signs)
    return re.sub(r"-\{\}(?=[A-Za-z])", "-", escaped)  # only dashes in a row would run together


def _letter(sign: str) -> str:
    """pdfLaTeX stops at a letter that its fonts lack, so there such a letter shows its code."""
    if re.fullmatch("[ -~À-ÏÑ-Ýß-ïñ-ýÿ]", sign):
        return sign
    return rf"\ifdefined\Umathchar {sign}\else{{[U+{ord(sign):04X}]}}\fi{{}}"
