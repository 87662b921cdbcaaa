"""A check's report as a page, a frame or a file: export, with the template report.html."""
