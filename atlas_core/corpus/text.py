"""Term counting: from article text to a sparse article-by-term matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
lazy from scipy.sparse import csr_array, hstack

from atlas_core.arrays import FloatArray, IntArray
from atlas_core.corpus.collocations import find_frequent_pairs, load_known_phrases
from atlas_core.corpus.corpus import Corpus, WordCounts
from atlas_core.corpus.stop_words import StopWords
from atlas_core.corpus.term_groups import compute_group_keys, group_terms
from atlas_core.corpus.terms import BREAK, strip_plurals
from atlas_core.corpus.tokens import Tokens, is_word, join_phrases, tokenize_texts
from atlas_core.progress import Progress, ignore_progress, scale_progress

MIN_ARTICLES = 2


@dataclass(frozen=True, eq=False)
class TermMatch:
    counts: FloatArray  # one for each term of the vocabulary
    used: tuple[str, ...]  # in the vocabulary's spelling, in order of occurrence
    unknown: tuple[str, ...]


def count_words(corpus: Corpus, progress: Progress = ignore_progress) -> WordCounts:
    """Count all terms of each article, including stop words. The vocabulary is sorted."""
    precomputed = corpus.word_counts or WordCounts((), csr_array((len(corpus.articles), 0)))
    has_counts = np.diff(precomputed.counts.indptr) > 0
    texts = [
        "" if is_precomputed else article.abstract
        for article, is_precomputed in zip(corpus.articles, has_counts, strict=True)
    ]
    if not any(texts):
        return _merge_and_sort_columns(precomputed.vocabulary, precomputed.counts)
    tokens = tokenize_texts(texts, scale_progress(progress, 0, 0.6))
    # Join the precomputed vocabulary's phrases too, so that both sources use the same terms.
    tokens = join_phrases(
        tokens, load_known_phrases().union(precomputed.vocabulary), scale_progress(progress, 0.6, 0.8)
    )
    tokens = join_phrases(tokens, find_frequent_pairs(tokens), scale_progress(progress, 0.8, 1))
    text_counts = _count_tokens(tokens, np.arange(len(tokens.terms)), (len(texts), len(tokens.terms)))
    return _merge_and_sort_columns(
        [*precomputed.vocabulary, *tokens.terms], hstack([precomputed.counts, text_counts], "csr")
    )


def filter_vocabulary(counts: WordCounts, stop_words: StopWords) -> WordCounts:
    """Retain the terms that are not stop words and occur in at least MIN_ARTICLES articles."""
    frequent_columns = np.flatnonzero(count_articles_per_word(counts) >= MIN_ARTICLES)
    stopped = np.array(
        stop_words.flag_stopped_terms([counts.vocabulary[column] for column in frequent_columns]), dtype=bool
    )
    retained = frequent_columns[~stopped]
    return WordCounts(tuple(counts.vocabulary[column] for column in retained), counts.counts[:, retained])


def count_articles_per_word(counts: WordCounts) -> IntArray:
    return np.bincount(counts.counts.indices[counts.counts.data > 0], minlength=len(counts.vocabulary))


def count_in_vocabulary(texts: Sequence[str], vocabulary: Sequence[str]) -> csr_array:
    """Return counts of shape (texts, vocabulary). A missing form maps to its singular or its term group."""
    tokens, columns = _map_tokens_to_columns(texts, vocabulary)
    return _count_tokens(tokens, columns, (len(texts), len(vocabulary)))


def match_terms(text: str, vocabulary: Sequence[str]) -> TermMatch:
    tokens, columns = _map_tokens_to_columns([text], vocabulary)
    token_columns = columns[tokens.term]
    unknown = (tokens.terms[term_index] for term_index in tokens.term[token_columns < 0])
    return TermMatch(
        counts=np.bincount(token_columns[token_columns >= 0], minlength=len(vocabulary)).astype(np.float32),
        used=tuple(dict.fromkeys(vocabulary[column] for column in token_columns[token_columns >= 0])),
        unknown=tuple(dict.fromkeys(term for term in unknown if term != BREAK)),
    )


def reindex_to_vocabulary(matrix: csr_array, words: Sequence[str], vocabulary: Sequence[str]) -> csr_array:
    """Map the columns of `matrix` from `words` to `vocabulary`; missing words get zero columns."""
    column = {word: index for index, word in enumerate(vocabulary)}
    targets = np.array([column.get(word, -1) for word in words], np.int32)
    sources = np.flatnonzero(targets >= 0).astype(np.int32)
    ones = np.ones(len(sources), np.float32)
    return matrix @ csr_array((ones, (sources, targets[sources])), (len(words), len(vocabulary)))


def _map_tokens_to_columns(texts: Sequence[str], vocabulary: Sequence[str]) -> tuple[Tokens, IntArray]:
    """Tokenize `texts`, and return the `vocabulary` column of each distinct term, or -1."""
    columns_by_length = sorted(range(len(vocabulary)), key=lambda column: -len(vocabulary[column]))
    terms = [vocabulary[column] for column in columns_by_length]
    by_spelling, by_singular = (
        dict(zip(keys, columns_by_length, strict=True)) for keys in (terms, strip_plurals(terms))
    )
    representatives = group_terms(vocabulary).words
    by_group = {
        key: by_spelling[word]
        for key, word in zip(compute_group_keys(representatives), representatives, strict=True)
    }
    known = list(load_known_phrases())
    other_spellings = compress(known, (key in by_group for key in compute_group_keys(known)))
    tokens = join_phrases(tokenize_texts(texts), [*vocabulary, *other_spellings])
    columns = [
        by_spelling.get(term, by_singular.get(singular, by_group.get(group_key, -1)))
        for term, singular, group_key in zip(
            tokens.terms, tokens.keys, compute_group_keys(tokens.terms), strict=True
        )
    ]
    return tokens, np.array(columns, dtype=np.intp)


def _count_tokens(tokens: Tokens, columns: IntArray, shape: tuple[int, int]) -> csr_array:
    column = columns[tokens.term]
    has_column = column >= 0
    ones = np.ones(has_column.sum(), dtype=np.float32)
    return csr_array((ones, (tokens.text[has_column], column[has_column])), shape=shape)


def _merge_and_sort_columns(terms: Sequence[str], counts: csr_array) -> WordCounts:
    """Merge duplicate terms' columns, and drop empty columns and those that fail `is_word`."""
    used = np.bincount(counts.indices, minlength=len(terms)) > 0
    vocabulary = tuple(sorted(set(filter(is_word, compress(terms, used)))))
    merged = reindex_to_vocabulary(counts.astype(np.float32), terms, vocabulary)
    return WordCounts(vocabulary, merged.tocsc().tocsr())  # the round trip sorts each row in linear time
