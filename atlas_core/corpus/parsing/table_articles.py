"""Parses the article that a row of a table describes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from atlas_core.corpus.corpus import Article
from atlas_core.corpus.parsing.column_names import normalize_name
from atlas_core.corpus.parsing.identifiers import parse_article, parse_text
from atlas_core.corpus.parsing.table import Table
from atlas_core.io.tables import FORMULA_PREFIXES

ARTICLE_ROLES = frozenset({"pmid", "doi", "title", "authors", "year", "journal", "study", "abstract"})


def parse_row_article(table: Table, roles: dict[str, int], cells: Sequence[str]) -> tuple[Article, str]:
    """Return the article in `cells`, and its value in the table's id column."""
    fields = {
        role: unescape_formula(cells[column]) for role, column in roles.items() if role in ARTICLE_ROLES
    }
    id = parse_text(cells[roles["id"]]) if "id" in roles else ""
    if id.isdigit() and normalize_name(table.names[roles["id"]]) == "pmcid":
        id = f"PMC{id}"
    article = parse_article(**fields)
    if not (article.study or article.pmid or article.doi):
        year = fields.get("year", "")
        year = year if re.fullmatch(r"\d{4}[a-z]", year) else str(article.year or "")
        citation = f"{article.authors} {year}".strip() if not article.title else ""
        name = citation or parse_text(fields.get("pmid")) or parse_text(fields.get("doi"))
        article = replace(article, study=name or ("" if article.title and "study" in roles else id))
    return article, id


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that escapes formula-like text in a spreadsheet."""
    return cell[1:] if cell.startswith("'") and cell.startswith(FORMULA_PREFIXES, 1) else cell
