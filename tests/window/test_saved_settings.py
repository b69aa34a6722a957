"""Stop-word edits per corpus, and their persistence with the build settings."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtGui import QAction

from atlas_core.corpus.edit import set_text
from atlas_core.corpus.stop_words import StopWords, default_stop_words
from atlas_core.errors import VoxiconError
from atlas_core.model.settings import BuildSettings
from tests.synthetic import create_synthetic_corpus
from tests.window.driver import add_atlas_run
from voxicon.gui.state import stop_word_edits
from voxicon.gui.state.saved_settings import SavedSettings, get_settings_path, read_settings, record_change
from voxicon.gui.state.session import Session
from voxicon.gui.state.stop_word_edits import CorpusStopWords, StopWordEdits
from voxicon.gui.window.unsaved_changes import UnsavedChangesGuard

STOP_LISTS = st.builds(StopWords, *[st.frozensets(st.sampled_from("abcdef"))] * 4)
DEFAULTS = SavedSettings(BuildSettings())
# As version 1.0.0 writes it after setting sigma, stopping "gaze" and keeping "insula".
VERSION_1_SETTINGS = {
    "format_version": 1,
    "run": {"sigma": 7.5},
    "stop_words": {
        "put_in": {"general": [], "anatomy": [], "added": ["gaze"], "allowed": []},
        "taken_out": {"general": [], "anatomy": ["insula"], "added": [], "allowed": []},
    },
}


@pytest.fixture
def other_corpus():
    return create_synthetic_corpus(seed=1)


def create_edit(lists, **parameters):
    return SavedSettings(BuildSettings(**parameters), {"fingerprint": CorpusStopWords("corpus", lists)})


def launch_session(corpus):
    """Return a new session that has restored the saved settings, as the window does at launch."""
    session = Session()
    session.guard = UnsavedChangesGuard(session, QAction(), None)
    session.guard.restore_settings()
    session.set_corpus(corpus)
    return session


def write_settings(text):
    get_settings_path().parent.mkdir()
    get_settings_path().write_text(text)


@given(STOP_LISTS, STOP_LISTS)
def test_edits_transform_old_lists_into_new_lists(before, after):
    edits = StopWordEdits.from_json(StopWordEdits.from_difference(before, after).to_json())
    assert edits.apply_to(before) == after


def test_edits_apply_only_to_their_corpus_across_launches(qapp, synthetic_corpus, other_corpus):
    session = launch_session(synthetic_corpus)
    session.add_stop_word("gaze")
    session.set_corpus(other_corpus)
    assert session.settings.stop_words == default_stop_words()
    session.add_stop_word("tone")
    session.set_corpus(synthetic_corpus)
    assert session.settings.stop_words.added == {"gaze"}
    assert launch_session(other_corpus).settings.stop_words.added == {"tone"}


def test_edits_carry_over_to_edited_and_extended_corpus(qapp, synthetic_corpus, other_corpus):
    session, edited = launch_session(synthetic_corpus), set_text(synthetic_corpus, 0, "Corrected.")
    session.add_stop_word("gaze")
    session.set_corpus(edited, edited=True)
    session.mark_corpus_saved(edited)
    assert launch_session(edited).settings.stop_words.added == {"gaze"}
    session.set_corpus(other_corpus, extended=True)
    assert session.settings.stop_words.added == {"gaze"}


def test_edits_without_corpus_belong_to_active_atlas(session, synthetic_atlas, other_corpus):
    add_atlas_run(session, replace(synthetic_atlas, corpus=None))
    session.add_stop_word("gaze")
    session.set_corpus(other_corpus)
    assert not session.settings.stop_words.added
    session.set_corpus(synthetic_atlas.corpus)
    assert session.settings.stop_words.added == {"gaze"}


def test_lists_of_opened_atlas_do_not_carry_over(session, synthetic_corpus, other_corpus):
    session.set_corpus(synthetic_corpus)
    session.add_stop_word("gaze")
    session.apply_settings(BuildSettings(stop_words=default_stop_words().adding(["pitch"])))
    session.add_stop_word("tone")
    assert session.user_stop_words.added == {"gaze", "tone"}
    session.set_corpus(other_corpus)
    assert session.settings.stop_words == default_stop_words()


def test_version_1_edits_are_offered_and_never_lost(qapp, synthetic_corpus, other_corpus):
    write_settings(json.dumps(VERSION_1_SETTINGS))
    session = launch_session(synthetic_corpus)
    assert session.settings == BuildSettings(sigma=7.5)
    session.update_settings(seed=3)  # rewrites the file as version 2

    session = launch_session(other_corpus)
    session.archive_unassigned_stop_words()
    session = launch_session(other_corpus)
    session.copy_stop_word_edits(stop_word_edits.ARCHIVED_KEY)
    expected = default_stop_words().adding(["gaze"]).allowing(["insula"])
    assert session.settings == BuildSettings(sigma=7.5, seed=3, stop_words=expected)


def test_changes_of_two_processes_are_merged():
    record_change(DEFAULTS, create_edit(default_stop_words().adding(["gaze"]), sigma=7.5))
    record_change(DEFAULTS, create_edit(default_stop_words().adding(["tone"]), seed=4))
    assert read_settings() == create_edit(default_stop_words().adding(["gaze", "tone"]), sigma=7.5, seed=4)


def test_saved_edits_apply_to_changed_defaults(monkeypatch):
    record_change(DEFAULTS, create_edit(default_stop_words().allowing(["insula"])))
    changed = replace(default_stop_words(), general=default_stop_words().general | {"gaze"})
    monkeypatch.setattr(stop_word_edits, "default_stop_words", lambda: changed)
    restored = read_settings().stop_words["fingerprint"].lists
    assert restored.stops("gaze") and not restored.stops("insula")


@pytest.mark.parametrize("text", ['{"format_version": 3}', '{"format_ver', "[]"])
def test_newer_or_corrupt_settings_file_is_not_overwritten(text):
    write_settings(text)
    with pytest.raises(VoxiconError, match=r"settings\.json"):
        record_change(DEFAULTS, SavedSettings(BuildSettings(seed=1)))
    assert get_settings_path().read_text() == text
