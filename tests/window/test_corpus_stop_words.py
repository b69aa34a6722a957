import pytest
from PyQt6.QtCore import QPoint
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from atlas_core.corpus.filter import CorpusFilter
from atlas_core.corpus.stop_words import default_stop_words
from tests.synthetic import create_synthetic_corpus
from tests.window.corpus_harness import get_column_values
from tests.window.driver import add_atlas_run, click_table_text


@pytest.fixture
def editor(corpus_harness, session, synthetic_corpus):
    session.set_corpus(synthetic_corpus)
    corpus_harness.trigger_action(corpus_harness.corpus_actions.stop_words)
    return corpus_harness.corpus_actions.stop_word_editor


def select_word(side, editor, table, word):
    editor.search.setText(word)
    side.wait_for_jobs()
    table.selectRow(get_column_values(table).index(word))


def is_stopped(session, word):
    return session.settings.stop_words.stops(word)


def test_click_on_a_word_of_the_atlas_requests_its_map(
    corpus_harness, editor, session, view, synthetic_atlas
):
    add_atlas_run(session, synthetic_atlas)
    session.add_stop_word("gaze")
    view.term_map_requested.connect((requests := []).append)
    for word, table in (("smile", editor.vocabulary), ("gaze", editor.lists), ("putamen", editor.lists)):
        table.set_search_text(word)
        corpus_harness.wait_for_jobs()
        assert get_column_values(table)[0] == word
        click_table_text(table, 0, word)
    assert requests == ["smile", "gaze"]


def test_the_vocabulary_is_counted(editor, synthetic_corpus):
    row = get_column_values(editor.vocabulary).index("gaze")
    occurrence_counts = [article.abstract.count("gaze") for article in synthetic_corpus.articles]
    assert get_column_values(editor.vocabulary, 2)[row] == str(sum(map(bool, occurrence_counts)))
    assert get_column_values(editor.vocabulary, 3)[row] == str(sum(occurrence_counts))
    assert "cortex" not in get_column_values(editor.vocabulary)


def test_words_are_stopped_by_typing_but_not_by_searching(corpus_harness, editor, session):
    QTest.keyClicks(editor.search, "pitch\r")
    QTest.keyClicks(editor.new_words, "Gaze, smile\r")
    editor.search.clear()
    corpus_harness.wait_for_jobs()
    assert session.settings.stop_words.added == {"gaze", "smile"}
    assert get_column_values(editor.lists)[:2] == ["gaze", "smile"] and "gaze" not in get_column_values(
        editor.vocabulary
    )


def test_context_menu_toggles_stop_word(corpus_harness, editor, session):
    for word, stopped in (("gaze", True), ("cortex", False)):
        select_word(corpus_harness, editor, editor.vocabulary, word)
        editor.vocabulary.menu_requested.emit(QPoint())
        menu = QApplication.activePopupWidget()
        menu.actions()[0].trigger()
        menu.close()
        assert is_stopped(session, word) == stopped


def test_removing_undoing_and_resetting(corpus_harness, editor, session, user):
    select_word(corpus_harness, editor, editor.lists, "cortex")
    editor.remove.click()
    session.add_stop_word("gaze")
    editor.undo.click()
    assert not is_stopped(session, "gaze") and not is_stopped(session, "cortex")
    user.answers += [None, "Reset"]
    editor.reset.click()
    assert not is_stopped(session, "cortex")
    editor.reset.click()
    assert session.settings.stop_words == default_stop_words()


def test_user_words_are_exported_and_imported(corpus_harness, editor, session, set_dialog_path, tmp_path):
    session.add_stop_word("déjà vu")
    set_dialog_path(tmp_path / "mine.txt")
    editor.export.menu().actions()[0].trigger()
    corpus_harness.wait_for_jobs()
    assert (tmp_path / "mine.txt").read_text(encoding="utf-8") == "déjà vu\n"
    editor.undo.click()
    editor.load.click()
    corpus_harness.wait_for_jobs()
    assert get_column_values(editor.lists) == ["déjà vu"]
    (tmp_path / "mine.txt").write_bytes(b"PK\x03\x04 a Word document")
    editor.load.click()
    corpus_harness.wait_for_jobs()
    assert "not plain text" in corpus_harness.get_messages()[0]


def test_vocabulary_comes_from_atlas_without_corpus(corpus_harness, editor, session, synthetic_atlas):
    add_atlas_run(session, synthetic_atlas)
    session.set_corpus(None)
    corpus_harness.wait_for_jobs()
    assert get_column_values(editor.vocabulary) == list(synthetic_atlas.words)


def test_counts_follow_filter(corpus_harness, editor, session, synthetic_corpus):
    session.update_settings(filter=CorpusFilter(years=(2010, None)))
    corpus_harness.wait_for_jobs()
    expected = sum(
        "gaze" in article.abstract for article in synthetic_corpus.articles if article.year >= 2010
    )
    row = get_column_values(editor.vocabulary).index("gaze")
    assert get_column_values(editor.vocabulary, 2)[row] == str(expected)
    assert "from 2010" in editor.scope.text()


def test_unmatched_phrase_is_reported_and_can_be_split(corpus_harness, editor, session):
    QTest.keyClicks(editor.new_words, "gaze pitch\r")
    corpus_harness.wait_for_jobs()
    assert "“gaze pitch” matches no term" in editor.phrase_banner.label.text()
    editor.split.click()
    corpus_harness.wait_for_jobs()
    assert session.settings.stop_words.added == {"gaze", "pitch"} and editor.phrase_banner.isHidden()


def test_edits_of_another_corpus_can_be_copied(corpus_harness, editor, session):
    session.add_stop_word("gaze")
    session.set_corpus(create_synthetic_corpus(seed=1))
    corpus_harness.wait_for_jobs()
    assert not is_stopped(session, "gaze") and not editor.undo.isEnabled()
    editor.copy.menu().aboutToShow.emit()
    (action,) = editor.copy.menu().actions()
    action.trigger()
    assert is_stopped(session, "gaze") and "1 stopped" in action.text()


def test_banner_offers_unassigned_edits_once(corpus_harness, session, synthetic_corpus):
    session.add_stop_word("gaze")  # with no corpus or atlas, like the edits of version 1.0.0
    session.set_corpus(synthetic_corpus)
    banner = corpus_harness.panel.unassigned_edits
    assert banner.isVisible() and not is_stopped(session, "gaze")
    banner.apply.click()
    assert banner.isHidden() and is_stopped(session, "gaze")
