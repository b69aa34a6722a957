"""The corpus tools on a corpus ten times the size of NeuroQuery. On Linux, run it under xvfb-run."""

import os
import sys
import tempfile
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import Qt
from scipy.sparse import csr_array

from atlas_core.corpus.corpus import Article, Corpus, WordCounts
from atlas_core.corpus.report import ImportReport, Problem
from tests.benchmarks.bench_window import time_block
from tests.window.driver import Driver, process_events_for, wait_until
from voxicon.gui.state.documents import warm_corpus_caches
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.window.application import Application, freeze_startup_objects

FOCI_PER_ARTICLE, WORDS_PER_ARTICLE = 30, 40


def create_random_corpus(size):
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (size // 3, 8), np.uint8)
    words = sorted({bytes(word).decode() for word in letters})
    used = rng.integers(0, len(words), (size, WORDS_PER_ARTICLE))
    articles = tuple(
        Article(
            pmid=str(index + 1), title=" ".join(words[n] for n in word_indices[:10]), year=1990 + index % 30
        )
        for index, word_indices in enumerate(used.tolist())
    )
    article_indices = np.repeat(np.arange(size), WORDS_PER_ARTICLE)
    problems = tuple(
        Problem(f"foci.txt, line {line}", "left out, not three numbers") for line in range(20_000)
    )
    return Corpus(
        name="made up",
        articles=articles,
        experiment_article=np.arange(size),
        experiment_labels=("a contrast",) * size,
        experiment_subjects=np.zeros(size, int),
        focus_experiment=np.repeat(np.arange(size), FOCI_PER_ARTICLE),
        foci=rng.normal(0, 25, (size * FOCI_PER_ARTICLE, 3)),
        word_counts=WordCounts(
            tuple(words), csr_array((np.ones(used.size), (article_indices, used.ravel())))
        ),
        report=ImportReport(size * FOCI_PER_ARTICLE, problems),
    )


def time_step(label, action):
    with time_block(f"  {label}"):
        action()
        for _ in range(3):  # one job's result may start the next
            process_events_for(5)
            wait_until(lambda: not JobRunner._running, 60)


def benchmark_corpus_tools(workspace, corpus):
    session, actions = workspace.session, workspace.corpus_actions
    print(f"{len(corpus.articles):,} articles, {len(corpus.word_counts.vocabulary):,} words")
    # As in the window's loader, a job computes the fingerprint.
    time_step(
        "show the corpus",
        lambda: session.jobs.start(lambda _: warm_corpus_caches(corpus), session.set_corpus),
    )
    time_step("open the report, with 20,000 problems", actions.report.trigger)
    time_step("search it", lambda: actions.report_window.search.setText("line 19"))
    actions.report_window.close()

    time_step("open the article table", actions.articles.trigger)
    articles = actions.article_table
    time_step("sort by title", lambda: articles.table.sortByColumn(0, Qt.SortOrder.DescendingOrder))
    time_step("search", lambda: articles.search.setText("ab 2001"))
    time_step("clear the search", articles.search.clear)
    time_step("select an article", lambda: articles.table.selectRow(500))
    articles.form.pmid.setText("99999999")
    time_step("correct its PMID", articles.form.commit_edits)
    articles.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
    articles.close()

    time_step("open the stop-word editor", actions.stop_words.trigger)
    time_step("select every word", actions.stop_word_editor.vocabulary.selectAll)
    time_step("stop a word", lambda: session.add_stop_word(corpus.word_counts.vocabulary[0]))
    actions.stop_word_editor.close()

    time_step("open the subfield editor", actions.filter.trigger)
    for label, text in (("first filter by words", "ab*"), ("second filter by words", "cd* and not e*")):
        time_step(
            label,
            lambda text=text: session.update_settings(filter=replace(session.settings.filter, text=text)),
        )
    actions.filter_editor.clear.click()
    actions.filter_editor.close()


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["VOXICON_HOME"] = home
        application = Application(on_fatal_error=sys.exit)
        driver = Driver()
        driver.wait_for_cube()
        freeze_startup_objects()
        for size in (13_500, 135_000):
            benchmark_corpus_tools(driver.workspace, create_random_corpus(size))
        driver.session.set_corpus(None)
        driver.window.close()
        application.quit()


if __name__ == "__main__":
    main()
