import csv
import json
import re

import numpy as np

import daglens as dl

from cases import BERKELEY, error_from


def test_the_page_is_whole_and_self_contained():
    graph = dl.parse_graph("Gender [exposure] Admit [outcome] Gender -> Dept -> Admit")
    page = dl.check(graph, BERKELEY, counts="Freq").to_html()
    for part in (
        "CONTRADICTED",
        "Where Dept = A",
        "Add Gender -&gt; Admit",
        "The empty set works",
        "6 levels",
        "Gender [exposure]",
        f"daglens {dl.__version__}",
    ):
        assert part in page
    assert page.count("<svg") == 2
    assert not re.search(r"<script|<link|src=|href=|url\(", page)


def test_names_and_labels_stay_text(tmp_path):
    tag, formula = "<img src=x>", "=HYPERLINK(1)"
    labels = np.array(["<i>a</i>", "{{ 6 * 7 }}"])[np.arange(100) % 2]
    report = dl.check(dl.Graph(nodes=[tag, formula]), {tag: labels, formula: labels})
    for page in (report.to_html(), report._repr_html_()):
        assert not re.search("<img|<i>", page)
        assert "&lt;i&gt;a" in page
        assert "{{ 6 * 7 }}" in page
    report.save(tmp_path / "r.csv")
    (row,) = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert (row["x"], row["y"], row["violated"]) == (tag, "'" + formula, "true")
    assert report.to_frame()["y"].to_list() == [formula]


def test_reports_without_tests_or_violations(tmp_path):
    for text, verdict in [("Gender -> Dept", "untestable"), ("Gender; Dept", "not contradicted")]:
        report = dl.check(dl.parse_graph(text), BERKELEY)
        assert verdict.upper() in report.to_html()
        assert report.to_frame().height == len(report.tests)
        report.save(tmp_path / "r.json")
        assert json.loads((tmp_path / "r.json").read_text())["verdict"] == verdict
    assert ".html" in error_from(report.save, tmp_path / "r.pdf")
