import numpy as np
import pytest

from atlas_core.corpus.peaks import parse_peaks, read_peaks
from atlas_core.corpus.points import parse_point
from atlas_core.errors import VoxiconError
from atlas_core.spaces import convert_to_mni
from tests.corpus.samples import SLEUTH, create_workbook, write_content

POINTS = [[-42, 20, 14], [38, -18, 16], [-42, 20, 14]]


@pytest.mark.parametrize(
    "text",
    [
        "-42.5, 20, 14",
        "-42.5,20,14",
        "-42.5\t20\t14\n",
        "[−42.5 +20 14]",
        "(–42.5; 20; 14) mm",
        "x = − 42.5, y = 20, z = 14",
        "z=14 x=-42.5 y=20",
        "-42,5 20 14",
        "-42,5; 20; 14,0",
        "-42,5, 20, 14",
        "-42.5/20/14",
    ],
)
def test_parse_point_accepts_common_notations(text):
    assert parse_point(text) == (-42.5, 20, 14)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 2",
        "1 2 3 4",
        "-42,5,20,14",
        "4,5 20",
        "1 nan 3",
        "_4 2 3",
        "x=1 x=2 z=3",
        "- 4 2 3",
        "1e99 2 3",
    ],
)
def test_parse_point_rejects_invalid_text(text):
    with pytest.raises(VoxiconError, match="not a point"):
        parse_point(text)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("-42 20 14\n38,-18,16\n\n(−42, 20, 14)", ("", "", "")),
        ("x,y,z\r\n-42,20,14\r\n38,-18,16\r\n-42,20,14", ("", "", "")),
        ("left IFG -42 20 14\nV1: 38, -18, 16\n-42 20 14 again", ("left IFG", "V1", "again")),
        ("BA 44\t-42\t20\t14\nb\t38\t-18\t16\nc\t-42\t20\t14", ("BA 44", "b", "c")),
        ("Z;side;X;Y;Z;Region\n5,1;L;-42;20;14;a\n4;R;38;-18;16;b\n3;L;-42;20;14;c", ("a", "b", "c")),
        (
            "T\tx,y,z {mm}\tx,y,z {mm}\tx,y,z {mm}\n5\t-42\t20\t14\n4\t38\t-18\t16\n3\t-42\t20\t14",
            ("", "", ""),
        ),
    ],
)
def test_every_row_is_retained_in_order(text, labels):
    peaks = parse_peaks(text)
    assert (peaks.mni.tolist(), peaks.labels, peaks.problems) == (POINTS, labels, ())


@pytest.mark.parametrize(
    ("text", "space"),
    [
        ("-42 20 14", "talairach"),
        ("Talairach\n-42 20 14", None),
        ("Table 1: Talairach coordinates of the peaks that were active\n-42 20 14", None),
        ("-42,20,14,TAL", "mni"),
        ("x,y,z,space\n-42,20,14,TAL", "mni"),
        ("tal_x,tal_y,tal_z\n-42,20,14", "mni"),
        ("// Reference=Talairach\n// A\n-42 20 14", "mni"),
    ],
)
def test_talairach_peaks_are_converted(text, space):
    np.testing.assert_allclose(parse_peaks(text, space).mni, convert_to_mni([[-42, 20, 14]], "talairach"))


@pytest.mark.parametrize("row", ["1 2", "1 2 3 4", "insula - 38 18 16"])
def test_invalid_rows_are_reported(row):
    peaks = parse_peaks(f"-42 20 14\n{row}\n38 -18 16\n-42 20 14")
    assert (peaks.mni.tolist(), [problem.where for problem in peaks.problems]) == (
        POINTS,
        ["The list, line 2"],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no peaks"),
        ("1 -4 2 3\n2 5 6 7", "--x-column"),
        ("size,t,p\n14,4.5,0.01", "--x-column"),
        ("X (vox) Y (vox) Z (vox)\n42 20 14", "in mm"),
        ("side,x,y,z\nL,42,20,14\nR,38,-18,16", "negative on the left"),
        ("x,y,z\n-42,20,14\nCoordinates are in Talairach space", "--space"),
        ("-42 20 14\nAs reported, in Talairach space", "--space"),
    ],
)
def test_unreadable_list_error_names_cause(text, cause):
    with pytest.raises(VoxiconError, match=cause):
        parse_peaks(text)


SPM = """\
Statistics: p-values adjusted for search volume
===============================================
cluster\tpeak\tpeak\t
equivk\tT\tequivZ\tx,y,z {mm}
-----------------------------------------------
590\t 11.90\t 6.30\t-42  20  14 \t
\t  9.72\t 5.76\t 38 -18  16 \t
-----------------------------------------------
"""
AFNI = """\
#[Coordinates Order   = RAI ]
#Volume  CM RL  CM AP  CM IS  Max Int  MI RL  MI AP  MI IS
#------  -----  -----  -----  -------  -----  -----  -----
    838   40.5  -21.9   13.5     5.12   42.0  -20.0   14.0
     83  -37.5   16.9   17.5     4.05  -38.0   18.0   16.0
#   921    1.5   -6.9   15.5
"""
TOOL_OUTPUTS = {
    "SPM's text": SPM,
    "SPM's window": "kE\tT\tmm\tmm\tmm\n50\t5\t-42\t20\t14\n40\t4\t38\t-18\t16",
    "AFNI's report": AFNI,
    "AFNI's report without its first line": AFNI.partition("\n")[2],
    "AFNI's window": "#Coordinate order = LPI\n#Voxels Peak x Peak y Peak z\n9 -42 +20 +14\n7 +38 -18 +16",
    "AFNI's axes": "RL,AP,IS\n42,-20,14\n-38,18,16",
    "FSL": "Z-MAX\tZ-MAX X (mm)\tZ-MAX Y (mm)\tZ-MAX Z (mm)\n5\t-42\t20\t14\n4\t38\t-18\t16",
    "a header as a comment": "# x y z t\n-42 20 14 5\n38 -18 16 4",
    "numbered rows": "# x y z\n1 -42 20 14\n2 38 -18 16",
    "units": "x (mm) y (mm) z (mm)\n-42 20 14\n38 -18 16",
    "a PDF": "Brain region BA x y z t\nInferior frontal gyrus 45 −42 20 14 5.1\nInsula 13 38 −18 16 4.1",
    "Markdown": "```\n| x | y | z |\n|---|---|---|\n| -42 | 20 | 14 |\n| 38 | -18 | 16 |\n```",
    "both spaces": "Tal x,Tal y,Tal z,MNI x,MNI y,MNI z\n-40,17,17,-42,20,14\n34,-19,18,38,-18,16",
}


@pytest.mark.parametrize("source", TOOL_OUTPUTS)
def test_tool_output_formats_are_parsed(source):
    peaks = parse_peaks(TOOL_OUTPUTS[source])
    assert (peaks.mni.tolist(), peaks.problems) == (POINTS[:2], ())


def test_non_coordinate_columns_are_retained(tmp_path):
    book = create_workbook(
        Notes=[["Read me"]], Peaks=[["Table 2"], ["t", "x", "y", "z"], *([5, *p] for p in POINTS)]
    )
    peaks = read_peaks(write_content(tmp_path / "peaks.xlsx", book))
    assert (peaks.mni.tolist(), peaks.header, peaks.cells) == (POINTS, ("t",), (("5",),) * 3)
    assert read_peaks(write_content(tmp_path / "foci.txt", SLEUTH)).cells[-1] == (
        "O'Brien, 2012",
        "finger tapping",
    )


def test_space_argument_applies_to_peaks_of_unknown_space():
    peaks = parse_peaks("x,y,z,space\n-42,20,14,unknown\n-42,20,14,TAL\n-42,20,14,MNI\n", "talairach")
    assert peaks.mni[0].tolist() == peaks.mni[1].tolist() != peaks.mni[2].tolist()
