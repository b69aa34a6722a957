"""Arguments shared by the commands that load a corpus."""

import argparse
from collections.abc import Iterable

from atlas_core.corpus.corpus import Corpus
from atlas_core.corpus.errors import ALL_SETS, PEAK_ROLES, ROLES
from atlas_core.progress import Progress
from atlas_core.spaces import SPACES
from voxicon.cli.output import print_note
lazy from atlas_core.corpus.archive import sample_corpus
lazy from atlas_core.corpus.edit import use_labels_as_text
lazy from atlas_core.corpus.load import load_corpus
lazy from atlas_core.corpus.peaks import Peaks, read_peaks


def add_corpus_arguments(
    parser: argparse.ArgumentParser, required: bool, help_suffix: str = "default: the bundled sample"
) -> None:
    """Add the corpus arguments. `help_suffix` describes the default when `required` is False."""
    parser.add_argument(
        "corpus",
        nargs="+" if required else "*",
        metavar="CORPUS",
        help="files or directories, joined into one corpus" + ("" if required else f" ({help_suffix})"),
    )
    input_group = parser.add_argument_group("reading the corpus")
    input_group.add_argument(
        "--space",
        type=normalize_space_name,
        choices=SPACES,
        help="the space of files that state none",
    )
    input_group.add_argument(
        "--labels-as-text",
        action="store_true",
        help="where an article has no abstract, use its title and its experiments' labels",
    )
    input_group.add_argument(
        "--per-experiment",
        action="store_true",
        help="as --labels-as-text, with each experiment as a separate document",
    )
    add_table_arguments(parser, ROLES)


def add_table_arguments(parser: argparse.ArgumentParser, roles: Iterable[str] = PEAK_ROLES) -> None:
    group = parser.add_argument_group("selecting a table's sheet and columns")
    group.add_argument("--sheet", metavar="NAME", help="read only this sheet (default: every visible sheet)")
    for role in roles:
        suffix = f", or '{ALL_SETS}' for every set of x, y and z columns" if role == "coordinates" else ""
        group.add_argument(f"--{role}-column", metavar="NAME", help=ROLES[role] + suffix)


def load_corpus_from_arguments(arguments: argparse.Namespace, progress: Progress) -> Corpus:
    if arguments.corpus:
        corpus = load_corpus(
            arguments.corpus,
            space=arguments.space,
            columns=_get_selected_columns(arguments),
            sheet=arguments.sheet,
            progress=progress,
        )
    else:
        corpus = sample_corpus()
    if arguments.labels_as_text or arguments.per_experiment:
        return use_labels_as_text(corpus, arguments.per_experiment)
    return corpus


def read_peaks_from_arguments(arguments: argparse.Namespace) -> Peaks:
    """Read `arguments.peaks`. Call `report_skipped_peaks` once the command has succeeded."""
    columns = _get_selected_columns(arguments)
    return read_peaks(arguments.peaks, arguments.space, columns=columns, sheet=arguments.sheet)


def report_skipped_peaks(peaks: Peaks) -> None:
    for message in (*peaks.notes, *map(": ".join, peaks.problems)):
        print_note(message)


def _get_selected_columns(arguments: argparse.Namespace) -> dict[str, str]:
    options = {role: getattr(arguments, f"{role}_column", None) for role in ROLES}
    return {role: name for role, name in options.items() if name is not None}


def report_skipped_records(arguments: argparse.Namespace, corpus: Corpus) -> None:
    """Print what was skipped or assumed. Call it after success, so that a failure prints one message."""
    if not arguments.corpus:
        return
    if note := corpus.report.describe_unknown_spaces():
        print_note(note)
    counts = {"row": corpus.report.excluded_row_count, "unmatched text record": len(corpus.unmatched_texts)}
    parts = [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count]
    if parts or corpus.report.problems:
        print_note(
            f"Left out {' and '.join(parts) or 'part of the input'}. `voxicon inspect` says where and why."
        )


def normalize_space_name(text: str) -> str:
    return {"tal": "talairach"}.get(text.lower(), text.lower())
