"""Users' text inside LaTeX."""

_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def escape_latex(text: str) -> str:
    return text.translate(_ESCAPES)


def latex_name(name: str) -> str:
    """A variable's name in a formula."""
    is_letter = len(name) == 1 and name.isascii() and name.isalpha()
    return name if is_letter else rf"\text{{{escape_latex(name)}}}"
