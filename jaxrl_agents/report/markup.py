"""A table as plain text, Markdown or LaTeX. Whatever a label holds stays text."""

import re

from jaxrl_agents.report.tables import Table

_LATEX = {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    # After a row's end, LaTeX would take these for options.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def plain(table: Table) -> str:
    """Aligned columns: labels to the left, and numbers to the right."""
    rows = [[printable(text) for text in row] for row in table.texts()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(widths[i]) if i < table.labels else text.rjust(widths[i])
            for i, text in enumerate(row)
        )
        for row in rows
    )


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word starts no emphasis, and a bracket alone no link.
        signs = r"[\\`*|<>&$~]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])"
        return re.sub(signs, r"\\\g<0>", printable(text))

    header, *rows = [list(map(escape, row)) for row in table.texts()]
    rule = ["---" if i < table.labels else "---:" for i in range(len(header))]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex(table: Table) -> str:
    """A `tabular` with the rules of the booktabs package."""

    def line(row: list[str], numbers: bool) -> str:
        cells = [printable(text).translate(str.maketrans(_LATEX)) for text in row]
        cells = [re.sub(r"-(?=-)", "-{}", cell) for cell in cells]
        if numbers:
            cells[table.labels :] = [re.sub(r"(?<!e)-", "$-$", c) for c in cells[table.labels :]]
        return " & ".join(cells) + r" \\"

    header, *rows = table.texts()
    columns = "l" * table.labels + "r" * (len(header) - table.labels)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header, False), r"\midrule"]
    lines += [*(line(row, True) for row in rows), r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines)


def printable(text: str) -> str:
    """On one line, and without the control characters that a terminal or an SVG would mind."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
