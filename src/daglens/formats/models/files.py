"""Models from and to text and files, in whichever format."""

from collections.abc import Callable
from dataclasses import dataclass

from daglens._util.files import PathLike, ending_of, read_text, write_text
from daglens._util.parsing import as_typed
from daglens.errors import DaglensError, located_in, quoted, require_choice
from daglens.formats.models import bif, hugin, model_json, xdsl, xmlbif
from daglens.models.model import Model, require_model

MAX_MODEL_BYTES = 256 << 20


@dataclass(frozen=True)
class _Format:
    recognises: Callable[[str], bool]
    read: Callable[[str], Model]
    write: Callable[[Model], str]
    suffixes: tuple[str, ...]


def _read_language(text: str) -> Model:
    from daglens.models.language.reading import model_from_text  # it loads the parser

    return model_from_text(text)


def _write_language(m: Model) -> str:
    if m.text is None:
        raise DaglensError("This model was not written in the model language. Save it as .json.")
    return m.text.rstrip() + "\n"


def _write_xdsl(_m: Model) -> str:
    raise DaglensError("daglens reads XDSL, but does not write it. GeNIe also opens .net.")


# In the order of trial.
FORMATS = {
    "json": _Format(model_json.recognises, model_json.read, model_json.write, (".json",)),
    "xdsl": _Format(xdsl.recognises, xdsl.read, _write_xdsl, (".xdsl",)),
    "xmlbif": _Format(xmlbif.recognises, xmlbif.read, xmlbif.write, (".xmlbif", ".bifxml", ".xml")),
    "net": _Format(hugin.recognises, hugin.read, hugin.write, (".net",)),
    "bif": _Format(bif.recognises, bif.read, bif.write, (".bif",)),
    "text": _Format(lambda _: True, _read_language, _write_language, (".model", ".scm", ".txt")),
}


def parse_model(text: str, format: str | None = None) -> Model:
    """Read a model from text: the model language, BIF, XMLBIF, Hugin NET, XDSL or daglens's JSON.

    Parameters
    ----------
    text
        The text itself.
    format
        "text" (the model language), "bif", "xmlbif", "net", "xdsl" or "json"; by default the one
        that the text shows.

    Returns
    -------
    Model
        With its graph.

    Raises
    ------
    ParseError
        If the text cannot be read, or its probabilities are none. It gives the line.
    LimitError
        If a table is too large.

    Examples
    --------
    >>> parse_model("A <- Bernoulli(1/2); Y <- A + Bernoulli(1/2)").states["Y"]
    (0, 1, 2)

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    typed = as_typed(text, "parse_model")
    require_choice("format", format := format or format_of_text(typed), FORMATS)
    return FORMATS[format].read(text if format == "json" else typed)


def format_of_text(text: str) -> str:
    return next(name for name, kind in FORMATS.items() if kind.recognises(text))


def read_model(path: PathLike, format: str | None = None) -> Model:
    """Read a model from a file, plain or gzipped.

    Parameters
    ----------
    path
        The file.
    format
        As for `parse_model`.

    Returns
    -------
    Model
        With its graph.

    Raises
    ------
    DaglensError
        If the file cannot be opened, or is past the limit of 256 MB.
    ParseError
        If the text cannot be read, or its probabilities are none. It gives the line.
    LimitError
        If a table is too large.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "coin.model")
    ...     _ = path.write_text("coin <- Bernoulli(1/2)")
    ...     read_model(path).states["coin"]
    (0, 1)

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    text = read_text(path, MAX_MODEL_BYTES)
    if format is None and (format := format_of_text(text)) == "text":
        format = {".bif": "bif", ".net": "net", ".oobn": "net"}.get(ending_of(path), format)
    with located_in(path):
        return parse_model(text, format)


def format_model(m: Model, format: str | None = None) -> str:
    """The model as text: by default in the model language if it was written so, else as JSON.

    Parameters
    ----------
    m
        The model.
    format
        "text" (the model language), "bif", "xmlbif", "net" or "json".

    Returns
    -------
    str
        The text.

    Raises
    ------
    DaglensError
        If the format cannot hold the model.

    Examples
    --------
    >>> "table 0.5, 0.5;" in format_model(parse_model("coin <- Bernoulli(1/2)"), "bif")
    True

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    require_model(m)
    require_choice("format", format := format or ("json" if m.text is None else "text"), FORMATS)
    return FORMATS[format].write(m)


def write_model(m: Model, path: PathLike, format: str | None = None) -> None:
    """Save a model, in the format that the file's name shows. A name in .gz is gzipped.

    Parameters
    ----------
    m
        The model.
    path
        The file. A name that ends in .gz is gzipped.
    format
        As for `format_model`.

    Returns
    -------
    None
        The file appears whole or not at all.

    Raises
    ------
    DaglensError
        If no format is clear, it cannot hold the model, or the file cannot be written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "coin.bif")
    ...     write_model(parse_model("coin <- Bernoulli(1/4)"), path)
    ...     read_model(path).tables["coin"].probabilities.tolist()
    [0.75, 0.25]

    References
    ----------
    docs/formats.md, for what each format holds.
    """
    write_text(path, format_model(m, format or format_of_file(path)))


def format_of_file(path: PathLike) -> str:
    for name, kind in FORMATS.items():
        if ending_of(path) in kind.suffixes:
            return name
    usual = ", ".join(kind.suffixes[0] for name, kind in FORMATS.items() if name != "xdsl")
    raise DaglensError(f"The name {quoted(path)} shows no format. End it in one of {usual}.")


def is_model_file(path: PathLike) -> bool:
    return any(ending_of(path) in kind.suffixes for kind in FORMATS.values())
