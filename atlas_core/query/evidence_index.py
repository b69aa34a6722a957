"""Loads the corpus that an atlas was fitted on, and indexes it for evidence queries."""

from dataclasses import dataclass
from pathlib import Path

from scipy.sparse import csr_array

from atlas_core.arrays import FloatArray
from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.load import load_corpus
from atlas_core.corpus.text import reindex_to_vocabulary
from atlas_core.errors import VoxiconError
from atlas_core.fetch.catalog import PUBLIC_CORPORA, find_downloaded_directory
from atlas_core.model.atlas import Atlas
from atlas_core.model.inputs import BuildCache, count_usable_words, prepare_fit_inputs
from atlas_core.model.kernel import compute_focus_weights
from atlas_core.progress import Progress, ignore_progress, scale_progress
from atlas_core.query.article_data import ArticleData


class CorpusNotDownloadedError(VoxiconError):
    """The atlas was fitted on a public corpus that is not in the download cache."""

    def __init__(self, name: str) -> None:
        self.name, self.title = name, PUBLIC_CORPORA[name].title
        super().__init__(
            f"The articles behind this atlas are in {self.title}, which has not been downloaded. "
            f"`voxicon fetch {name}` downloads it."
        )


@dataclass(frozen=True, eq=False)
class EvidenceIndex:
    """An atlas with its article-word matrix X and its foci, computed once for repeated queries."""

    atlas: Atlas
    corpus: Corpus  # the articles that entered the fit
    matrix: csr_array  # X, whose columns are the atlas's words
    focus_weights: FloatArray
    articles: ArticleData


def open_literature(
    atlas: Atlas, corpus: Corpus | Path | str | None = None, progress: Progress = ignore_progress
) -> EvidenceIndex:
    """Index the articles of an atlas once, for repeated evidence and co-activation queries.

    Parameters
    ----------
    atlas : Atlas
    corpus : Corpus, str or Path, optional
        The corpus that `atlas` was fitted on. The default is the one that the atlas holds, or else the
        downloaded public corpus.
    progress : callable, optional
        Receives the stage name and the completed fraction.

    Returns
    -------
    EvidenceIndex
        Pass it in place of the atlas to `find_evidence`, `find_peak_evidence` and `compute_coactivation`.

    Raises
    ------
    VoxiconError
        If the corpus has not been downloaded, or is not the one that was fitted.
    """
    load_progress = scale_progress(progress, 0, 0.6)
    if corpus is None and atlas.corpus is not None:
        corpus = atlas.corpus
    else:
        corpus = _find_corpus_directory(atlas) if corpus is None else corpus
        corpus = corpus if isinstance(corpus, Corpus) else load_corpus([corpus], progress=load_progress)
        if not atlas.is_fitted_on(corpus):
            raise VoxiconError(
                f"The articles of {corpus.name} are not the ones that this atlas was fitted on "
                f"({atlas.provenance.corpus_name}), so their shares would be wrong."
            )
    settings, cache, count_progress = atlas.settings, BuildCache(), scale_progress(progress, 0.6, 1)
    inputs = prepare_fit_inputs(corpus, settings, count_progress, cache)
    articles = ArticleData(*count_usable_words(corpus, settings, count_progress, cache), settings.stop_words)
    matrix = reindex_to_vocabulary(inputs.matrix, inputs.words, atlas.words)
    return EvidenceIndex(atlas, inputs.corpus, matrix, compute_focus_weights(inputs.corpus), articles)


def _find_corpus_directory(atlas: Atlas) -> Path:
    name = atlas.provenance.corpus_name
    if name.lower() not in PUBLIC_CORPORA:
        raise VoxiconError(f"This atlas was saved without its articles. Open or specify its corpus, {name}.")
    directory = find_downloaded_directory(name)
    if directory is None:
        raise CorpusNotDownloadedError(name.lower())
    return directory
