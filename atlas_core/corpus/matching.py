"""Record linkage: finds the records, in one file or several, that describe the same article."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from operator import attrgetter

from atlas_core.corpus.corpus import Article
from atlas_core.corpus.parsing.identifiers import (
    compute_study_key,
    derive_citation,
    parse_citation,
    split_normalized_words,
)
from atlas_core.progress import Progress, ignore_progress

get_article_fields = attrgetter(*(field.name for field in fields(Article)))
MIN_TITLE_LENGTH = 12  # letters; a shorter one, such as "Erratum", does not identify an article


@dataclass(slots=True, eq=False)
class Match:
    """The records of one article. The first record that has a field supplies it."""

    article: Article
    records: list[int]
    sources: list[int]  # the file of each record
    id: str = ""
    foci_digest: int | None = None  # None if it has no foci
    optional: bool = False  # a catalogue entry, which matches only by PMID
    ambiguous: bool = False  # it shares a key with records that could not be merged


def merge_articles(article: Article, other: Article) -> Article:
    """Return `article` with its empty fields filled from `other`."""
    fallbacks = get_article_fields(other)
    values = tuple(
        [value or fallback for value, fallback in zip(get_article_fields(article), fallbacks, strict=True)]
    )
    return other if values == fallbacks else Article(*values)


def match_records(
    records: Sequence[Match], progress: Progress = ignore_progress
) -> tuple[list[Match], Counter[str]]:
    """Merge `records` by each of RULES in turn. Also return the number of merges made by each rule."""
    matches = list(records)
    joins: Counter[str] = Counter()
    for step, (evidence, key, is_same_article) in enumerate(RULES):
        groups: defaultdict[Hashable, list[Match]] = defaultdict(list)
        for index, match in enumerate(matches):
            if not index % 4096:
                progress("Matching articles", step / len(RULES))
            if value := key(match):
                groups[value].append(match)
        for group in groups.values():
            if len(group) > 1 and is_same_article(group):
                joins[evidence] += sum(not match.optional for match in group[1:])
                _merge_matches(group)
            elif len(group) > 1:
                for match in group:
                    match.ambiguous = True
        matches = [match for match in matches if match.records and not match.optional]
        if all(match.article.pmid for match in matches):  # later rules cannot merge distinct PMIDs
            break
    return matches, joins


def _merge_matches(group: list[Match]) -> None:
    first = group[0]
    for other in group[1:]:
        first.article = merge_articles(first.article, other.article)
        first.records += other.records
        first.sources += other.sources
        first.id = first.id or other.id
        first.foci_digest = other.foci_digest if first.foci_digest is None else first.foci_digest
        first.optional &= other.optional
        other.records = []


def _are_consistent(values: Iterable[Hashable]) -> bool:
    return len({value for value in values if value}) <= 1


def _has_same_pmid(group: list[Match]) -> bool:
    return _are_consistent(match.article.pmid for match in group)


def _has_same_identifiers(group: list[Match]) -> bool:
    return _has_same_pmid(group) and _are_consistent(match.article.doi for match in group)


def _has_distinct_sources(group: list[Match]) -> bool:
    sources = [source for match in group for source in set(match.sources)]
    return len(sources) == len(set(sources))


def _has_similar_titles(group: list[Match]) -> bool:
    """Return whether the titles share 70% of the shorter one's words, which allows for truncation."""
    titles = [set(split_normalized_words(match.article.title)) for match in group if match.article.title]
    return all(len(titles[0] & title) >= 0.7 * min(len(titles[0]), len(title)) for title in titles[1:])


def _has_consistent_fields(group: list[Match]) -> bool:
    """Return whether records with a generic key, such as "Study 1", agree in every other field."""
    return (
        _has_same_identifiers(group)
        and _are_consistent(match.article.year for match in group)
        and _are_consistent(map(_get_author_and_year, group))
        and _are_consistent(match.foci_digest for match in group)
        and _has_distinct_sources(group)
        and _has_similar_titles(group)
    )


def _has_same_citation(group: list[Match]) -> bool:
    # "2013a" implies a "2013b", so it matches only a citation with the same suffix.
    letters = {citation.suffix for match in group if (citation := derive_citation(match.article))}
    return len(letters) == 1 and _has_same_identifiers(group) and _has_similar_titles(group)


def _has_same_first_author(group: list[Match]) -> bool:
    """Return whether each author list is a subset of the next, unlike "Roe & Poe" and "Roe & Doe"."""
    author = _get_author_and_year(group[0])
    studies = [
        match.article.study for match in group if (parse_citation(match.article.study) or ())[:2] == author
    ]
    names = sorted(
        ({word for word in compute_study_key(study).split() if word.isalpha()} for study in studies), key=len
    )
    return (
        _has_distinct_sources(group)
        and all(shorter <= longer | {"and"} for shorter, longer in pairwise(names))
        and _has_same_citation(group)
    )


def _get_title_key(match: Match) -> str:
    title = "".join(split_normalized_words(match.article.title or match.article.study))
    is_title = match.article.title or len(split_normalized_words(match.article.study)) > 5
    return title if is_title and len(title) >= MIN_TITLE_LENGTH else ""


def _is_same_paper(group: list[Match]) -> bool:
    """Return whether records with one title are one paper. Within a table, it may be a task name."""
    articles = [match.article for match in group]
    return _has_same_identifiers(group) and (
        _has_distinct_sources(group)
        or _are_consistent((article.year, compute_study_key(article.study)) for article in articles)
    )


def _get_study_key(match: Match) -> Hashable:
    """Return the key of the full study name, which distinguishes "Smith 2013a" from "Smith 2013b"."""
    return compute_study_key(match.article.study)


def _is_same_study(group: list[Match]) -> bool:
    if not parse_citation(group[0].article.study):
        return _has_consistent_fields(group)
    # Within one table, spelling variants are merged unless their ids or authors differ.
    is_consistent = _are_consistent(match.id for match in group) and _are_consistent(
        match.article.authors for match in group
    )
    return _has_same_citation(group) and (_has_distinct_sources(group) or is_consistent)


def _get_author_and_year(match: Match) -> Hashable:
    citation = derive_citation(match.article)
    return citation and (citation.author, citation.year)


RULES: tuple[tuple[str, Callable[[Match], Hashable], Callable[[list[Match]], bool]], ...] = (
    ("PMID", lambda match: match.article.pmid, lambda group: True),
    ("DOI", lambda match: match.article.doi, _has_same_pmid),
    ("title", _get_title_key, _is_same_paper),
    ("a shared identifier", lambda match: match.id.casefold(), _has_consistent_fields),
    ("study name", _get_study_key, _is_same_study),
    ("first author and year", _get_author_and_year, _has_same_first_author),
)
