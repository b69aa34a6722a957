"""Removes the negated phrases of a query, which a bag-of-words model would map as if they were requested."""

import re
from collections.abc import Iterable

from atlas_core.corpus.collocations import load_known_phrases
from atlas_core.corpus.terms import BREAK, normalize_term, normalize_text

_WORD = r"[^\W_]+"
_SEPARATOR = r"(?:[^\S\n]*[/\-‐‑–][^\S\n]*|[^\S\n]+)"  # a line break ends a phrase, as in a list of terms
_CUE = (
    r"(?:no|not(?!\s+(?:only|just|surprising\w*)\b)|cannot|[a-z]{2,6}n['’]t|without|never|neither|nor|except|excluding"
    r"|versus|vs\.?|minus|(?:absence|instead)\s+of|rather\s+than)"
)
# A negation extends to the next punctuation mark, or to one of these words.
_TERMINATOR = (
    r"(?:and|but|yet|while|whereas|although|than|that|which|when|because|with|during|after|before|in|on|at"
    r"|for|from|by|is|are|was|were|has|have|had|whether|if|how|what|why|where|who)\b"
)
_PHRASE = rf"[\"“]?{_WORD}(?:{_SEPARATOR}(?!{_TERMINATOR}){_WORD})*"
# As a prefix or a suffix, a cue negates one word: "non-painful heat", "pain-free controls".
_NEGATION = rf"(?:non{_SEPARATOR}|no[-‐‑]){_WORD}|{_CUE}{_SEPARATOR}{_PHRASE}|{_WORD}[-‐‑]free\b"
# A yes/no task, and the abbreviation of the ventral striatum.
_FALSE_CUE = rf"yes(?:{_SEPARATOR}or)?{_SEPARATOR}no|(?:^|the\s+)vs"
_TERM_WITH_CUE = re.compile(rf"\b(?:{_CUE}|non) | free\b")
NEGATION_NOTE = "Negated words were left out. To subtract their map, give them as the versus text."


def remove_negations(text: str, vocabulary: Iterable[str]) -> tuple[str, tuple[str, ...]]:
    """Return `text` without its negated phrases, and those phrases. A term such as "no go" is retained."""
    terms = sorted(filter(_TERM_WITH_CUE.search, {*vocabulary, *load_known_phrases()}), reverse=True)
    term_pattern = "|".join(_SEPARATOR.join(map(re.escape, term.split())) for term in terms)
    phrases: list[str] = []

    def replace_match(match: re.Match[str]) -> str:
        if not match["negation"]:
            return match[0]
        phrases.append(normalize_term(match[0]))
        return BREAK

    pattern = rf"\b(?:(?:{_FALSE_CUE}|{term_pattern})s?\b|(?P<negation>{_NEGATION}))"
    return re.sub(pattern, replace_match, normalize_text(text)), tuple(dict.fromkeys(phrases))
