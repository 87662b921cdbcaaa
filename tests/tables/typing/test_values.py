from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import daglens as dl

from cases import decoded, error_from

DAYS = [18_263, 18_292, 18_321]  # 2 January, 31 January and 29 February 2020


@pytest.mark.parametrize(
    "dates",
    [
        ["2020-01-02", "2020-01-31", "2020-02-29 00:00"],
        ["02/01/2020", "31/01/2020", "29/02/2020"],
        ["1/2/20", "1/31/20", "2/29/20"],
        ["2 Jan 2020", "January 31, 2020", "29feb2020"],
        [date(2020, 1, 2), datetime(2020, 1, 31), date(2020, 2, 29)],
        np.array(DAYS, "M8[D]"),
        pd.to_datetime(DAYS, unit="D", utc=True),
    ],
)
def test_dates_are_numbers(dates):
    assert decoded({"v": dates}) == DAYS


def test_an_ambiguous_date_is_asked_about():
    data = {"v": ["01/02/2020", "03/04/2020"]}
    assert '"01/02/2020" may have the day or the month first' in error_from(decoded, data)
    assert (decoded(data, types="mdy")[0], decoded(data, types="dmy")[0]) == (18_263, 18_293)


def test_spellings_of_a_word_are_one_level():
    assert (
        decoded({"v": ["Male", "male ", "Male", "MALE", "No", "No", "no"]})
        == ["Male"] * 4 + ["No"] * 3
    )


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["M", "m", "F"]])
def test_case_in_short_codes_is_asked_about(codes):
    assert "case-sensitive" in error_from(decoded, {"v": codes})
    assert decoded({"v": codes}, types={"v": "case-sensitive"}) == codes
    assert len(set(decoded({"v": codes}, types={"v": "case-insensitive"}))) < 3


@pytest.mark.parametrize("numbers", [np.arange(99) / 2, np.arange(5_000) / 2, np.arange(99) % 3])
def test_a_stray_word_among_numbers(numbers):
    data = {"v": [*map(str, numbers[:40]), "refused", *map(str, numbers[40:])]}
    assert 'row 41 has "refused"' in error_from(decoded, data)
    assert decoded(data, missing="refused")[40] is None
    assert decoded(data, types="categorical")[40] == "refused"


def test_a_top_category_is_no_stray_word():
    assert decoded({"v": ["0", "1", "2"] * 30 + ["3+"]})[-1] == "3+"


def test_a_number_can_mean_missing():
    assert decoded({"v": [0.5, -99, 2.0]}, missing=[-99]) == [0.5, None, 2.0]
    assert decoded({"v": ["1", "-99.0", "2"]}, missing="-99") == ["1", None, "2"]


def test_months_are_numbers():
    assert decoded({"v": ["2020-01", "2020-02"]}) == [18_262, 18_293]
    assert decoded({"v": pd.period_range("2020-01", periods=2, freq="M")}) == [18_262, 18_293]


def test_a_likely_code_for_missing_gets_a_notice():
    graph = dl.Graph(nodes="v")
    assert "--missing=-999" in dl.check(graph, {"v": [*np.arange(50) / 2, -999]}).notices[0]
    assert dl.check(graph, {"v": range(60, 100)}).notices == ()


def test_na_can_be_kept_as_a_label():
    assert decoded({"v": ["NA", "EU", ""]}, types="case-sensitive") == ["NA", "EU", None]
