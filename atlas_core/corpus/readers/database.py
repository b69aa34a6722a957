"""NeuroQuery and Neurosynth: files named data-NAME_version-N_*, whose feature rows follow the metadata's."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv
lazy from scipy import sparse

from atlas_core.corpus.corpus import Article, WordCounts, check_sparse_indices
from atlas_core.corpus.limits import MAX_ARTICLES, MAX_FILE_BYTES, MAX_FOCI, check_limit
from atlas_core.corpus.parsed_file import ParsedFile
from atlas_core.corpus.parsing.declared_space import DeclaredSpace, parse_database_space
from atlas_core.corpus.parsing.files import CHUNK_BYTES, GZIP_SIGNATURE, InputFile
from atlas_core.corpus.parsing.identifiers import parse_doi, parse_pmid, parse_text, parse_year
from atlas_core.corpus.parsing.sheets import parse_text_sheet
from atlas_core.corpus.parsing.table import Table
from atlas_core.corpus.parsing.table_records import read_table
from atlas_core.corpus.report import ImportReport
from atlas_core.errors import VoxiconError

RANK = 10
FORMAT_NAME = "NeuroQuery and Neurosynth directories"
SUFFIXES: tuple[str, ...] = ()
DATASET_FILE_NAME = re.compile(
    r"(data-[^_]+_version-[^_]+)_(metadata\.tsv|coordinates\.tsv|vocab-.*(?:\.npz|\.txt))(?:\.gz)?"
)
FEATURES_FILE_NAME = re.compile(r"(.*_vocab-[^_]+)_source-([^_]+)_type-(count|tfidf)_features\.npz")
METADATA_COLUMNS = ("id", "doi", "title", "authors", "year", "journal", "space")


class _IrregularTableError(VoxiconError):
    """A table that deviates from the database's published layout."""


def matches_format(file: InputFile) -> bool:
    if file.path.is_dir():  # a metadata file alone may be stored with the user's own files
        return any(part[2] != "metadata.tsv" for part in _list_dataset_files(file.path))
    return bool(DATASET_FILE_NAME.fullmatch(file.path.name))


def read_file(file: InputFile) -> list[ParsedFile]:
    if match := None if file.path.is_dir() else DATASET_FILE_NAME.fullmatch(file.path.name):
        if match[2] == "metadata.tsv":
            return [_read_catalogue(file)]
        directory, datasets = file.path.parent, [match[1]]
    else:
        directory, datasets = file.path, sorted({part[1] for part in _list_dataset_files(file.path)})
    parsed_files = [
        parsed_file for dataset in datasets for parsed_file in _read_dataset(file, directory, dataset)
    ]
    has_spaces = any(parsed_file.article_spaces for parsed_file in parsed_files)
    if not has_spaces and (neurosynth := _find_neurosynth_metadata(directory)):
        parsed_files.append(_read_catalogue(file.create_child(neurosynth)))
    return parsed_files


def _list_dataset_files(directory: Path) -> list[re.Match[str]]:
    return [part for path in directory.glob("data-*") if (part := DATASET_FILE_NAME.fullmatch(path.name))]


def _find_table(directory: Path, pattern: str) -> Path | None:
    return max([*directory.glob(f"{pattern}.tsv"), *directory.glob(f"{pattern}.tsv.gz")], default=None)


def _find_neurosynth_metadata(directory: Path) -> Path | None:
    search_directories = (
        directory,
        directory.absolute().parent / "neurosynth",
        directory.resolve().parent / "neurosynth",
    )
    return next(
        filter(
            None, (_find_table(candidate, "data-neurosynth_*_metadata") for candidate in search_directories)
        ),
        None,
    )


def _read_dataset(file: InputFile, directory: Path, dataset: str) -> list[ParsedFile]:
    metadata, coordinates = (
        _find_table(directory, f"{dataset}_metadata"),
        _find_table(directory, f"{dataset}_coordinates"),
    )
    features = _select_features_file(file, directory, dataset)
    if metadata is None or (coordinates is None and features):
        missing = "coordinates" if metadata else "metadata"
        raise VoxiconError(f"{directory} lacks {dataset}_{missing}.tsv.gz.")
    if coordinates is None:
        return [_read_catalogue(file.create_child(metadata))]
    foci_file = file.create_child(coordinates)
    with ThreadPoolExecutor(1) as pool:  # Arrow releases the GIL while it decompresses and parses the foci
        foci_table = pool.submit(_read_focus_columns, foci_file, foci_file.read_stored_bytes())
        catalogue = _read_catalogue(file.create_child(metadata))
        counts = _read_word_counts(file.create_child(features), len(catalogue.articles)) if features else None
    try:
        parsed_files = [_read_foci(catalogue, foci_file, foci_table.result())]
    except _IrregularTableError:
        parsed_files = _read_foci_by_row(catalogue, foci_file)
    file.report_progress(0.7)
    first = parsed_files[0]
    notes = [f"{file.name} has no features file for {dataset}, so its articles have no text."]
    if features:
        notes = [f"The words come from {features.name}."]
        if "type-tfidf" in features.name:
            notes.append("Those are tf-idf weights. They are used as counts, and favour rare words.")
    return [
        replace(first, word_counts=counts, report=replace(first.report, notes=tuple(notes))),
        *parsed_files[1:],
    ]


def _read_catalogue(file: InputFile) -> ParsedFile:
    table = _read_columns(file, file.data, dict.fromkeys(METADATA_COLUMNS, pa.string()), ("id",))
    check_limit(MAX_ARTICLES, len(table), "articles", file.name)

    def parse_column(name: str, parse: Any) -> list[Any]:
        values = table[name].to_pylist()
        parsed = {value: parse(value) for value in set(values)}
        return [parsed[value] for value in values]

    ids = table["id"].to_pylist()
    pmids = [id if id.isdigit() else parse_pmid(id) for id in ids]
    articles = map(
        Article,
        pmids,
        parse_column("doi", parse_doi),
        parse_column("title", parse_text),
        parse_column("authors", parse_text),
        parse_column("year", parse_year),
        parse_column("journal", parse_text),
        ["" if pmid else id for pmid, id in zip(pmids, ids, strict=True)],
        strict=False,
    )
    return ParsedFile(
        path=file.path,
        name=file.name,
        kind="catalogue",
        articles=list(articles),
        locate_article=lambda row: f"{file.name}, line {row + 2}",
        article_spaces=() if table["space"].null_count else parse_column("space", parse_database_space),
    )


def _read_focus_columns(file: InputFile, data: bytes) -> Any:
    names = pa.dictionary(pa.int32(), pa.string())
    types = {"id": names, "table_id": names, "table_name": names} | dict.fromkeys("xyz", pa.float64())
    table = _read_columns(file, data, types, ("id", "table_id", "x", "y", "z"), keep_empty_lines=True)
    return table.combine_chunks()


def _read_foci(catalogue: ParsedFile, file: InputFile, table: Any) -> ParsedFile:
    check_limit(MAX_FOCI, len(table), "foci", file.name)
    if not len(table):
        raise _IrregularTableError
    ids, tables, captions = (table[name].chunk(0) for name in ("id", "table_id", "table_name"))
    # Arrow's own conversion to NumPy imports pandas, which takes longer than all of this.
    points = np.column_stack([np.from_dlpack(table[axis].chunk(0)) for axis in "xyz"])
    articles = catalogue.articles
    rows = {article.pmid or article.study: row for row, article in enumerate(articles)}
    article_indices = [rows.get(id) if id else None for id in ids.dictionary.to_pylist()]
    if not np.isfinite(points).all() or None in article_indices:
        raise _IrregularTableError
    name = file.name  # the closure below must not retain the file's bytes

    focus_article = np.array(article_indices)[np.from_dlpack(ids.indices).astype(np.intp)]
    keys = focus_article * len(tables.dictionary) + np.from_dlpack(tables.indices)
    # Rows of one experiment are consecutive, so only the first row of each run is looked up.
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    _, first_runs, run_experiment = np.unique(keys[starts], return_index=True, return_inverse=True)
    first_rows = starts[first_runs]
    labels = tables if captions.null_count else captions
    label_names = labels.dictionary.to_pylist()
    spaces = np.full(len(articles), DeclaredSpace.FROM_CATALOGUE, np.int8)
    spaces[: len(catalogue.article_spaces)] = catalogue.article_spaces
    return replace(
        catalogue,
        kind="studies",
        path=file.path,
        name=file.name,
        experiment_article=focus_article[first_rows],
        experiment_labels=[
            label_names[index] for index in np.from_dlpack(labels.indices)[first_rows].tolist()
        ],
        experiment_subjects=np.zeros(len(first_rows), np.int64),
        focus_experiment=np.repeat(run_experiment, np.diff(starts, append=len(keys))),
        points=points,
        focus_spaces=spaces[focus_article],
        locate_focus=lambda row: f"{name}, line {row + 2}",
        report=ImportReport(foci_read=len(points)),
    )


def _read_foci_by_row(catalogue: ParsedFile, file: InputFile) -> list[ParsedFile]:
    """Parse with the general table reader, which is slower but reports invalid rows individually."""
    sheet = parse_text_sheet(file.text, file)
    if not sheet.first_rows:
        raise VoxiconError(f"{file.name} holds no coordinates.")
    foci = read_table(Table(sheet, replace(file, columns={"pmid": "id", "experiment": "table_id"})))
    spaces = np.full(len(foci.points), DeclaredSpace.FROM_CATALOGUE, np.int8)
    studies = replace(catalogue, kind="studies", path=file.path)
    return [studies, replace(foci, focus_spaces=spaces, selected_roles=frozenset()), catalogue]


def _read_columns(
    file: InputFile,
    data: bytes,
    types: dict[str, Any],
    required: tuple[str, ...],
    keep_empty_lines: bool = False,
) -> Any:
    """Return an Arrow table with the columns in `types`. An absent column is filled with nulls."""
    try:
        with pa.input_stream(memoryview(data), "gzip" if data.startswith(GZIP_SIGNATURE) else None) as stream:
            reader = csv.open_csv(
                stream,
                csv.ReadOptions(use_threads=False, block_size=CHUNK_BYTES),
                csv.ParseOptions(delimiter="\t", ignore_empty_lines=not keep_empty_lines),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    include_missing_columns=True,
                    null_values=[],
                ),
            )
            batches: list[Any] = []
            for batch in reader:
                check_limit(MAX_FILE_BYTES, len(batches) * CHUNK_BYTES, "bytes once unpacked", file.name)
                batches.append(batch)
    except (pa.ArrowException, OSError) as error:
        raise _IrregularTableError(f"{file.name} is a malformed table ({str(error)[:120]!r}).") from error
    table = pa.Table.from_batches(batches, reader.schema)
    for name in required:
        if table[name].null_count:
            raise _IrregularTableError(f"{file.name} has no column named {name}.")
    return table


def _select_features_file(file: InputFile, directory: Path, dataset: str) -> Path | None:
    """Return the requested features file, or else prefer abstracts, counts and the smallest file."""
    if FEATURES_FILE_NAME.fullmatch(file.path.name):
        return file.path
    ranked = [
        (name[2] != "abstract", name[3] != "count", path.stat().st_size, path)
        for path in directory.glob(f"{dataset}_vocab-*.npz")
        if (name := FEATURES_FILE_NAME.fullmatch(path.name))
    ]
    return min(ranked)[-1] if ranked else None


def _read_word_counts(file: InputFile, article_count: int) -> WordCounts:
    words_file = file.create_child(
        file.path.with_name(FEATURES_FILE_NAME.sub(r"\1_vocabulary.txt", file.path.name))
    )
    with words_file.wrap_parser_errors("vocabulary"):
        vocabulary = tuple(map(str.strip, words_file.data.decode("utf-8-sig").rstrip().splitlines()))
    with file.wrap_parser_errors("matrix of features"):
        if "shape.npy" not in file.zip_members:
            raise VoxiconError(f"{file.name} is not a sparse matrix of features.")
        matrix = sparse.load_npz(io.BytesIO(file.data))
        if matrix.shape != (article_count, len(vocabulary)):
            raise VoxiconError(
                f"{file.name} has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns, but the metadata "
                f"lists {article_count:,} articles and the vocabulary {len(vocabulary):,} terms."
            )
        if matrix.format in ("csr", "csc", "bsr"):
            check_sparse_indices(matrix)
        counts = sparse.csr_array(matrix, dtype=np.float64)
    if not (np.isfinite(counts.data) & (counts.data >= 0)).all():
        raise VoxiconError(f"{file.name} contains negative or non-finite values.")
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return WordCounts(vocabulary, counts)
