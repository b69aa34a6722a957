"""Reads a table as foci or, if it has no coordinate columns, as texts."""

from dataclasses import replace

from atlas_core.corpus.limits import MAX_ARTICLES, check_limit
from atlas_core.corpus.parsed_file import ParsedFile, ParsedFileBuilder
from atlas_core.corpus.parsing.axis_order import MNI_ORDER, parse_field_order
from atlas_core.corpus.parsing.columnar import count_distinct_cells, encode_remaining_rows
from atlas_core.corpus.parsing.declared_space import DeclaredSpace, parse_cell_space
from atlas_core.corpus.parsing.table import Table
from atlas_core.corpus.parsing.table_articles import parse_row_article
from atlas_core.corpus.parsing.table_foci import FociRowParser
from atlas_core.corpus.parsing.table_roles import IDENTIFYING_ROLES, assign_roles
from atlas_core.errors import VoxiconError


def read_table(table: Table) -> ParsedFile:
    roles = assign_roles(table)
    encoded_rows = encode_remaining_rows(table)
    # Building more than MAX_ARTICLES articles before the refusal would take seconds.
    columns = [roles[role] for role in IDENTIFYING_ROLES if role in roles]
    if table.sheet.check_article_count:
        table.sheet.check_article_count(columns, table.header_row.number if table.has_header else 0)
    elif table.sheet.line_count > MAX_ARTICLES:
        check_limit(
            MAX_ARTICLES, count_distinct_cells(table, columns, encoded_rows), "articles", table.sheet.name
        )
    builder = table.create_builder()
    if table.axes:
        FociRowParser(table, roles, builder).parse_rows(encoded_rows)
    else:
        _read_texts(table, roles, builder)
    parsed_file = builder.build_parsed_file("studies" if table.axes else "texts")
    return replace(parsed_file, selected_roles=table.selected_roles)


def _read_texts(table: Table, roles: dict[str, int], builder: ParsedFileBuilder) -> None:
    for number, cells, reason in table.iter_rows():
        article, id = parse_row_article(table, roles, cells)
        if reason or not (article.pmid or article.doi or article.title or article.authors or article.study):
            builder.add_invalid_row(number, ", ".join(cells), reason or "names no article")
            continue
        space_cell = cells[roles["space"]] if "space" in roles else ""
        if parse_field_order(space_cell) not in ("", MNI_ORDER):
            raise VoxiconError(
                f"{table.sheet.format_location(number)}: the axis order in {space_cell[:40]!r} cannot be "
                "applied to another file. Declare it in the table of coordinates."
            )
        space = parse_cell_space(space_cell)
        builder.add_article(article, number, id, DeclaredSpace.UNSPECIFIED if space is None else space)
