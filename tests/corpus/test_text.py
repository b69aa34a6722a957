from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from atlas_core.corpus.archive import sample_corpus
from atlas_core.corpus.corpus import WordCounts
from atlas_core.corpus.stop_words import default_stop_words
from atlas_core.corpus.terms import BREAK, split_words
from atlas_core.corpus.text import count_in_vocabulary, count_words, filter_vocabulary, match_terms
from atlas_core.corpus.tokens import tokenize_texts
from atlas_core.errors import Cancelled
from tests.synthetic import create_corpus


def create_text_corpus(*abstracts):
    return create_corpus([(abstract, []) for abstract in abstracts])


def convert_counts_to_dicts(words):
    return [
        {term: count for term, count in zip(words.vocabulary, row, strict=True) if count}
        for row in words.counts.toarray()
    ]


def count_terms(abstract):
    return convert_counts_to_dicts(count_words(create_text_corpus(abstract)))[0]


@given(st.lists(st.lists(st.sampled_from(["pain", "Pain", "heat", "movement", "movements"])), max_size=4))
def test_counts_match_counter_without_stemming(articles):
    expected = [Counter(word.lower() for word in words) for words in articles]
    assert convert_counts_to_dicts(count_words(create_text_corpus(*map(" ".join, articles)))) == expected


@given(st.lists(st.text(), max_size=4))
def test_vocabulary_is_sorted_and_has_no_empty_columns(abstracts):
    words = count_words(create_text_corpus(*abstracts))
    assert list(words.vocabulary) == sorted(set(words.vocabulary))
    assert words.counts.shape == (len(abstracts), len(words.vocabulary))
    assert (words.counts.sum(axis=0) > 0).all()


@pytest.mark.parametrize(
    ("abstract", "expected"),
    [
        ("Working\n memory, working-memory", {"working memory": 2}),
        ("working. Memory", {"working": 1, "memory": 1}),
        ("spatial working memory", {"spatial working memory": 1}),
        ("Parkinson’s disease; Parkinson's disease", {"parkinson disease": 2}),
        ("prediction errors", {"prediction errors": 1}),
        ("frontal eye fields", {"frontal eye fields": 1}),
        ("conﬂict at 3T (n = 20, p<.05)", {"conflict": 1, "at": 1}),
        ("METHODSWe", {"methods": 1, "we": 1}),
        ("Gedächtnis память", {"gedächtnis": 1, "память": 1}),
    ],
)
def test_text_is_split_into_expected_terms(abstract, expected):
    assert count_terms(abstract) == expected


def test_a_phrase_never_spans_two_articles():
    assert count_words(create_text_corpus("working", "memory")).vocabulary == ("memory", "working")


def test_frequent_pair_becomes_one_term():
    words = count_words(create_text_corpus(*["we used dichotic listening"] * 5, "listening"))
    assert convert_counts_to_dicts(words)[0] == {"we": 1, "used": 1, "dichotic listening": 1}
    assert convert_counts_to_dicts(words)[5] == {"listening": 1}


@pytest.mark.parametrize(
    "abstracts",
    [["dichotic listening"] * 4, ["dichotic listening, " * 9], ["pain noxious heat thermal"] * 9],
    ids=["too few articles", "one article", "a list of keywords"],
)
def test_infrequent_or_overlapping_pairs_are_not_joined(abstracts):
    assert not any(" " in term for term in count_words(create_text_corpus(*abstracts)).vocabulary)


def test_numeric_terms_are_dropped_from_precomputed_vocabulary():
    precomputed = WordCounts(("001", "12 healthy", "3t", "pain"), csr_array([[1, 2, 3, 4]]))
    assert convert_counts_to_dicts(count_words(replace(create_text_corpus(""), word_counts=precomputed))) == [
        {"pain": 4}
    ]


def test_precomputed_counts_take_precedence_over_abstracts():
    precomputed = WordCounts(("unused", "odor memory"), csr_array([[0, 2.5], [0, 0]]))
    corpus = replace(create_text_corpus("ignored", "Odor memory and pain"), word_counts=precomputed)
    words = count_words(corpus)
    assert convert_counts_to_dicts(words) == [{"odor memory": 2.5}, {"odor memory": 1, "and": 1, "pain": 1}]
    assert "unused" not in words.vocabulary


def test_counting_can_be_cancelled():
    def raise_cancelled(stage, fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        count_words(create_text_corpus("pain"), raise_cancelled)


def test_filter_vocabulary_drops_stop_words_and_rare_terms():
    counts = count_words(
        create_text_corpus("The pain in the insula. Heat, heat", "Pain and pain in the insula", "")
    )
    assert convert_counts_to_dicts(filter_vocabulary(counts, default_stop_words())) == [
        {"pain": 1},
        {"pain": 2},
        {},
    ]
    assert filter_vocabulary(counts, default_stop_words().adding(["pain"])).vocabulary == ()


VOCABULARY = ("face", "faces", "memory", "movements", "theory mind", "working memory")


def test_a_text_is_matched_by_phrase_then_spelling_then_nearest_form():
    match = match_terms("Working-memory, theory of mind: faces, facial movement and zebras", VOCABULARY)
    assert match.used == ("working memory", "theory mind", "faces", "face", "movements")
    assert match.unknown == ("and", "zebras")
    assert match.counts.tolist() == [1, 1, 0, 1, 1, 1]


def test_a_phrase_that_the_vocabulary_lacks_is_matched_by_its_words():
    assert match_terms("episodic memory", VOCABULARY).used == ("memory",)


def test_nothing_matches_an_empty_text_or_vocabulary():
    assert match_terms("", VOCABULARY).used == ()
    assert match_terms("pain", ()).unknown == ("pain",)
    assert count_in_vocabulary([], VOCABULARY).shape == (0, len(VOCABULARY))


def test_count_in_vocabulary_matches_count_words():
    abstracts = ["Working memory for faces and a face.", "Memory of chronic pain; pain", ""]
    words = count_words(create_text_corpus(*abstracts))
    np.testing.assert_array_equal(
        count_in_vocabulary(abstracts, words.vocabulary).toarray(), words.counts.toarray()
    )


def test_sample_has_word_counts_and_no_abstracts():
    sample = sample_corpus()
    assert (len(sample.articles), sample.report.foci_read) == (320, 9492)
    assert all(article.title and not article.abstract for article in sample.articles)
    retained = filter_vocabulary(count_words(sample), default_stop_words())
    assert retained.vocabulary[retained.counts.sum(axis=0).argmax()] == "working memory"


def test_missing_form_maps_to_group_representative():
    assert match_terms("theory of mind", ["tom", "mentalizing", "pain"]).used == ("mentalizing",)


@given(st.lists(st.text("asMETHODWe'´’ \n\xa0\xad\u0301\x1c.,-_(ﬁΣ3"), max_size=4))
def test_tokens_equal_the_words_of_each_whole_text(texts):
    tokens = tokenize_texts(texts)
    actual = [(text, tokens.terms[term]) for text, term in zip(tokens.text, tokens.term, strict=True)]
    assert actual == [(index, word) for index, text in enumerate(texts) for word in split_words(text + BREAK)]
