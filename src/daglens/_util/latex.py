"""Users' text inside LaTeX."""

_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def escape_latex(text: str) -> str:
    return text.translate(_ESCAPES)
