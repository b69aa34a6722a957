"""Normalizes the fields that identify an article: PMID, DOI, year, authors and study name."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from atlas_core.corpus.corpus import Article

MISSING_VALUES = frozenset({"", "-", "–", "—", "?", ".", "na", "n/a", "n.a.", "#n/a", "nan", "none", "null"})
PMID = re.compile(
    r"(?:pmid\W{0,3}|\S{0,60}pubmed\S{0,30}/)?0*([1-9]\d{0,8})(?:[.,]0+)?/?", re.IGNORECASE | re.ASCII
)
PLAIN_PMID = re.compile(r"(?:[1-9][0-9]{0,8})?")
GROUPED_YEAR = re.compile(r"^([12])[,.'\s](\d{3})\b")
GROUPED_DIGITS = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3}){2}(?:[.,]00?)?")
SCIENTIFIC = re.compile(r"(\d)[.,](\d+)[eE]\+?0?(\d)")
DOI = re.compile(r"10\.\d{4,9}/\S+")
# Exported abstracts may contain publishers' markup, or Scopus's placeholder.
MARKUP = re.compile(r"</?(?:jats:[\w-]+|p|br|h[1-6]|i|b|em|strong|su[bp]|inf|italic|bold)/?>")
NO_ABSTRACT = "[No abstract available]"
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
INITIALS = re.compile(r"(?:[A-ZÀ-Þ][.-]{0,2}){1,3}|Jr\.?")
AFTER_FIRST_AUTHOR = re.compile(r"[,;&(]|\b(?:et\W{0,2}al|and)\b|(?<=[a-z])_?et_?al", re.IGNORECASE)
PARTICLES = frozenset({"van", "von", "de", "der", "den", "del", "della", "di", "da", "du", "le", "la", "ten"})
ASCII_PUNCTUATION = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u200b")
UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "ı": "i"})


class Citation(NamedTuple):
    author: str
    year: int
    suffix: str  # the b of "2013b"


def parse_text(value: object) -> str:
    """Return `value` as NFC-normalized text, or "" for a missing-value marker."""
    if type(value) is not str:
        value = str(value) if type(value) in (int, float) else ""
    text = value.strip()
    if len(text) < 5 and text.lower() in MISSING_VALUES and text != "Na":  # Na is a surname
        return ""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).encode(errors="replace").decode()  # JSON allows lone surrogates


@lru_cache(maxsize=1024)
def normalize_cell(cell: str) -> str:
    """Normalize the Unicode form, quotes, dashes and white space of `cell`. Symbols are preserved."""
    text = parse_text(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(ASCII_PUNCTUATION)
    return " ".join(text.split())


def parse_pmid(value: object) -> str:
    if isinstance(value, str) and PLAIN_PMID.fullmatch(value):
        return value
    text = unicodedata.normalize("NFKC", parse_text(value))
    if (scientific := SCIENTIFIC.fullmatch(text)) and len(scientific[2]) == int(scientific[3]):
        text = scientific[1] + scientific[2]  # valid only if the spreadsheet rounded off no digit
    if GROUPED_DIGITS.fullmatch(text):
        text = "".join(re.findall(r"\d+", text)[:3])
    match = PMID.fullmatch(text)
    return match[1] if match else ""


def find_pmid(name: str) -> str:
    """Return the PMID that is the whole of `name` or follows "PMID" in it, or ""."""
    match = re.search(r"^(\d{7,8})$|\bPMID\W{0,3}(\d{1,9})\b", name, re.IGNORECASE | re.ASCII)
    return parse_pmid(match[1] or match[2]) if match else ""


def parse_doi(value: object) -> str:
    match = DOI.search(unquote(value)) if value and isinstance(value, str) else None
    return parse_text(match[0]).rstrip(".,;").lower() if match else ""


def parse_year(value: object) -> int | None:
    return _parse_year_text(parse_text(value)) if value else None


@lru_cache(maxsize=1024)
def _parse_year_text(text: str) -> int | None:
    match = YEAR.search(GROUPED_YEAR.sub(r"\1\2", text))
    return int(match[0]) if match else None


def parse_article(pmid: object = "", doi: object = "", year: object = "", **fields: object) -> Article:
    """Return an Article from raw field values."""
    texts = {name: parse_text(value) for name, value in fields.items()}
    if abstract := texts.get("abstract"):
        abstract = MARKUP.sub(" ", abstract) if "<" in abstract else abstract
        texts["abstract"] = abstract.removeprefix(NO_ABSTRACT).strip()
    return Article(parse_pmid(pmid), parse_doi(doi), year=parse_year(year), **texts)


def split_normalized_words(text: str) -> list[str]:
    """Return the words of `text`, without case, accents or punctuation."""
    text = text.casefold()
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.translate(UNACCENTED))
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", text)


def compute_study_key(study: str) -> str:
    """Return a key that is equal for "Phan et al., 2005" and "phan_2005"."""
    spaced = YEAR.sub(r" \g<0>", study)
    return (
        " ".join(word for word in split_normalized_words(spaced) if word not in ("et", "al", "etal")) or study
    )


def parse_citation(study: str) -> Citation | None:
    """Return the first author and the year in a study name.

    >>> parse_citation("(3) Van der Berg K, et al. (2013b)"), parse_citation("2010_Shi")
    (Citation(author='berg', year=2013, suffix='b'), Citation(author='shi', year=2010, suffix=''))
    """
    years = list(YEAR.finditer(study))
    if len(years) != 1:  # several years indicate a pooled sample
        return None
    before, after = study[: years[0].start()], study[years[0].end() :]
    if author := parse_surname(before):
        letter = re.match(r"[a-h](?![a-z])", after)
        return Citation(author, int(years[0][0]), letter[0] if letter else "")
    author = parse_surname(after)
    return Citation(author, int(years[0][0]), "") if author else None


def derive_citation(article: Article) -> Citation | None:
    study_citation = parse_citation(article.study)
    author = parse_surname(article.authors)
    if author and article.year:
        return Citation(author, article.year, study_citation.suffix if study_citation else "")
    if not study_citation and article.year and (author := parse_surname(article.study)):
        return Citation(author, article.year, "")
    return study_citation or parse_citation(article.authors)


def parse_surname(authors: str) -> str:
    """Return the last word of the first author's surname. Initials may precede or follow it."""
    names = re.sub(r"^[\W\d_]+", "", authors[:200]).replace("_", " ")
    words = AFTER_FIRST_AUTHOR.split(names, maxsplit=1)[0].split()
    words = [word for word in words if not INITIALS.fullmatch(word)] or words[:1]
    parts = [part for word in words if (part := "".join(split_normalized_words(word))).isalpha()]
    return ([part for part in parts if part not in PARTICLES] or parts or [""])[-1]
