import csv
import gzip
import io

import numpy as np
import pytest
from PyQt6.QtWidgets import QPushButton
from scipy.sparse import csr_array, save_npz

from atlas_core.corpus.load import load_corpus
from atlas_core.spaces import convert_to_mni
from tests.fetch.test_neurostore import create_release
from tests.window.corpus_harness import get_column_values
from tests.window.driver import add_atlas_run, wait_until
from voxicon.gui.widgets.import_dialogs import ColumnsDialog, SpaceDialog

FOCI = "pmid,contrast,x,y,z,space\n11,heat,40,2,3,MNI\n12,faces,4,5,6,MNI\n"
NO_SPACE = "// {} 2001: pain\n// Subjects=10\n40 20 {}\n"


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


def list_abstracts(session):
    return [article.abstract for article in session.corpus.articles]


def test_the_panel_counts_what_was_opened(corpus_harness, session, write_file):
    assert not corpus_harness.corpus_actions.articles.isEnabled()
    opened = []
    session.opened.connect(opened.append)
    corpus_harness.open_paths(path := write_file("R&D.csv", FOCI))
    panel = corpus_harness.panel
    assert (panel.name.text(), panel.counts.text()) == ("R&D.csv", "2 articles · 2 foci")
    link_texts = [
        link.text() for link in panel.missing_text_banner.findChildren(QPushButton) if link.isVisibleTo(panel)
    ]
    assert "Use the experiments’ labels" in link_texts
    assert opened == [[path]] and corpus_harness.find_dialogs() == []


def test_duplicate_foci_are_not_reported_as_excluded(corpus_harness, write_file):
    corpus_harness.open_paths(
        write_file("twice.txt", "//Reference=MNI\n//Roe, 2001: heat\n1 2 3\n1 2 3\n4 5 6\n")
    )
    assert corpus_harness.panel.exclusions_row.label.text() == "1 repeat used once"


def test_failed_load_preserves_corpus_and_atlas(
    corpus_harness, session, synthetic_corpus, synthetic_atlas, write_file
):
    session.set_corpus(synthetic_corpus)
    add_atlas_run(session, synthetic_atlas)
    corpus_harness.open_paths(write_file("empty.xml", ""))
    assert corpus_harness.errors == ["empty.xml is empty."]
    assert session.corpus is synthetic_corpus and session.atlas is synthetic_atlas


def test_report_opens_automatically_and_escapes_saved_text(
    corpus_harness, write_file, set_dialog_path, tmp_path
):
    corpus_harness.open_paths(
        write_file("=foci.csv", FOCI + "13,<b>x</b>,<b>7,8,9,MNI\n14,far,1,2,425,MNI\n")
    )
    report = corpus_harness.corpus_actions.report_window
    assert report.isVisible() and corpus_harness.panel.exclusions_row.label.text() == "2 rows left out"
    assert get_column_values(report.table) == ["=foci.csv, line 4", "=foci.csv, line 5"]
    report.search.setText("OUTSIDE")
    corpus_harness.wait_for_jobs()
    assert report.count.text() == "1 of 2 entries"
    set_dialog_path(tmp_path / "report.csv")
    report.save.click()
    corpus_harness.wait_for_jobs()
    rows = list(csv.reader((tmp_path / "report.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [where for where, _ in rows[-2:]] == ["'=foci.csv, line 4", "'=foci.csv, line 5"]


def test_space_is_requested_per_file_in_directory(corpus_harness, session, write_file, tmp_path):
    write_file("a.txt", NO_SPACE.format("Ames", 10))
    write_file("b.txt", NO_SPACE.format("Bell", 30))
    corpus_harness.open_paths(tmp_path)
    for choice in ("talairach", "mni"):
        (dialog,) = corpus_harness.find_dialogs(SpaceDialog)
        assert not dialog.accept_button.isEnabled()
        getattr(dialog, choice).click()
        dialog.accept_button.click()
        corpus_harness.wait_for_jobs()
    np.testing.assert_allclose(session.corpus.foci, [convert_to_mni((40, 20, 10), "talairach"), (40, 20, 30)])
    assert session.corpus.name == tmp_path.name


def test_space_for_all_files_excludes_files_added_later(corpus_harness, session, write_file, set_dialog_path):
    corpus_harness.open_paths(
        write_file("a.txt", NO_SPACE.format("Ames", 10)), write_file("b.txt", NO_SPACE.format("Bell", 30))
    )
    (dialog,) = corpus_harness.find_dialogs(SpaceDialog)
    for button in (dialog.mni, dialog.for_all, dialog.accept_button):
        button.click()
    corpus_harness.wait_for_jobs()
    before = session.corpus
    assert before.foci[:, 2].tolist() == [10, 30]
    set_dialog_path(write_file("c.txt", NO_SPACE.format("Cole", 50)))
    corpus_harness.corpus_actions.add_files.trigger()
    corpus_harness.wait_for_jobs()
    corpus_harness.find_dialogs(SpaceDialog)[0].reject()
    assert session.corpus is before and not session.jobs.busy


def test_ambiguous_columns_open_dialog_with_preview(corpus_harness, session, write_file):
    corpus_harness.open_paths(
        write_file(
            "table.csv", "study,depth,side,height,t,space\nAmes 2001,1,2,3,4,MNI\nBell 2002,5,6,7,8,MNI\n"
        )
    )
    (dialog,) = corpus_harness.find_dialogs(ColumnsDialog)
    assert get_column_values(dialog.preview) == ["Ames 2001", "Bell 2002"]
    for role, name in zip("xyz", ("side", "side", "height"), strict=True):
        dialog.pickers[role].setCurrentText(name)
    assert not dialog.accept_button.isEnabled()
    dialog.pickers["y"].setCurrentText("depth")
    dialog.accept_button.click()
    corpus_harness.wait_for_jobs()
    assert session.corpus.foci.tolist() == [[2, 1, 3], [6, 5, 7]]


def test_abstracts_replace_labels_used_as_text(
    corpus_harness, session, services, write_file, set_dialog_path
):
    services.records = {"11": ("", "On pain.")}
    corpus_harness.open_paths(write_file("foci.csv", FOCI))
    corpus_harness.trigger_action(corpus_harness.corpus_actions.use_labels)
    assert list_abstracts(session) == ["heat", "faces"] and services.requests == []
    corpus_harness.trigger_action(corpus_harness.corpus_actions.fetch_abstracts)
    assert list_abstracts(session)[0] == "On pain." and "faces" in list_abstracts(session)[1]
    set_dialog_path(write_file("more.csv", "pmid,abstract\n12,On gaze.\n"))
    corpus_harness.corpus_actions.add_files.trigger()
    corpus_harness.wait_for_jobs()
    assert list_abstracts(session) == ["On pain.", "On gaze."]
    assert (
        session.corpus_unsaved
        and corpus_harness.panel.missing_text_row.isHidden()
        and corpus_harness.panel.missing_text_banner.isHidden()
    )


def test_a_fetch_that_fails_or_is_cancelled_changes_nothing(corpus_harness, session, services, write_file):
    corpus_harness.open_paths(write_file("foci.csv", FOCI))
    before = session.corpus
    services.faults += ["drop"] * 4 + ["stall"]
    corpus_harness.trigger_action(corpus_harness.corpus_actions.fetch_abstracts)
    assert "may be offline" in corpus_harness.errors[0]
    corpus_harness.corpus_actions.fetch_abstracts.trigger()
    wait_until(lambda: len(services.requests) == 5)
    session.jobs.cancel()
    corpus_harness.trigger_action(corpus_harness.corpus_actions.fetch_abstracts)
    assert "PubMed has no abstract" in corpus_harness.errors[1]
    assert session.corpus is before and not session.corpus_unsaved


def test_replacing_unsaved_corpus_requires_confirmation(corpus_harness, session, synthetic_corpus):
    session.set_corpus(synthetic_corpus, edited=True)
    session.confirm_discard_corpus = lambda: False
    corpus_harness.trigger_action(corpus_harness.corpus_actions.open_sample)
    assert session.corpus is synthetic_corpus
    session.confirm_discard_corpus = lambda: True
    corpus_harness.trigger_action(corpus_harness.corpus_actions.open_sample)
    assert len(session.corpus.articles) == 320


def test_a_download_opens_as_the_corpus(corpus_harness, session, services, monkeypatch):
    features, start = io.BytesIO(), "data-neurosynth_version-7_"
    save_npz(features, csr_array([[0.5]]))
    files = {
        f"{start}metadata.tsv.gz": gzip.compress(b"id\tspace\ttitle\n11\tMNI\tOn pain\n"),
        f"{start}vocab-terms_vocabulary.txt": b"pain\n",
        f"{start}vocab-terms_source-abstract_type-tfidf_features.npz": features.getvalue(),
        f"{start}coordinates.tsv.gz": gzip.compress(b"id\ttable_id\tx\ty\tz\n11\t1\t40\t2\t3\n"),
    }
    services.publish_corpus(monkeypatch, "neurosynth", files)
    corpus_harness.trigger_action(corpus_harness.corpus_actions.download_neurosynth)
    assert corpus_harness.errors == []
    assert session.corpus.name == "Neurosynth" and session.corpus.has_text.tolist() == [True]


def test_saving_keeps_edits_only_where_the_format_does(
    corpus_harness, session, synthetic_corpus, user, set_dialog_path, tmp_path
):
    session.set_corpus(synthetic_corpus, edited=True)
    set_dialog_path(tmp_path / "foci.txt")
    user.answers += ["Save"]
    corpus_harness.trigger_action(corpus_harness.corpus_actions.save_corpus)
    assert "holds no abstracts" in user.questions[0] and session.corpus_unsaved
    assert len(load_corpus(tmp_path / "foci.txt").foci) == len(synthetic_corpus.foci)
    set_dialog_path(tmp_path / "corpus.csv")
    corpus_harness.trigger_action(corpus_harness.corpus_actions.save_corpus)
    assert not session.corpus_unsaved
    assert [article.abstract for article in load_corpus(tmp_path / "corpus.csv").articles] == list_abstracts(
        session
    )


def test_neurostore_download_opens_as_the_corpus(corpus_harness, session, services):
    services.publish_releases({"2026-09": create_release()})
    corpus_harness.trigger_action(corpus_harness.corpus_actions.download_neurostore)
    assert corpus_harness.errors == []
    assert "2026-09" in session.corpus.name and session.corpus.has_text.all()
