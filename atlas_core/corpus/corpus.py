"""The Corpus value: articles, their experiments, and foci in MNI mm."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
lazy from scipy.sparse import csr_array

from atlas_core.arrays import BoolArray, FloatArray, IntArray
from atlas_core.corpus.report import ImportReport

type CountMatrix = csr_array  # a dataclass field that named csr_array itself would resolve the lazy import


@dataclass(frozen=True, slots=True)
class Article:
    pmid: str = ""
    doi: str = ""
    title: str = ""
    authors: str = ""
    year: int | None = None
    journal: str = ""
    study: str = ""  # the source's identifier, such as "Phan et al 2005"
    abstract: str = ""

    @property
    def display_name(self) -> str:
        return self.title or self.study or self.pmid or self.doi or self.authors or "Untitled"


@dataclass(frozen=True, eq=False)
class WordCounts:
    vocabulary: tuple[str, ...]
    counts: CountMatrix  # articles x vocabulary


def check_sparse_indices(counts: csr_array) -> None:
    """Raise ValueError if `counts` has invalid CSR indices, which would crash SciPy."""
    # check_format skips the indices if the last value of indptr is zero.
    if (counts.indptr[1:] < counts.indptr[:-1]).any():
        raise ValueError("the row pointers of the word counts are out of order")
    counts.check_format(full_check=True)


@dataclass(frozen=True, eq=False)
class Corpus:
    """An immutable set of articles, their experiments and their foci. `load_corpus` creates one.

    Experiments are sorted by article, and foci by experiment. Every experiment has at least one focus.

    Attributes
    ----------
    name : str
        The display name, derived from the input paths.
    articles : tuple of Article
        Each has `pmid`, `doi`, `title`, `authors`, `year`, `journal`, `study` and `abstract`.
    experiment_article : ndarray of int, shape (n_experiments,)
        Indices into `articles`.
    experiment_labels : tuple of str
        The name of each experiment.
    experiment_subjects : ndarray of int, shape (n_experiments,)
        Sample sizes, or 0 where unknown.
    focus_experiment : ndarray of int, shape (n_foci,)
        The experiment index of each focus.
    foci : ndarray of float64, shape (n_foci, 3)
        MNI coordinates in mm.
    word_counts : WordCounts or None
        Precomputed counts, of shape (n_articles, n_terms). An article with none is counted from its
        abstract.
    report : ImportReport
        The counts, notes and problems of the import.
    unmatched_texts : tuple of Article
        Text records that match no article with foci.
    """

    name: str
    articles: tuple[Article, ...]
    experiment_article: IntArray
    experiment_labels: tuple[str, ...]
    experiment_subjects: IntArray
    focus_experiment: IntArray
    foci: FloatArray
    word_counts: WordCounts | None = None
    report: ImportReport = field(default_factory=ImportReport)
    unmatched_texts: tuple[Article, ...] = ()

    @cached_property
    def focus_article(self) -> IntArray:
        return self.experiment_article[self.focus_experiment]

    @cached_property
    def focus_starts(self) -> IntArray:
        """The foci of article i are rows `focus_starts[i]` to `focus_starts[i + 1]`."""
        experiment_starts = np.searchsorted(self.experiment_article, np.arange(len(self.articles) + 1))
        return np.searchsorted(self.focus_experiment, experiment_starts)

    @cached_property
    def foci_per_article(self) -> IntArray:
        return np.diff(self.focus_starts)

    @cached_property
    def has_text(self) -> BoolArray:
        has_text = np.array([bool(article.abstract) for article in self.articles], dtype=bool)
        if self.word_counts is not None:
            has_text |= np.diff(self.word_counts.counts.indptr) > 0
        return has_text

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of every input to a fit, independent of the file format that the corpus came from."""
        digest = hashlib.sha256(
            "\0".join(article.abstract for article in self.articles).encode(errors="replace")
        )
        digest.update(np.rint(self.foci * 1000).astype("<i4").tobytes())
        arrays = [self.experiment_article, self.focus_experiment]
        if self.word_counts is not None:
            digest.update("\0".join(self.word_counts.vocabulary).encode(errors="replace"))
            counts = self.word_counts.counts
            arrays += [counts.indptr, counts.indices, np.rint(counts.data * 1000.0)]
        for array in arrays:
            digest.update(array.astype("<i8").tobytes())
        return digest.hexdigest()

    def summary(self) -> dict[str, int]:
        return {
            "articles": len(self.articles),
            "articles_with_text": int(self.has_text.sum()),
            "experiments": len(self.experiment_article),
            "foci_read": self.report.foci_read,
            "foci_used": len(self.foci),
        }

    def get_article_foci(self, article: int) -> FloatArray:
        return self.foci[self.focus_starts[article] : self.focus_starts[article + 1]]

    def select_articles(self, article_mask: BoolArray) -> Corpus:
        """Return the corpus restricted to the articles where `article_mask` is true."""
        if article_mask.all():
            return self
        experiment_mask = article_mask[self.experiment_article]
        focus_mask = experiment_mask[self.focus_experiment]
        counts = self.word_counts
        return replace(
            self,
            articles=tuple(compress(self.articles, article_mask.tolist())),
            experiment_article=(np.cumsum(article_mask) - 1)[self.experiment_article[experiment_mask]],
            experiment_labels=tuple(compress(self.experiment_labels, experiment_mask.tolist())),
            experiment_subjects=self.experiment_subjects[experiment_mask],
            focus_experiment=(np.cumsum(experiment_mask) - 1)[self.focus_experiment[focus_mask]],
            foci=self.foci.compress(focus_mask, axis=0),
            word_counts=counts and WordCounts(counts.vocabulary, counts.counts[np.flatnonzero(article_mask)]),
        )
