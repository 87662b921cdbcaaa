"""The bridge from a result to its views, which are loaded only when something is shown."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import os

    import polars


class Displayable:
    """A result that prints well and converts to plain JSON types."""

    __slots__ = ()

    def __str__(self) -> str:
        from daglens.views.text.describe import describe

        return describe(self)

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        from daglens.views.plain.convert import plain

        return dict(plain(self))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from daglens.views.notebook import notebook_html

        return notebook_html(self)


class Exportable(Displayable):
    """A report: a result that is also a page, a data frame and a file."""

    def to_html(self: Any) -> str:
        """One self-contained page."""
        from daglens.views.report.export import report_html

        return report_html(self)

    def to_frame(self: Any) -> "polars.DataFrame":
        """A row for each test, or for each quantity that is estimated."""
        from daglens.views.report.export import report_frame

        return report_frame(self)

    def save(self: Any, path: "str | os.PathLike[str]") -> None:
        """Write .html, .csv or .json."""
        from daglens.views.report.export import save_report

        save_report(self, path)

    def _repr_html_(self: Any) -> str:
        from daglens.views.report.export import report_html

        return report_html(self, whole_page=False)
