"""Joins parsed files into one corpus in MNI space, and builds its import report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
lazy from scipy.sparse import csr_array

from atlas_core.arrays import BoolArray, FloatArray, IntArray
from atlas_core.corpus import focus_validation
from atlas_core.corpus.corpus import Corpus, WordCounts
from atlas_core.corpus.errors import MissingSpaceError
from atlas_core.corpus.limits import MAX_ARTICLES, MAX_FOCI, check_limit
from atlas_core.corpus.matching import Match, match_records
from atlas_core.corpus.parsed_file import ParsedFile
from atlas_core.corpus.parsing.declared_space import DeclaredSpace, to_declared_space
from atlas_core.corpus.report import (
    DUPLICATE_ARTICLE_FOCI,
    EMPTY_EXPERIMENTS,
    OUT_OF_BOUNDS_FOCI,
    REPEATED_FOCI,
    UNKNOWN_SPACE_FOCI,
    UNMATCHED_REASONS,
    UNMATCHED_TEXTS,
    ImportReport,
    Problem,
)
from atlas_core.progress import Progress, ignore_progress, scale_progress
from atlas_core.spaces import convert_to_mni

KINDS = ("studies", "texts", "catalogue")
METADATA_HINT = (
    "NeuroQuery mixes MNI and Talairach articles. For each article's own space, put Neurosynth's metadata "
    "file in its directory, or in an adjacent one named neurosynth. `voxicon fetch neuroquery` "
    "downloads both."
)


def assemble_corpus(
    name: str, parsed_files: Sequence[ParsedFile], progress: Progress = ignore_progress
) -> Corpus:
    if parsed_files[0].source_corpus and all(
        parsed_file.source_corpus is parsed_files[0].source_corpus for parsed_file in parsed_files
    ):
        return parsed_files[0].source_corpus
    check_limit(MAX_FOCI, sum(len(parsed_file.points) for parsed_file in parsed_files), "foci", name)
    check_limit(
        2 * MAX_ARTICLES, sum(len(parsed_file.articles) for parsed_file in parsed_files), "records", name
    )
    if not any(parsed_file.kind == "studies" for parsed_file in parsed_files):
        parsed_files = [replace(parsed_file, kind="studies") for parsed_file in parsed_files]
    return _CorpusAssembler(
        sorted(parsed_files, key=lambda parsed_file: KINDS.index(parsed_file.kind)), progress
    ).build_corpus(name)


class _CorpusAssembler:
    """Records, experiments and foci are indexed consecutively across the parsed files."""

    def __init__(self, parsed_files: list[ParsedFile], progress: Progress) -> None:
        self.parsed_files, self.progress = parsed_files, progress
        self.record_starts = np.cumsum([0, *(len(parsed_file.articles) for parsed_file in parsed_files)])
        self.focus_starts = np.cumsum([0, *(len(parsed_file.points) for parsed_file in parsed_files)])
        self.record_article = np.full(self.record_starts[-1], -1)
        self.problems = [problem for parsed_file in parsed_files for problem in parsed_file.report.problems]
        self.notes = [note for parsed_file in parsed_files for note in parsed_file.report.notes]
        self.converted_articles: set[int] = set()
        self.counts: Counter[str] = Counter()
        for parsed_file in parsed_files:
            self.counts.update(parsed_file.report.counts)

    def build_corpus(self, name: str) -> Corpus:
        parsed_files = self.parsed_files
        articles, unmatched = self._match_records()
        check_limit(MAX_ARTICLES, len(articles), "articles", name)
        experiment_starts = np.cumsum(
            [0, *(len(parsed_file.experiment_labels) for parsed_file in parsed_files)]
        )
        experiment_record = _concatenate_with_offsets(
            [file.experiment_article for file in parsed_files], self.record_starts
        )
        experiment_article = self.record_article[experiment_record]
        focus_experiment = _concatenate_with_offsets(
            [item.focus_experiment for item in parsed_files], experiment_starts
        )
        foci = np.concatenate([self._convert_to_mni(index) for index in range(len(parsed_files))])
        self.progress("Checking foci", 0.7)
        used = self._validate_foci(foci, focus_experiment, experiment_record)
        self.progress("Checking foci", 0.9)

        experiments = np.flatnonzero(np.bincount(focus_experiment[used], minlength=len(experiment_record)))
        experiments = experiments[np.argsort(experiment_article[experiments], kind="stable")]
        new_indices = np.empty(len(experiment_record), np.int64)
        new_indices[experiments] = np.arange(len(experiments))
        rows = np.flatnonzero(used)
        rows = rows[np.argsort(new_indices[focus_experiment[rows]], kind="stable")]
        labels = list(chain.from_iterable(parsed_file.experiment_labels for parsed_file in parsed_files))
        article_with_foci_count = len(np.unique(experiment_article[experiments]))
        self.counts["articles with no usable focus"] = len(articles) - article_with_foci_count
        return Corpus(
            name=name,
            articles=tuple(match.article for match in articles),
            experiment_article=experiment_article[experiments],
            experiment_labels=tuple([labels[index] for index in experiments.tolist()]),
            experiment_subjects=np.concatenate([item.experiment_subjects for item in parsed_files])[
                experiments
            ],
            focus_experiment=new_indices[focus_experiment[rows]],
            foci=foci.take(rows, axis=0),
            word_counts=self._merge_word_counts(articles),
            unmatched_texts=tuple(match.article for match in unmatched),
            report=ImportReport(
                foci_read=sum(parsed_file.report.foci_read for parsed_file in parsed_files),
                problems=tuple(self.problems),
                counts=+self.counts,
                notes=tuple(dict.fromkeys(self.notes)),
                converted_studies=self._list_converted_studies(articles),
            ),
        )

    def _list_converted_studies(self, matches: list[Match]) -> tuple[str, ...]:
        names = [name for parsed_file in self.parsed_files for name in parsed_file.report.converted_studies]
        for article in (matches[index].article for index in sorted(self.converted_articles)):
            names.append(article.study or (f"PMID {article.pmid}" if article.pmid else article.display_name))
        return tuple(dict.fromkeys(names))

    def _match_records(self) -> tuple[list[Match], list[Match]]:
        records: list[Match] = []
        for source, parsed_file in enumerate(self.parsed_files):
            ids = parsed_file.article_ids or [""] * len(parsed_file.articles)
            optional, start = parsed_file.kind == "catalogue", len(records)
            records += [
                Match(article, [start + index], [source], id, digest, optional)
                for index, (article, id, digest) in enumerate(
                    zip(parsed_file.articles, ids, _compute_focus_digests(parsed_file), strict=True)
                )
            ]
        matches, joins = match_records(records, scale_progress(self.progress, 0, 0.6))
        self.counts.update({f"records joined by {evidence}": count for evidence, count in joins.items()})
        articles = [match for match in matches if self.parsed_files[match.sources[0]].kind == "studies"]
        unmatched = [match for match in matches if self.parsed_files[match.sources[0]].kind != "studies"]
        members = list(chain.from_iterable(match.records for match in articles))
        self.record_article[members] = np.repeat(
            range(len(articles)), [len(item.records) for item in articles]
        )
        for match in unmatched:
            source = match.sources[0]
            location = self.parsed_files[source].locate_article(
                match.records[0] - int(self.record_starts[source])
            )
            cause = UNMATCHED_REASONS[match.ambiguous]
            self.problems.append(Problem(location, f"{cause}: {match.article.display_name[:80]}"))
        self.counts[UNMATCHED_TEXTS] += len(unmatched)
        return articles, unmatched

    def _get_article_indices(self, source: int) -> IntArray:
        return self.record_article[self.record_starts[source] : self.record_starts[source + 1]]

    def _convert_to_mni(self, source: int) -> FloatArray:
        parsed_file = self.parsed_files[source]
        spaces = parsed_file.focus_spaces.copy()
        if (spaces >= DeclaredSpace.UNSPECIFIED).any():
            self._fill_spaces(source, spaces)
        # The metadata does not cover every article. Without any metadata, the user must give the space.
        is_unresolved = spaces == DeclaredSpace.FROM_CATALOGUE
        is_metadata_missing = len(spaces) > 0 and is_unresolved.all()
        spaces[is_unresolved] = DeclaredSpace.UNSPECIFIED if is_metadata_missing else DeclaredSpace.UNKNOWN
        if (is_unspecified := spaces == DeclaredSpace.UNSPECIFIED).any():
            if parsed_file.space is None:
                location = parsed_file.locate_focus(int(is_unspecified.argmax()))
                raise MissingSpaceError(
                    parsed_file.path, location, METADATA_HINT if is_metadata_missing else ""
                )
            spaces[is_unspecified] = to_declared_space(parsed_file.space)
            if is_metadata_missing:
                space_name = "MNI" if parsed_file.space == "mni" else "Talairach"
                self.notes.append(f"{parsed_file.name}: all foci are taken as {space_name}. {METADATA_HINT}")
        talairach = np.flatnonzero(spaces == DeclaredSpace.TALAIRACH)
        self.counts["foci converted from Talairach"] += len(talairach)
        records = parsed_file.experiment_article[parsed_file.focus_experiment[talairach]]
        self.converted_articles.update(np.unique(self._get_article_indices(source)[records]).tolist())
        self.counts[UNKNOWN_SPACE_FOCI] += int((spaces == DeclaredSpace.UNKNOWN).sum())
        foci = parsed_file.points.copy()
        foci[talairach] = convert_to_mni(foci[talairach], "talairach")
        return foci

    def _fill_spaces(self, source: int, spaces: IntArray) -> None:
        """Fill unspecified `spaces` in place, from tables that declare a space for each article."""
        parsed_file = self.parsed_files[source]
        articles = self._get_article_indices(source)[parsed_file.experiment_article][
            parsed_file.focus_experiment
        ]
        for index, provider in enumerate(self.parsed_files):
            if not provider.article_spaces or provider.kind == "studies":
                continue
            # The extra entry is for unmatched records, whose article index is -1.
            provided_spaces = np.full(self.record_article.max() + 2, DeclaredSpace.UNSPECIFIED, np.int8)
            provided_spaces[self._get_article_indices(index)] = provider.article_spaces
            provided_spaces = provided_spaces[articles]
            # A database's space describes its own copy of the foci, which the user may have converted.
            placeholder = (
                DeclaredSpace.FROM_CATALOGUE if provider.kind == "catalogue" else DeclaredSpace.UNSPECIFIED
            )
            is_filled = (spaces == placeholder) & (provided_spaces != DeclaredSpace.UNSPECIFIED)
            spaces[is_filled] = provided_spaces[is_filled]
            if count := np.count_nonzero(np.bincount(articles[is_filled])):
                self.notes.append(
                    f"{parsed_file.name}: the spaces of {count:,} articles come from {provider.name}."
                )

    def _validate_foci(
        self, foci: FloatArray, focus_experiment: IntArray, experiment_record: IntArray
    ) -> BoolArray:
        """Report the unusable foci, and return a mask of the usable ones."""
        records = experiment_record[focus_experiment]
        copied = focus_validation.find_duplicate_experiment_foci(
            foci, focus_experiment, records, self.record_article[records]
        )
        outside = focus_validation.find_out_of_bounds_foci(foci) & ~copied
        repeated = focus_validation.find_repeated_foci(foci, focus_experiment) & ~outside & ~copied
        self.counts.update(
            {
                OUT_OF_BOUNDS_FOCI: int(outside.sum()),
                REPEATED_FOCI: int(repeated.sum()),
                DUPLICATE_ARTICLE_FOCI: int(copied.sum()),
            }
        )
        self._report_foci(np.flatnonzero(outside), "left out, far outside the head: {}")
        self._report_foci(np.flatnonzero(repeated), "used once, repeats a focus of its experiment: {}")
        copied_experiments, first_rows = np.unique(focus_experiment[copied], return_index=True)
        self._report_foci(
            np.flatnonzero(copied)[first_rows],
            "used once, its article appears twice with this experiment, which starts at {}",
        )
        empty = np.ones(len(experiment_record), bool)
        empty[focus_experiment[~outside]] = False
        empty[copied_experiments] = False
        # The empty experiments of a duplicate record were counted with the first record.
        first_records = np.unique(self.record_article, return_index=True)[1]
        self.counts[EMPTY_EXPERIMENTS] += int(np.isin(experiment_record[empty], first_records).sum())
        return ~(copied | outside | repeated)

    def _report_foci(self, foci: IntArray, reason: str) -> None:
        sources = np.searchsorted(self.focus_starts, foci, side="right") - 1
        for source in np.unique(sources).tolist():
            self.progress("Checking foci", 0.8)
            parsed_file, rows = self.parsed_files[source], foci[sources == source] - self.focus_starts[source]
            locations = map(parsed_file.locate_focus, rows.tolist())
            # Formatting a number is slow, and coordinates have few distinct values.
            values, indices = np.unique(parsed_file.points[rows], return_inverse=True)
            cells = np.array([f"{value + 0:g}" for value in values.tolist()], object)[indices]
            reasons = map(reason.format("{}, {}, {}").format, *cells.T.tolist(), strict=True)
            self.problems += map(Problem, locations, reasons, strict=True)

    def _merge_word_counts(self, articles: list[Match]) -> WordCounts | None:
        """Return each article's word counts, from the first of its records that has any."""
        counts_by_source = {
            index: item.word_counts for index, item in enumerate(self.parsed_files) if item.word_counts
        }
        if not counts_by_source:
            return None
        if len(counts_by_source) == 1:
            ((source, single_counts),) = counts_by_source.items()
            if np.array_equal(self._get_article_indices(source), np.arange(len(articles))):
                return single_counts

        words = chain.from_iterable(item.vocabulary for item in counts_by_source.values())
        columns = {word: column for column, word in enumerate(dict.fromkeys(words))}
        total = csr_array((len(articles), len(columns)))
        for source, part in counts_by_source.items():
            article_indices = self._get_article_indices(source)
            rows = np.flatnonzero(
                (np.diff(part.counts.indptr) > 0) & (np.diff(total.indptr)[article_indices] == 0)
            )
            rows = rows[np.unique(article_indices[rows], return_index=True)[1]]
            entries = part.counts[rows].tocoo()
            new_columns = np.array([columns[word] for word in part.vocabulary], int)
            indices = article_indices[rows][entries.row], new_columns[entries.col]
            total += csr_array((_scale_weights(entries.data), indices), shape=total.shape)
        return WordCounts(tuple(columns), total)


def _scale_weights(values: FloatArray) -> FloatArray:
    """Scale tf-idf weights to a median of 1, so that they are comparable with word counts."""
    return values / min(1.0, float(np.median(values))) if len(values) else values


def _concatenate_with_offsets(parts: list[IntArray], starts: IntArray) -> IntArray:
    return np.concatenate([part + start for part, start in zip(parts, starts, strict=False)])


def _compute_focus_digests(parsed_file: ParsedFile) -> list[int | None]:
    """Return an order-independent hash of each record's foci, or None for a record without foci."""
    article_indices = parsed_file.experiment_article[parsed_file.focus_experiment]
    x, y, z = parsed_file.points.T
    sums = np.bincount(article_indices, x + 211 * y + 44_521 * z, len(parsed_file.articles)).round(3).tolist()
    sizes = np.bincount(article_indices, minlength=len(parsed_file.articles)).tolist()
    return [hash((size, total)) if size else None for size, total in zip(sizes, sums, strict=True)]
