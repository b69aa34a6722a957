import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_core.corpus.corpus import Article, Corpus
from atlas_core.corpus.load import load_corpus
from atlas_core.corpus.save import SUFFIXES, describe_omissions, save_corpus
from atlas_core.errors import VoxiconError
from atlas_core.query.decode.inputs import read_decoding_input
from tests.corpus.samples import FOCI, SLEUTH, get_nested_foci, load_contents, write_content

# Text that could be taken for a separator, a comment, a number or a formula.
TEXT_FRAGMENTS = [
    "pain",
    "Müller",
    "痛み",
    "2010",
    "Subjects",
    ",",
    ";",
    ":",
    '"',
    "=",
    "-",
    "//",
    "#",
    " ",
    "1 2 3",
]
texts = st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=5).map(
    lambda parts: " ".join(f"{''.join(parts)}a".split())
)
points = st.tuples(*[st.integers(-700, 700).map(lambda tenths: tenths / 10)] * 3).filter(
    lambda p: min(p) < -1
)
experiments = st.tuples(
    st.just("") | texts, st.integers(0, 3), st.lists(points, min_size=1, max_size=3, unique=True)
)


@st.composite
def generate_corpus(draw):
    nested = draw(st.lists(st.lists(experiments, min_size=1, max_size=3), min_size=1, max_size=4))
    articles = [
        Article(
            pmid=draw(st.sampled_from(["", str(100 + n)])),
            study=draw(texts),
            abstract=draw(st.just("") | texts),
        )
        for n in range(len(nested))
    ]
    labels, subjects, foci = zip(*(item for article in nested for item in article), strict=True)
    return Corpus(
        "made up",
        tuple(articles),
        np.repeat(range(len(nested)), [len(article) for article in nested]),
        labels,
        np.array(subjects),
        np.repeat(range(len(foci)), [len(item) for item in foci]),
        np.concatenate(foci),
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(corpus=generate_corpus())
def test_saved_corpus_round_trips(suffix, corpus):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"corpus{suffix}")
        save_corpus(corpus, path)
        reloaded = load_corpus(path)
    assert get_nested_foci(reloaded) == get_nested_foci(corpus)
    assert reloaded.experiment_subjects.tolist() == corpus.experiment_subjects.tolist()
    assert [item.pmid for item in reloaded.articles] == [item.pmid for item in corpus.articles]
    assert reloaded.report.problems == ()
    if suffix != ".txt":
        assert (reloaded.articles, reloaded.experiment_labels) == (corpus.articles, corpus.experiment_labels)
        assert reloaded.fingerprint == corpus.fingerprint


@pytest.mark.parametrize(
    "name", ["nimads/compose_cognitive_control.json", "sleuth/excel_quotes_social_tal.txt"]
)
def test_real_corpus_round_trips(real_data, tmp_path, name):
    corpus = load_corpus(real_data / name)
    save_corpus(corpus, tmp_path / "table.csv")
    save_corpus(corpus, tmp_path / "sleuth.txt")
    assert load_corpus(tmp_path / "table.csv").articles == corpus.articles
    for reloaded in map(load_corpus, tmp_path.iterdir()):
        np.testing.assert_allclose(reloaded.foci, corpus.foci, atol=1e-6)
        assert reloaded.focus_experiment.tolist() == corpus.focus_experiment.tolist()


def test_formula_text_is_escaped(tmp_path):
    from openpyxl import load_workbook

    corpus = load_contents(tmp_path, SLEUTH.replace("finger tapping", "=1+1"))
    save_corpus(corpus, tmp_path / "a.csv")
    save_corpus(corpus, tmp_path / "a.xlsx")
    assert ",'=1+1,15,-38,-22,56," in (tmp_path / "a.csv").read_text(encoding="utf-8")
    assert {cell.data_type for row in load_workbook(tmp_path / "a.xlsx").active for cell in row} <= {"s", "n"}


def test_inspect_save_requires_overwrite_option(tmp_path, cli_json, cli_error):
    source, target = (
        write_content(tmp_path / "foci.txt", SLEUTH),
        write_content(tmp_path / "saved.tsv", "earlier"),
    )
    assert "--overwrite" in cli_error("inspect", source, "--save", target)
    assert target.read_text() == "earlier"
    cli_json("inspect", source, "--save", target, "--overwrite")
    assert get_nested_foci(load_corpus(target)) == FOCI


def test_unknown_suffix_is_rejected(tmp_path):
    with pytest.raises(VoxiconError, match=r"\.csv"):
        save_corpus(load_contents(tmp_path, SLEUTH), tmp_path / "corpus.doc")


def test_sleuth_file_has_unique_headings_and_only_known_sample_sizes(tmp_path):
    content = (
        "study,experiment_id,contrast,n,x,y,z\nA,1,go,12,-1,2,3\nA,2,go,30,-4,5,6\nA,3,go (2),n/a,-7,8,9\n"
    )
    corpus = load_contents(tmp_path, content, space="mni")
    save_corpus(corpus, tmp_path / "saved.txt")
    blocks = (tmp_path / "saved.txt").read_text().removeprefix("// Reference=MNI\n").strip().split("\n\n")
    comments = [[line for line in block.splitlines() if line.startswith("//")] for block in blocks]
    assert len({lines[0] for lines in comments}) == 3
    assert [lines[1:] for lines in comments] == [["// Subjects=12"], ["// Subjects=30"], []]
    assert "(1) have no Subjects line" in describe_omissions(corpus, "saved.txt")
    assert load_corpus(tmp_path / "saved.txt").experiment_subjects.tolist() == [12, 30, 0]


def test_foci_of_unknown_space_are_counted_for_each_use(tmp_path):
    corpus = load_contents(
        tmp_path, "study,x,y,z,space\nA,-42,20,14,UNKNOWN\nA,4,2,50,UNKNOWN\nB,-4,5,6,MNI\n"
    )
    for text in (describe_omissions(corpus, "saved.csv"), read_decoding_input(corpus).note):
        assert "space of 2 foci is marked as unknown" in text
