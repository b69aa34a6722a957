"""Machine-written input formats."""

import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from atlas_core.corpus.corpus import Article
from atlas_core.corpus.errors import MissingSpaceError
from atlas_core.corpus.load import Source, load_corpus
from atlas_core.corpus.parsing.brett import apply_brett_transform, invert_brett_transform
from atlas_core.corpus.parsing.files import decode_text
from atlas_core.corpus.readers import database
from atlas_core.corpus.readers.pubmed_xml import parse_pubmed_xml
from atlas_core.errors import VoxiconError
from atlas_core.spaces import convert_to_mni
from tests.corpus import samples
from tests.corpus.samples import (
    ABSTRACTS,
    FOCI,
    PMIDS,
    create_database_files,
    format_brede_point,
    get_nested_foci,
    get_problem_locations,
    load_contents,
    write_content,
)

FOCI_SAMPLES = samples.create_foci_samples()
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
UNKNOWN = "foci of unknown space, taken as MNI"


@pytest.mark.parametrize("kind", FOCI_SAMPLES)
def test_each_format_gives_the_same_foci(tmp_path, kind):
    corpus = load_contents(tmp_path, FOCI_SAMPLES[kind])
    assert get_nested_foci(corpus) == FOCI
    assert corpus.report.problems == ()
    if kind in ("nimads", "nimare", "brede", "pubget", "parquet"):
        assert [article.abstract for article in corpus.articles] == ABSTRACTS
    if kind in ("nimads", "nimare", "brede", "pubget", "database"):
        assert [article.pmid for article in corpus.articles] == PMIDS


@pytest.mark.parametrize(
    "content", [samples.PUBMED, samples.MEDLINE, samples.RIS], ids=["XML", "MEDLINE", "RIS"]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_each_text_format_gives_the_same_record(tmp_path, content, encoding):
    expected = Article(
        PMIDS[0], "10.1000/heat", samples.TITLES[0], "Müller A", 2010, "Pain", "", ABSTRACTS[0]
    )
    assert load_contents(tmp_path, content.replace("\n", "\r\n").encode(encoding)).articles == (expected,)


def test_pubmed_xml_parses_from_bytes():
    assert [article.pmid for article in parse_pubmed_xml(samples.PUBMED.encode())] == PMIDS[:1]
    with pytest.raises(VoxiconError, match="truncated"):
        parse_pubmed_xml(samples.PUBMED.encode()[:-40])


def test_medline_records_parse_without_blank_separator(tmp_path):
    corpus = load_contents(tmp_path, samples.MEDLINE + "PMID- 5\nTI  - Second\n\nAB  - Text\n")
    assert [article.abstract for article in corpus.articles] == [ABSTRACTS[0], "Text"]


def test_a_truncated_ris_record_is_reported(tmp_path):
    corpus = load_contents(tmp_path, samples.RIS + "TY  - JOUR\nTI  - Cut sh")
    assert (len(corpus.articles), get_problem_locations(corpus)) == (1, ["file1, line 12"])


def load_brede_focus(directory, template, loc):
    exp = f"<Exp><brainTemplate>{template}</brainTemplate><Loc>{loc}</Loc></Exp>"
    return load_contents(directory, f"<Any><Bib><title>A</title>{exp}</Bib></Any>").foci[0]


def test_brede_inverts_database_transform(tmp_path):
    mni, by_brett = [40, -30, -20], [39.6, -29.904, -15.325]
    both = format_brede_point(by_brett) + format_brede_point(mni, "Reported")
    np.testing.assert_allclose(load_brede_focus(tmp_path, "", both), mni)
    np.testing.assert_allclose(load_brede_focus(tmp_path, "MNI", format_brede_point(by_brett)), mni)
    talairach = format_brede_point([-42, 20, 14]) + format_brede_point([-42, 20, 14], "Reported")
    for loc in (talairach, "<coord>-0.042 0.020 0.014</coord><xReported>NaN</xReported>"):
        np.testing.assert_allclose(load_brede_focus(tmp_path, "", loc), [-43.77, 23.25, 10.10], atol=0.01)


@given(st.tuples(*[st.floats(-100, 100)] * 3))
def test_brett_transform_round_trips(point):
    np.testing.assert_allclose(invert_brett_transform(apply_brett_transform(point)), point, atol=1e-9)


def test_brede_reports_missing_numbers_and_millimetres(tmp_path):
    extra = b"<Loc><x>NaN</x><y>0</y><z>0</z></Loc>\n<Loc><x>-42</x><y>20</y><z>14</z></Loc>\n</Exp>"
    corpus = load_contents(tmp_path, samples.create_brede_xml().replace(b"</Exp>", extra, 1))
    assert (get_nested_foci(corpus), get_problem_locations(corpus)) == (
        FOCI,
        ["file1, line 7", "file1, line 8"],
    )


def test_xml_entities_are_not_expanded(tmp_path):
    secret = write_content(tmp_path / "secret.txt", "classified")
    doctype = f'<!DOCTYPE Rec [<!ENTITY a "classified"><!ENTITY b SYSTEM "{secret.as_uri()}">]><Rec>'
    content = samples.create_brede_xml().replace(b"<Rec>", doctype.encode()).replace(b"Heat", b"&a; &b;")
    corpus = load_contents(tmp_path, content)
    assert get_nested_foci(corpus) == FOCI
    assert "classified" not in corpus.articles[0].abstract


def test_nimads_spaces_wrappers_and_invalid_points(tmp_path):
    studyset = samples.create_nimads_studyset()
    points = studyset["studies"][0]["analyses"][0]["points"]
    points[0]["space"], points[1]["space"] = "TAL", None
    points.append({"coordinates": [1, None, 3], "space": "MNI"})
    corpus = load_contents(tmp_path, json.dumps({"snapshot": {"snapshot": studyset}}), space="talairach")
    np.testing.assert_allclose(corpus.foci[:2], [convert_to_mni([-42.5, 20, 14], "talairach"), [38, -18, 16]])
    assert corpus.report.counts[UNKNOWN] == 1
    assert get_problem_locations(corpus) == ["file1, study 1, analysis 1, point 3"]


def test_identifier_only_studyset_error_explains_export(tmp_path):
    with pytest.raises(VoxiconError, match="nested"):
        load_contents(tmp_path, '{"studies": ["abc", "def"]}')


def test_nimare_columns_of_different_lengths_are_not_zipped(tmp_path):
    dataset = samples.create_nimare_dataset()
    del dataset[PMIDS[0]]["contrasts"]["0"]["coords"]["y"][0]
    corpus = load_contents(tmp_path, json.dumps(dataset))
    assert (len(corpus.foci), get_problem_locations(corpus)) == (2, [f"file1, study {PMIDS[0]}, contrast 0"])
    assert corpus.experiment_subjects.tolist() == [12, 12]


@pytest.mark.parametrize("directory_name", ["query", "neurosynth", "elsewhere"])
def test_neuroquery_finds_neurosynths_metadata(tmp_path, directory_name):
    paths = [write_content(tmp_path / "query", create_database_files())]
    name, metadata = next(iter(create_database_files("neurosynth", spaces=["UNKNOWN", "TAL"]).items()))
    directory = write_content(tmp_path / directory_name, {name: metadata})
    corpus = load_corpus(paths + [directory] * (directory_name == "elsewhere"))
    assert get_nested_foci(corpus)[0] == FOCI[0]
    np.testing.assert_allclose(corpus.foci[-1], convert_to_mni([-38, -22, 56], "talairach"))
    assert [article.year for article in corpus.articles] == [2010, 2010]
    assert f"come from {directory_name}/{name}" in corpus.report.notes[-1]


def test_neuroquery_without_neurosynth_metadata_requires_space(tmp_path):
    with pytest.raises(MissingSpaceError, match=r"--space mni.*Neurosynth's metadata") as raised:
        load_contents(tmp_path, create_database_files())
    corpus = load_contents(tmp_path, create_database_files(), space="mni")
    assert get_nested_foci(corpus) == FOCI
    assert "Neurosynth's metadata" in corpus.report.notes[-1]
    assert corpus.word_counts.counts.toarray().tolist() == [[2, 0, 1], [0, 3, 0]]
    # The window gives the answer for the file that the error names.
    converted = load_corpus([tmp_path / "file1", Source(raised.value.file, "talairach")])
    np.testing.assert_allclose(converted.foci, convert_to_mni(corpus.foci, "talairach"))


def test_tfidf_weights_are_noted_in_report(tmp_path):
    corpus = load_contents(
        tmp_path, create_database_files("neurosynth", "tfidf", [[0.1, 0, 0.2], [0, 0.3, 0]], ["MNI", "MNI"])
    )
    assert corpus.word_counts.counts.data.tolist() == [0.1, 0.2, 0.3]
    assert "tf-idf" in corpus.report.notes[-1]


@pytest.mark.parametrize("row", [b"10000002\t0\t1\tx\t3", b"10000002\t0\t1\t2", b"10000002\t0\tnan\t2\t3"])
def test_invalid_database_row_is_reported_with_line_number(tmp_path, row):
    files = create_database_files("neurosynth", spaces=["MNI", "MNI"])
    name = "data-neurosynth_version-1_coordinates.tsv.gz"
    corpus = load_contents(tmp_path, files | {name: gzip.decompress(files[name]) + row})
    assert (get_nested_foci(corpus), get_problem_locations(corpus)) == (FOCI, [f"file1/{name}, line 6"])
    assert corpus.has_text.all()
    assert UNKNOWN not in corpus.report.counts


def test_database_foci_are_read_in_blocks_and_from_every_gzip_member(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "CHUNK_BYTES", 40)
    monkeypatch.setattr(database, "_read_foci_by_row", None)
    files, name = create_database_files(), "data-neuroquery_version-1_coordinates.tsv.gz"
    lines = gzip.decompress(files[name]).splitlines(keepends=True)
    corpus = load_contents(tmp_path, files | {name: b"".join(map(gzip.compress, lines))}, space="mni")
    assert get_nested_foci(corpus) == FOCI


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:-4], lambda data: data[:-20], lambda data: data[:-8] + bytes(8)]
)
def test_corrupt_database_foci_are_rejected(tmp_path, corrupt):
    files, name = create_database_files(), "data-neuroquery_version-1_coordinates.tsv.gz"
    with pytest.raises(VoxiconError, match="truncated gzip"):
        load_contents(tmp_path, files | {name: corrupt(files[name])}, space="mni")


def test_database_foci_past_the_unpacked_limit_are_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(database, "MAX_FILE_BYTES", 5000)
    files, name = create_database_files(), "data-neuroquery_version-1_coordinates.tsv.gz"
    rows = gzip.compress(b"10000002\t0\t1\t2\t3\n" * 1000)
    with pytest.raises(VoxiconError, match="5,000 bytes once unpacked"):
        load_contents(tmp_path, files | {name: files[name] + rows}, space="mni")


def test_feature_shape_mismatch_is_rejected(tmp_path):
    with pytest.raises(VoxiconError, match=r"has 1 rows.* lists 2 articles"):
        load_contents(tmp_path, create_database_files(counts=[[1, 2, 3]]))


def test_api_does_not_change_process_wide_state(tmp_path):
    script = (
        "import csv, os, sys; before = dict(os.environ), csv.field_size_limit(); from voxicon import api; "
        "corpus = api.load_corpus(sys.argv[1]); assert len(corpus.articles[0].abstract) == 200_000; "
        "assert before == (dict(os.environ), csv.field_size_limit())"
    )
    path = write_content(tmp_path / "long.csv", f"pmid,abstract\n1,{'a' * 200_000}\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ARROW")}
    subprocess.run([sys.executable, "-c", script, path], env=environment, check=True)


@given(st.text(st.sampled_from("ab1-,\t üé–−\xa0¹µ±“"), min_size=1), st.sampled_from(ENCODINGS))
def test_text_is_decoded_in_each_supported_encoding(text, encoding):
    text = f"x{text}".replace("−", "-" if encoding == "cp1252" else "−")
    data = text.encode(encoding)
    assume(encoding != "cp1252" or "\ufffd" in data.decode(errors="replace"))  # else it is valid UTF-8
    assert decode_text(data) == text
