import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.corpus.errors import AmbiguousColumnsError, MissingSpaceError
from atlas_core.corpus.parsing.files import normalize_line_endings
from atlas_core.errors import VoxiconError
from atlas_core.spaces import convert_to_mni
from tests.corpus.samples import (
    FOCI,
    TABLE,
    create_workbook,
    get_nested_foci,
    get_problem_locations,
    load_contents,
    write_content,
)

HEADER, *ROWS = [line.split(",") for line in TABLE.splitlines()]
POINTS = [row[3:6] for row in ROWS]
NO_SPACE = [row[:6] for row in ROWS]
FIRST_ROWS_ONLY = [ROWS[0], ["", "", "", *POINTS[1], ""], ["", *ROWS[2][1:6], ""], ROWS[3]]


def format_rows(rows, delimiter=",", **options):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, **options).writerows(rows)
    return content.getvalue()


def format_with_header(*names):
    return format_rows([names, *ROWS])


VARIANTS = {
    "byte-order mark": TABLE.encode("utf-8-sig"),
    "Unicode text from Excel": format_rows([HEADER, *ROWS], "\t").encode("utf-16"),
    "Windows-1252 with en dashes": TABLE.replace("-", "–").encode("cp1252"),
    "gzipped": gzip.compress(TABLE.encode()),
    "semicolons and decimal commas": "sep=;\n" + format_rows([HEADER, *ROWS], ";").replace(".", ","),
    "quoted decimal commas": format_rows([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace(".", ","),
    "aligned with spaces": format_rows([HEADER, *ROWS], " ").replace(" 1", "    1"),
    "padded cells": TABLE.replace(",", " , "),
    "other names": format_with_header(
        "Author (Year)", "Comparison", "Sample Size", "X (mm)", "Y (mm)", "Z (mm)", "CoordSys"
    ),
    "Experiment names the study": format_with_header("EXPERIMENT", *HEADER[1:]),
    "a space column with any name": format_with_header(*HEADER[:6], "Reference"),
    "title and blank rows": "Table 1, all foci\n\n" + TABLE.replace("MNI\n", "MNI\n,,,,,,\n\n"),
    "study on its first row": format_rows([HEADER, *FIRST_ROWS_ONLY]),
    "study on a row of its own": format_rows(
        [HEADER, ["Müller 2010"], *(["", *row[1:]] for row in ROWS[:3]), ROWS[3]]
    ),
    "ditto marks": format_rows([HEADER, ROWS[0], ['"', '"', *ROWS[1][2:]], *ROWS[2:]]),
    "a remark past the last column": TABLE.replace("26,MNI", "26,MNI,check this"),
    "a label in another case": TABLE.replace("pain > rest,12,38", "Pain > Rest.,12,38"),
    "trailing commas": TABLE.replace("MNI", "MNI,"),
    "sorted by x": format_rows([HEADER, ROWS[0], ROWS[3], ROWS[2], ROWS[1]]),
    "reversed columns": format_rows(row[::-1] for row in (HEADER, *ROWS)),
    "a Z statistic": format_rows([["Z", *HEADER], *(["3.1", *row] for row in ROWS)]),
    "a Z statistic before z": format_rows(
        [[*HEADER[:5], "Z", *HEADER[5:]], *([*r[:5], "3.1", *r[5:]] for r in ROWS)]
    ),
    "row names from R": format_rows([HEADER, *([n, *row] for n, row in enumerate(ROWS, 1))]),
    "numbered rows": format_rows([["ID", *HEADER], *([n, *row] for n, row in enumerate(ROWS, 1))]),
    "a repeated header": format_rows([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "a name typed twice": TABLE.replace("Müller 2010", "Mu\u0308ller\xa02010", 1),
    "a name cited in two ways": TABLE.replace("2010,pain > rest,12,38", "et al. (2010),pain > rest,12,38"),
    "Task names the experiment": format_with_header(HEADER[0], "Task", *HEADER[2:]),
    "a column of software": format_rows(
        [[*HEADER[:6], "Template", "Software"], *([*r, "SPM8"] for r in ROWS)]
    ),
    "a converted space": TABLE.replace("MNI", "MNI (converted from Talairach)"),
    "space in the header": format_rows([[*HEADER[:3], "MNI_x", "MNI_y", "MNI_z"], *NO_SPACE]),
    "space above the header": format_rows([[*HEADER[:3], "MNI", "", ""], ["", "", "", *"xyz"], *NO_SPACE]),
    "space in the title": format_rows([["Peaks in MNI space"], HEADER[:6], *NO_SPACE]),
    "one name over three columns": format_rows([[*HEADER[:3], "MNI coordinates", "", ""], *NO_SPACE]),
    "one cell": format_rows(
        [[*HEADER[:3], "MNI coordinates"], *([*r[:3], f"({', '.join(r[3:6])})"] for r in ROWS)]
    ),
    "a later sheet": create_workbook(
        Notes=[["Read me"], ["age", "sex", "iq"], [1, 2, 3]], Foci=[HEADER, *ROWS]
    ),
    "two sheets": create_workbook(First=[HEADER, *ROWS[:3]], Second=[[], HEADER, ROWS[3]]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_table_variant_matches_canonical_table(tmp_path, variant):
    corpus = load_contents(tmp_path, VARIANTS[variant])
    assert get_nested_foci(corpus) == FOCI
    assert [" ".join(article.study.split()) for article in corpus.articles] == ["Müller 2010", "O'Brien 2012"]
    assert corpus.experiment_labels == ("pain > rest", "rest > pain", "finger tapping")
    assert corpus.experiment_subjects.tolist() == [12, 12, 15]
    assert corpus.report.problems == ()


@pytest.mark.parametrize(
    "row",
    [
        "Roe 2011,a,9,1,,3,MNI",
        "Roe 2011,a,9,1,n/a,3,MNI",
        "Roe 2011,a,9,inf,2,3,MNI",
        "Roe 2011,a,9,1,5,2,3,MNI",
        "Roe, 2011,a,9,1,2,3,MNI",
        "Roe 2011,a,9,1,2,3,native",
        "Roe 2011,a,9,,,,MNI",
        "Total,,51,-42,-72,99,",
        "NA,a,9,1,2,3,MNI",
    ],
)
def test_invalid_row_is_excluded_with_line_number(tmp_path, row):
    corpus = load_contents(tmp_path, TABLE.replace("O'Brien", f"{row}\nO'Brien"))
    assert get_nested_foci(corpus) == FOCI
    assert get_problem_locations(corpus) == ["file1, line 5"]


def test_missing_coordinate_does_not_shift_statistic(tmp_path):
    corpus = load_contents(tmp_path, "study x y z t\nA 1 2 3 4.5\nA 5 6 4.5\nA 7 8 9 4.5\n", space="mni")
    assert (corpus.foci.tolist(), get_problem_locations(corpus)) == (
        [[1, 2, 3], [7, 8, 9]],
        ["file1, line 3"],
    )


@pytest.mark.parametrize(("last", "value"), [("remark", ""), ("remark", "big"), ("t", "4.5")])
def test_unquoted_decimal_comma_is_detected_with_empty_last_cell(tmp_path, last, value):
    content = f"study,x,y,z,{last}\nA,1,2,3,{value}\nA,4,5,6,7,\nA,7,8,9,{value}\n"
    corpus = load_contents(tmp_path, content, space="mni")
    assert (corpus.foci.tolist(), get_problem_locations(corpus)) == (
        [[1, 2, 3], [7, 8, 9]],
        ["file1, line 3"],
    )


def test_unsigned_x_with_hemisphere_column_is_rejected(tmp_path):
    rows = "".join(f"A,{side},{40 + n},2,3\n" for n, side in enumerate("LLRL"))
    with pytest.raises(VoxiconError, match="negative on the left"):
        load_contents(tmp_path, f"study,side,x,y,z\n{rows}", space="mni")


def test_heading_that_changes_space_is_rejected(tmp_path):
    with pytest.raises(VoxiconError, match="line 4: a second table"):
        load_contents(tmp_path, "MNI studies\nstudy,x,y,z\nA,1,2,3\nTalairach studies\nB,1,2,3\n")


def test_a_missing_name_is_not_filled_in_where_every_row_has_one(tmp_path):
    corpus = load_contents(tmp_path, TABLE.replace("O'Brien", ",other,9,1,2,3,MNI\nO'Brien"))
    assert (get_nested_foci(corpus), get_problem_locations(corpus)) == (FOCI, ["file1, line 5"])


def test_lines_are_counted_through_cells_of_several_lines(tmp_path):
    corpus = load_contents(tmp_path, 'study,abstract,x,y,z\nA,"one\ntwo",1,2,3\nA,,1,2,?\n', space="mni")
    assert (corpus.articles[0].abstract, get_problem_locations(corpus)) == ("one\ntwo", ["file1, line 4"])


def test_unclosed_quote_is_rejected(tmp_path):
    with pytest.raises(VoxiconError, match="line 3: a quotation mark"):
        load_contents(tmp_path, TABLE.replace("12,38", '12,"38'))


def test_second_table_with_different_columns_is_rejected(tmp_path):
    with pytest.raises(VoxiconError, match="line 6: a second table"):
        load_contents(tmp_path, f"{TABLE}study,contrast,n,z,y,x,space\nRoe 2011,a,9,1,2,3,MNI\n")


def test_coordinates_in_metres_are_rejected(tmp_path):
    with pytest.raises(VoxiconError, match="metres"):
        load_contents(tmp_path, "study,x,y,z\nA,-0.042,0.02,0.014\nA,0.03,0.01,0\n", space="mni")


def test_space_column_applies_per_row(tmp_path):
    corpus = load_contents(
        tmp_path, "study,x,y,z,space\nA,9,8,7,Tal\nA,1,2,3,mni152\nB,4,5,6,UNKNOWN\n", space="talairach"
    )
    np.testing.assert_allclose(corpus.foci, [convert_to_mni([9, 8, 7], "talairach"), [1, 2, 3], [4, 5, 6]])
    assert corpus.report.counts["foci of unknown space, taken as MNI"] == 1


@pytest.mark.parametrize(
    "content",
    [
        format_rows([HEADER[:6], *NO_SPACE]),
        format_rows([["Converted from Talairach"], HEADER[:6], *NO_SPACE]),
        TABLE.replace("56,MNI", "56,"),
        TABLE.replace("56,MNI", "56,not reported"),
        TABLE.replace("space", "notes").replace("MNI", "was Talairach"),
        TABLE.replace("space", "software").replace("MNI", "SPM8"),
        format_rows([["Tal et al. 2010, Montreal Imaging Stress Task"], HEADER[:6], *NO_SPACE]),
    ],
)
def test_unspecified_space_raises_missing_space_error(tmp_path, content):
    with pytest.raises(MissingSpaceError, match="--space"):
        load_contents(tmp_path, content)
    assert get_nested_foci(load_contents(tmp_path, content, space="mni")) == FOCI


def test_unknown_column_names_raise_error_with_preview_and_guesses(tmp_path):
    content = format_with_header("who", "contrast", "n", "a", "b", "c", "space")
    with pytest.raises(
        AmbiguousColumnsError, match="--x-column NAME --y-column NAME --z-column NAME"
    ) as raised:
        load_contents(tmp_path, content)
    error = raised.value
    assert error.preview[0] == tuple(ROWS[0])
    assert [error.guesses[role] for role in error.roles] == ["a", "b", "c", "who"]
    assert get_nested_foci(load_contents(tmp_path, content, columns=error.guesses)) == FOCI


def test_headerless_table_raises_ambiguous_columns_error(tmp_path):
    with pytest.raises(AmbiguousColumnsError) as raised:
        load_contents(tmp_path, format_rows(ROWS))
    columns = {**raised.value.guesses, "experiment": "column 2"}
    assert get_nested_foci(load_contents(tmp_path, format_rows(ROWS), columns=columns)) == FOCI


def test_column_options_select_between_coordinate_sets(tmp_path, cli_error, cli_json):
    path = write_content(tmp_path / "two.csv", "study,MNI x,MNI y,MNI z,Tal x,Tal y,Tal z\nA,1,2,3,4,5,6\n")
    assert "--x-column" in cli_error("inspect", path)
    options = [word for axis in "xyz" for word in (f"--{axis}-column", f"tal {axis}")]
    assert cli_json("inspect", path, *options)["counts"] == {"foci converted from Talairach": 1}


def test_conflicting_header_and_space_column_are_ambiguous(tmp_path):
    content = "study,MNI x,MNI y,MNI z,space\nA,1,2,3,TAL\n"
    with pytest.raises(AmbiguousColumnsError, match="--space-column"):
        load_contents(tmp_path, content)
    assert load_contents(tmp_path, content, columns={"space": ""}).foci.tolist() == [[1, 2, 3]]
    assert load_contents(tmp_path, content.replace("space", "original space")).foci.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    "content",
    [
        "All converted to MNI\nstudy,x,y,z,original space\nA,1,2,3,TAL\n",
        "study,x,y,z,converted from\nA,1,2,3,TAL\n",
        "study,x_orig,y_orig,z_orig,space,x,y,z\nA,4,5,6,TAL,1,2,3\n",
    ],
)
def test_possibly_converted_coordinates_are_ambiguous(tmp_path, content):
    axes = {axis: axis for axis in "xyz"}
    with pytest.raises(AmbiguousColumnsError, match="--space-column"):
        load_contents(tmp_path, content, columns=axes)
    assert load_contents(tmp_path, content, space="mni", columns=axes | {"space": ""}).foci.tolist() == [
        [1, 2, 3]
    ]


@pytest.mark.parametrize("name", ["T", "Talairch", "Tailarach", "Talairach & Tournoux"])
def test_talairach_spelling_variants_are_recognized(tmp_path, name):
    corpus = load_contents(tmp_path, f"study,x,y,z,space\nA,9,8,7,{name}\n")
    np.testing.assert_allclose(corpus.foci, [convert_to_mni([9, 8, 7], "talairach")])


def test_space_option_does_not_override_sheet_name(tmp_path):
    book = create_workbook(Talairach=[HEADER[:6], NO_SPACE[0]], Others=[HEADER[:6], NO_SPACE[3]])
    assert load_contents(tmp_path, book, space="mni").report.counts == {"foci converted from Talairach": 1}


def test_a_new_sample_under_the_same_names_is_another_experiment(tmp_path):
    corpus = load_contents(tmp_path, "study,n,x,y,z\nA,12,1,2,3\n,,4,5,6\nA,20,1,2,3\n", space="mni")
    assert get_nested_foci(corpus) == [[[[1, 2, 3], [4, 5, 6]], [[1, 2, 3]]]]
    assert corpus.experiment_subjects.tolist() == [12, 20]


def test_studies_that_are_numbered_within_each_author_can_be_interleaved(tmp_path):
    corpus = load_contents(
        tmp_path, "author,study,x,y,z\nRoe,1,1,2,3\nPoe,1,4,5,6\nRoe,1,7,8,9\n", space="mni"
    )
    assert get_nested_foci(corpus) == [[[[1, 2, 3], [7, 8, 9]]], [[[4, 5, 6]]]]


def test_unknown_selected_column_is_rejected(tmp_path):
    with pytest.raises(VoxiconError, match="no column named 'stduy'"):
        load_contents(tmp_path, TABLE, columns={"study": "stduy"})


@given(st.lists(st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"])))
def test_every_line_ending_becomes_one_line_feed(endings):
    assert normalize_line_endings("".join(f"a{ending}" for ending in endings)) == "a\n" * len(endings)
