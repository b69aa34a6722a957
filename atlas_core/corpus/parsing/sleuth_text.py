"""Parses the Sleuth format: comment lines that describe an experiment, then one focus per line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from atlas_core.corpus.errors import MissingSpaceError
from atlas_core.corpus.parsed_file import PROGRESS_INTERVAL, ParsedFile, ParsedFileBuilder
from atlas_core.corpus.parsing.axis_order import parse_comment_order, parse_field_order, resolve_order
from atlas_core.corpus.parsing.declared_space import parse_field_space, to_declared_space
from atlas_core.corpus.parsing.identifiers import YEAR, compute_study_key, find_pmid, parse_article
from atlas_core.corpus.parsing.numbers import parse_count, parse_point_text
from atlas_core.corpus.parsing.sleuth_statistics import find_statistic_rows
from atlas_core.corpus.parsing.units import MM_UNIT
from atlas_core.spaces import Space

PADDING = ' \t\xa0\u200b",;'  # characters that spreadsheet exports add around a line
TRAILING_COMMENT = re.compile(r"(?<=[^:/'])(?=//)")
STARTS_WITH_COMMENT = re.compile(r"'?(?:/[/ ]*|#+|\\\\)")
SETTING = re.compile(
    r"(?:(?P<space>ref[a-z]{0,8}(?: space)?)|(?P<subjects>su[a-z]{0,3}j[a-z]{0,5}|n|sample size)"
    r"|(?P<pmid>pmid|pubmed ?id)"
    r"|(?P<doi>doi)|(?P<title>title)|(?P<study>study(?= ?=)))"
    r"\s*(?:[=:]|(?<=subjects)(?=\s*\d)|(?<=reference)(?:\s*[-–]|(?= \w+$)))[\s,;\"]*(?P<value>.*)",
    re.IGNORECASE,
)
XYZ_HEADER = re.compile(r"\bx\W{1,9}y\W{1,9}z\b", re.IGNORECASE)
COLUMN_NAMES = re.compile(
    rf"{XYZ_HEADER.pattern}(?:\W{{1,9}}(?:[tzfp]|stat\w*)(?:\W?(?:value|score))?)?", re.IGNORECASE
)
WORD = re.compile(r"[^\W\d_]{3}")
STARTS_WITH_NUMBER = re.compile(r"[\W_]{0,3}\d{1,3}(?!\d)")
MAX_STUDY_NAME_LENGTH = 120


@dataclass(slots=True)
class Line:
    number: int
    kind: str  # "row", "name", or a group of SETTING
    text: str
    after_blank: bool


@dataclass
class Header:
    names: list[Line] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)


def is_sleuth(head: Sequence[str]) -> bool:
    """Return whether the first lines of a file are in Sleuth format, and not a table below a comment."""
    lines = list(_classify_lines(_remove_statistics(head)[0]))
    has_points = any(line.kind == "row" and parse_point_text(line.text) for line in lines)
    has_comments = any(text.lstrip(PADDING).startswith("//") for text in head)
    has_settings = any(line.kind in ("space", "subjects") for line in lines)
    has_header = any(XYZ_HEADER.search(line.text) for line in lines)
    if has_header and not (has_points and (has_comments or not _remove_statistics(head)[1])):
        return False
    return has_comments + has_settings + has_points >= 2


def split_heading(name: str) -> tuple[str, str]:
    """Split a heading into the study name and the experiment label.

    >>> split_heading("Liu et al., 2018b; Self vs Other"), split_heading("2010_Shi: switch")
    (('Liu et al., 2018b', 'Self vs Other'), ('2010_Shi', 'switch'))
    """
    end = len(re.split("[:;]", name, maxsplit=1)[0])
    year = YEAR.search(name.partition(":")[0], 0, MAX_STUDY_NAME_LENGTH)
    if year and any(map(str.isalpha, name[: year.start()])) and len(YEAR.findall(name, 0, end)) <= 1:
        suffix = re.match(r"(?:[a-z]{1,2}(?![a-z]))?\)?", name[year.end() :])
        end = year.end() + (suffix.end() if suffix else 0)
    return name[:end].strip(), name[end:].lstrip(":;,_ \t").strip()


def parse_sleuth_lines(
    texts: Sequence[str], builder: ParsedFileBuilder, default_space: Space | None = None
) -> ParsedFile:
    texts, statistic_count = _remove_statistics(texts)
    if statistic_count:
        builder.counts["foci with a statistic in a fourth column"] = statistic_count
    reader = _SleuthParser(builder, builder.file.space or default_space)
    for line in _classify_lines(texts):
        if not line.number % PROGRESS_INTERVAL:
            builder.file.report_progress(line.number / len(texts))
        reader.parse_line(line)
    for header in _split_headers(reader.pending_lines):
        reader.report_empty_experiment(header)
    return builder.build_parsed_file()


def _remove_statistics(texts: Sequence[str]) -> tuple[list[str], int]:
    """Return `texts` without the statistics that follow coordinates, and the number removed."""
    points = find_statistic_rows([text.partition("//")[0].strip().strip(PADDING) for text in texts])
    lines = list(texts)
    for index, point in points.items():
        lines[index] = " ".join((*map(str, point), *lines[index].partition("//")[1:])).replace("// ", "//")
    return lines, len(points)


def _classify_lines(texts: Sequence[str]) -> Iterator[Line]:
    after_blank = False
    for number, raw in enumerate(texts, 1):
        # Concatenating a file that lacks a final newline puts a comment after a row.
        first, *others = TRAILING_COMMENT.split(raw.strip().strip(PADDING))
        if not first:
            after_blank = True
            continue
        following = texts[number : number + 3]
        for index, segment in enumerate((first, *others)):
            kind, text = _classify_segment(segment.strip(PADDING))
            if kind == "row" and _is_bare_name(text, following, after_blank):
                kind = "name"
            # Skip empty comments, commented-out foci and trailing annotations.
            is_annotation = (
                index and not STARTS_WITH_COMMENT.match(first) and not _is_bare_name(text, following, False)
            )
            if (
                kind == "name" and (not text or is_annotation or parse_point_text(text))
            ) or COLUMN_NAMES.fullmatch(text):
                continue
            yield Line(number, kind, text, after_blank)
            after_blank = False
            if kind == "subjects" and parse_point_text(joined_row := " ".join(text.split()[1:])):
                yield Line(number, "row", joined_row, False)


def _classify_segment(segment: str) -> tuple[str, str]:
    kind, text = "row", segment
    if comment := STARTS_WITH_COMMENT.match(segment):
        kind, text = "name", " ".join(segment[comment.end() :].replace('""', '"').split())
    setting = SETTING.fullmatch(text)
    # "Reference: Tal et al. 2010" cites a paper.
    if setting is None or (
        setting["space"] and _parse_reference_space(setting["value"]) is None and "=" not in text
    ):
        return kind, text
    return next(name for name, found in setting.groupdict().items() if found), setting["value"]


def _parse_reference_space(reference: str) -> Space | None:
    """Ignore an annotation unless it describes a conversion, as "Talairach (converted to MNI)" does."""
    return parse_field_space(re.split(r"[(;,](?!.*\bto\b)", reference, maxsplit=1)[0].strip())


def _is_bare_name(text: str, following: Sequence[str], after_blank: bool) -> bool:
    """Return whether `text` is a heading without a comment marker."""
    if not WORD.search(text) and not (YEAR.search(text) and any(map(str.isalpha, text))):
        return False
    next_line = next((line for line in following if line.strip(PADDING)), "").strip(PADDING + "/")
    setting = SETTING.fullmatch(next_line)
    if setting and setting["subjects"]:
        return True
    return after_blank and bool(YEAR.search(text)) and not STARTS_WITH_NUMBER.match(text)


def _split_headers(lines: list[Line]) -> list[Header]:
    """Split a run of comments into headers. All but the last belong to experiments with no foci."""
    headers = [Header()]
    remaining_subjects_line_count = sum(line.kind == "subjects" for line in lines)
    for line in lines:
        current = headers[-1]
        if line.kind != "name":
            remaining_subjects_line_count -= line.kind == "subjects"
            current.settings[line.kind] = line.text
        elif (
            current.names
            and "subjects" in current.settings
            and (line.after_blank or remaining_subjects_line_count)
        ):
            headers.append(Header([line]))
        else:
            current.names.append(line)
    return headers


def _get_experiment_names(names: list[Line]) -> list[str]:
    """Return the comments from the study name onward, which excludes a file title."""
    paragraph = max((index for index, line in enumerate(names) if line.after_blank), default=0)
    order = [*range(paragraph, len(names)), *reversed(range(paragraph))]
    start = next((index for index in order if YEAR.search(split_heading(names[index].text)[0])), paragraph)
    return [line.text for line in names[start:]]


class _SleuthParser:
    def __init__(self, builder: ParsedFileBuilder, default_space: Space | None) -> None:
        self.builder, self.file = builder, builder.file
        self.space = self.default_space = default_space
        self.order = ""
        self.is_order_used = False  # a Reference line resets the order only after it has applied to a focus
        self.pending_lines: list[Line] = []
        self.header = Header()
        self.experiment: int | None = None  # the index, assigned at its first focus
        self.articles: dict[tuple[str, ...], int] = {}
        self.unnamed_study_count = 0
        self.after_reference = False

    def parse_line(self, line: Line) -> None:
        if line.kind == "space":
            self.space = _parse_reference_space(line.text) or self.default_space
            self._set_order(parse_field_order(line.text) or ("" if self.is_order_used else self.order), line)
            self.builder.is_in_mm |= bool(MM_UNIT.search(line.text))
            self.after_reference = True
            return
        if line.kind == "name" and not YEAR.search(line.text) and (order := parse_comment_order(line.text)):
            self._set_order(order, line)
            return
        # In concatenated files, a Reference line separates experiments as a blank line does.
        line.after_blank |= self.after_reference
        self.after_reference = False
        if line.kind != "row":
            self.pending_lines.append(line)
            return
        point = parse_point_text(line.text)
        if point is None and self._is_wrapped(line):
            self.pending_lines.append(Line(line.number, "name", line.text, False))
            return
        if self.pending_lines:
            self._start_experiment()
        elif line.after_blank and not self.header.names and not self.header.settings:
            self.experiment = None  # without comments, a blank line starts a new experiment
        if point is None:
            self.builder.add_invalid_row(line.number, line.text)
            return
        if self.space is None:
            raise MissingSpaceError(self.file.path, self.builder.format_location(line.number))
        if self.experiment is None:
            self.experiment = self._add_experiment(line.number)
        self.builder.add_focus(self.experiment, point, to_declared_space(self.space), line.number, self.order)
        self.is_order_used = True

    def _set_order(self, order: str, line: Line) -> None:
        self.order = resolve_order([order], self.builder.format_location(line.number))
        self.is_order_used = False

    def report_empty_experiment(self, header: Header) -> None:
        if header.names and "subjects" in header.settings:
            self.builder.add_problem(header.names[0].number, f"lists no foci: {header.names[0].text[:80]}")

    def _is_wrapped(self, line: Line) -> bool:
        after_name = (
            bool(self.pending_lines) and self.pending_lines[-1].kind == "name" and not line.after_blank
        )
        return after_name and bool(WORD.search(line.text)) and not STARTS_WITH_NUMBER.match(line.text)

    def _start_experiment(self) -> None:
        *empty_headers, header = _split_headers(self.pending_lines)
        is_annotation = (
            "subjects" in self.header.settings
            and not self.pending_lines[0].after_blank
            and all(
                line.kind == "name" and not re.search(r"[:;>]|\d{4}", line.text)
                for line in self.pending_lines
            )
        )
        self.pending_lines = []
        for empty_header in empty_headers:
            self.report_empty_experiment(empty_header)
        if is_annotation:
            self.builder.counts["comments between foci, not taken for new experiments"] += 1
        else:
            self.header, self.experiment = header, None

    def _add_experiment(self, line: int) -> int:
        settings = self.header.settings
        first, *others = _get_experiment_names(self.header.names) or [""]
        study = settings.get("study") or split_heading(first)[0]
        if not study:
            self.unnamed_study_count += 1
            study = f"{self.file.path.stem} #{self.unnamed_study_count}"
        labels = [name.removeprefix(study).lstrip(":;,_ ") for name in (first, *others)]
        year = YEAR.search(study)
        article = parse_article(
            study=study,
            year=year and year[0],
            pmid=settings.get("pmid") or find_pmid(study) or find_pmid(" ".join(labels)),
            doi=settings.get("doi"),
            title=settings.get("title"),
        )
        key = (compute_study_key(study), article.pmid, article.doi, article.title)
        if key not in self.articles:
            self.articles[key] = self.builder.add_article(article, line)
        subject_count = parse_count(re.split(r"[\s(;,]", settings.get("subjects", ""))[0])
        return self.builder.add_experiment(self.articles[key], "; ".join(filter(None, labels)), subject_count)
