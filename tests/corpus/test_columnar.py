"""The Arrow path for large tables, against the row parser."""

import random
from dataclasses import replace

import pytest

from atlas_core.corpus.parsing import columnar, sheets, table_records
from atlas_core.corpus.readers import sleuth
from atlas_core.errors import VoxiconError
from tests.corpus.samples import SLEUTH, TABLE, load_contents

HEADER = "study,contrast,n,x,y,z,space"
REGULAR_ANOMALIES = [
    HEADER,
    ",,,,,,",
    "",
    "Total,,9,1,2,3,",
    "Roe 2011,,,,,,",
    "NA,a,9,1,2,3,MNI",
    "A,a,9,1,?,3,MNI",
]


def generate_table(rng):
    lines = [HEADER]
    has_blanks = rng.random() < 0.5
    for _ in range(25):
        cells = [
            rng.choice(["Roe 2011", '"Roe, 2011"', "Poe 2014", " Doe 2016 ", "", "ditto"]),
            rng.choice(["a", "b", ""]),
            rng.choice(["9", "12", ""]),
            rng.choice(["MNI", "MNI", "TAL", "", "MNI (RAI)", "native"]),
        ]
        if not has_blanks:
            cells = [
                default if cell in ("", "ditto") else cell
                for cell, default in zip(cells, ("A", "c", "7", "MNI"), strict=True)
            ]
        for _ in range(rng.randint(1, 4)):
            point = [rng.choice(["-1", "−2.5", '"3,5"', "4"]) for _ in range(3)]
            lines.append(",".join([*cells[:3], *point, cells[3]]))
        if rng.random() < 0.2:
            lines.append(rng.choice(REGULAR_ANOMALIES) if has_blanks else REGULAR_ANOMALIES[-1])
    if rng.random() < 0.2:
        lines.insert(-3, rng.choice(["A,a,9,1,2", 'A, "a, b",1,2,3,MNI', 'A,"a\nb",9,1,2,3,MNI']))
    return "\n".join(lines) + rng.choice(["", "\n"])


def test_columnar_parser_matches_row_parser(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "SAMPLE_ROW_COUNT", 8)
    results = []
    monkeypatch.setattr(
        table_records,
        "encode_remaining_rows",
        lambda table: results.append(columnar.encode_remaining_rows(table)) or results[-1],
    )
    for seed in range(60):
        monkeypatch.setattr(columnar, "BLOCK_BYTES", 100 + 20 * seed)
        content, corpora = generate_table(random.Random(seed)), []
        for min_line_count in (0, 10**6):
            monkeypatch.setattr(columnar, "MIN_LINE_COUNT", min_line_count)
            corpora.append(load_contents(tmp_path, content, space="mni"))
        actual, expected = (
            (
                corpus.fingerprint,
                corpus.articles,
                corpus.experiment_labels,
                corpus.experiment_subjects.tolist(),
                replace(corpus.report, problems=sorted(corpus.report.problems)),
            )
            for corpus in corpora
        )
        assert actual == expected, content
    assert sum(result is not None for result in results) > 40


def test_line_break_in_a_cell_is_no_row_at_any_block_boundary(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "SAMPLE_ROW_COUNT", 8)
    monkeypatch.setattr(columnar, "MIN_LINE_COUNT", 0)
    rows = [f"A,-{index},2,3,MNI,a" for index in range(1, 14)]
    rows[10] = 'A,-11,2,3,MNI,"a\nB,-40,5,6,MNI,b"'
    for block_bytes in range(20, 140, 3):
        monkeypatch.setattr(columnar, "BLOCK_BYTES", block_bytes)
        corpus = load_contents(tmp_path, "\n".join(["study,x,y,z,space,comment", *rows, ""]))
        assert corpus.foci[:, 0].tolist() == list(range(-1, -14, -1))


@pytest.mark.parametrize(
    ("module", "content"),
    [
        (table_records, TABLE),
        (table_records, "pmid,abstract\n1,a\n2,b\n"),
        (sleuth, SLEUTH),
    ],
)
def test_article_limit_is_checked_before_rows_are_parsed(tmp_path, monkeypatch, module, content):
    monkeypatch.setattr(module, "MAX_ARTICLES", 1)
    with pytest.raises(VoxiconError, match="more than 1 articles"):
        load_contents(tmp_path, content)
