"""From text to a brain map: a prediction, or a z map of one text or of a contrast of two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from atlas_core.arrays import FloatArray
from atlas_core.corpus.stop_words import StopWords
from atlas_core.corpus.text import TermMatch, match_terms
from atlas_core.errors import VoxiconError
from atlas_core.model.atlas import Atlas
from atlas_core.model.terms.calibration import divide_or_zero
from atlas_core.model.terms.text_maps import TextMap, compute_predicted_map, compute_z_map
from atlas_core.parallel import limit_blas_threads
from atlas_core.query.body_sides import BODY_SIDE_NOTE, remove_body_sides
from atlas_core.query.grid_map import GridMap, Statistic
from atlas_core.query.lookup import Source
from atlas_core.query.negation import NEGATION_NOTE, remove_negations
from atlas_core.query.term_suggestions import join_unknown_phrases, suggest_terms

STATISTICS: tuple[Statistic, ...] = ("prediction", "z")
MAX_CHARACTERS = 1_000_000
MAX_SUGGESTED_WORDS = 3  # unknown words that get suggestions
MAX_LISTED_WORDS = 8  # in an error message
FACTOR_SOURCE_NOTE = "The atlas has no term model, so the map comes from its factors."


@dataclass(frozen=True, eq=False)
class Prediction(GridMap):
    """A map that is positive where articles with the words report more foci than others do."""

    used: tuple[str, ...]
    shares: tuple[float, ...]  # each used word's fraction of the map; negative if it opposes the others
    unknown: tuple[str, ...]  # every word that is not in the atlas's vocabulary
    stopped: tuple[str, ...]  # the subset of `unknown` that is in a stop list
    suggestions: Mapping[str, Sequence[str]] = frozendict()  # known terms for the first unknown words
    source: Source = "term model"
    versus: tuple[str, ...] = ()  # the terms used from the text that is subtracted
    has_ignored_side: bool = False  # whether a text names a side of the body, as in "left hand"
    negated: tuple[str, ...] = ()  # the phrases that were left out, such as "without fear"

    @property
    def is_two_sided(self) -> bool:
        return bool(self.versus)

    @property
    def note(self) -> str:
        """Notes on the threshold, ignored words or a missing term model, or an empty string."""
        notes = (
            FACTOR_SOURCE_NOTE if self.source == "factors" else super().note,
            BODY_SIDE_NOTE * self.has_ignored_side,
            NEGATION_NOTE * bool(self.negated),
        )
        return " ".join(filter(None, notes))

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("used", "unknown", "stopped", "source", "versus")},
            "negated": self.negated,
            "suggestions": dict(self.suggestions),
            **super().to_json(),
        }

    def group_words_by_status(self) -> dict[str, tuple[str, ...]]:
        """Return the words that were used, and those that were not, keyed by display heading."""
        lists = {
            "Used": self.used,
            "Versus": self.versus,
            "Negated": self.negated,
            "Unknown": tuple(word for word in self.unknown if word not in self.stopped),
            "Did you mean": _list_suggested_terms(self.suggestions),
            "Stop words": self.stopped,
        }
        return {heading: words for heading, words in lists.items() if words}


@dataclass(frozen=True, eq=False)
class _QueryMatch(TermMatch):
    negated: tuple[str, ...]
    has_ignored_side: bool


@limit_blas_threads()
def predict_map(
    atlas: Atlas,
    text: str,
    *,
    statistic: Statistic | None = None,
    fdr: float | None = None,
    versus: str | None = None,
) -> Prediction:
    """Compute the brain map of a text, from each of its terms in the atlas's vocabulary.

    Parameters
    ----------
    atlas : Atlas
    text : str
        A few words or an abstract, of at most 1,000,000 characters. A negated phrase, such as
        "without fear", is left out and listed in the result's `negated`.
    statistic : {"prediction", "z"}, optional
        "prediction" is the best estimate of where such an article reports foci, scaled to a root mean
        square of 1. "z" is a calibrated test at each voxel. The default is "z" if `fdr` or `versus` is
        given, and otherwise "prediction".
    fdr : float, optional
        A false discovery rate over voxels, between 0 and 1. Voxels that do not pass are set to 0.
    versus : str, optional
        A second text. z is then positive where `text` has the larger effect, and `fdr` is two-sided.

    Returns
    -------
    Prediction
        `values` has one entry per voxel of `grid`; `to_nifti()` gives an image in MNI space. `used` and
        `unknown` list the words, and `threshold` is the smallest significant |z|, or None.

    Raises
    ------
    VoxiconError
        If a text has no known term outside its negations, or if z is requested without a term model.
    """
    statistic = _resolve_statistic(atlas, statistic, fdr, versus)
    model = atlas.term_model
    vocabulary = model.terms if model else atlas.words
    match = _match_query(atlas, text, vocabulary)
    other = None if versus is None else _match_query(atlas, versus, vocabulary)
    has_ignored_side = match.has_ignored_side or bool(other and other.has_ignored_side)
    negated = tuple(dict.fromkeys(match.negated + (other.negated if other else ())))
    if model is None:
        values, contributions = _predict_from_factors(atlas, match.counts)
    elif statistic == "z":
        values, contributions = compute_z_map(model, match.counts, other.counts if other else None)
    else:
        values, contributions = compute_predicted_map(model, match.counts)
    if not values.any():
        subject = " versus ".join(", ".join(each.used) for each in (match, other) if each)
        cause = f" {BODY_SIDE_NOTE}" * has_ignored_side + f" {NEGATION_NOTE}" * bool(negated)
        raise VoxiconError(f"The map of {subject:.200} is zero at every voxel.{cause}")
    if statistic == "prediction":
        values = values / np.sqrt(np.square(values if model else values[atlas.reached], dtype=float).mean())

    columns = {term: column for column, term in enumerate(vocabulary)}
    used_contributions = contributions[[columns[term] for term in match.used]].astype(float)
    unknown = tuple(dict.fromkeys(match.unknown + (other.unknown if other else ())))
    stopped, suggestions = _explain_unknown_words(atlas, unknown)
    prediction = Prediction(
        values=values.astype(np.float32),
        grid=model.grid if model else atlas.grid,
        used=match.used,
        shares=tuple(divide_or_zero(used_contributions, abs(used_contributions.sum())).tolist()),
        unknown=unknown,
        stopped=stopped,
        suggestions=suggestions,
        source="term model" if model else "factors",
        statistic=statistic,
        versus=other.used if other else (),
        has_ignored_side=has_ignored_side,
        negated=negated,
    )
    return prediction.apply_fdr(fdr)


def compute_factor_effects(atlas: Atlas, counts: csr_array) -> FloatArray:
    """Map `counts` (texts x words) to the weight of each row of H in each text's predicted map."""
    effects: FloatArray = counts.sqrt() @ atlas.word_effects
    return effects


def _resolve_statistic(
    atlas: Atlas, statistic: Statistic | None, fdr: float | None, versus: str | None
) -> Statistic:
    requires_z = fdr is not None or versus is not None
    statistic = statistic or ("z" if requires_z else "prediction")
    if statistic not in STATISTICS:
        raise VoxiconError(f"statistic must be {' or '.join(STATISTICS)}; got {statistic!r}.")
    if requires_z and statistic != "z":
        raise VoxiconError(f"fdr and versus require the statistic z; got {statistic}.")
    if statistic == "z" and atlas.term_model is None:
        raise VoxiconError("A z map requires a term model, and this atlas has none. Build it again with one.")
    return statistic


def _match_query(atlas: Atlas, text: str, vocabulary: Sequence[str]) -> _QueryMatch:
    """Return the terms of `text`, without sides of the body and negated phrases."""
    if len(text) > MAX_CHARACTERS:
        raise VoxiconError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    unsided_text = remove_body_sides(text, frozenset(vocabulary)) if atlas.term_model else text
    query, negated = remove_negations(unsided_text, vocabulary)
    match = match_terms(query, vocabulary)
    match = replace(match, unknown=join_unknown_phrases(query, match.unknown))
    if match.used:
        return _QueryMatch(match.counts, match.used, match.unknown, negated, unsided_text != text)
    if negated:
        raise VoxiconError(
            f"“{negated[0]:.80}” is a negation, and the text has no other known term. The absence of a term "
            "has no map. To subtract a term, search for another and give this one as the versus text."
        )
    if not match.unknown:
        raise VoxiconError("There are no words to search for.")
    stopped, suggestions = _explain_unknown_words(atlas, match.unknown)
    listed = ", ".join(word[:40] for word in match.unknown[:MAX_LISTED_WORDS])
    message = (
        f"The atlas knows none of these words: {listed}{', …' * (len(match.unknown) > MAX_LISTED_WORDS)}."
    )
    if terms := _list_suggested_terms(suggestions):
        message += f" Did you mean {', '.join(terms)}?"
    user_lists = StopWords(added=atlas.settings.stop_words.added)
    if user_stopped := list(compress(stopped, user_lists.flag_stopped_terms(stopped))):
        excluded = ", ".join(user_stopped[:MAX_LISTED_WORDS])
        message += f" Stop words that were added for this atlas exclude: {excluded}."
    if len(stopped) > len(user_stopped) and atlas.term_model is None:
        message += " It has no term model, and its factors leave out general and anatomical words."
    raise VoxiconError(message)


def _explain_unknown_words(
    atlas: Atlas, unknown: tuple[str, ...]
) -> tuple[tuple[str, ...], Mapping[str, Sequence[str]]]:
    """Return the stopped words among `unknown`, and suggestions for the first few of the others."""
    is_stopped = atlas.settings.stop_words.flag_stopped_terms(unknown)
    words = [
        word
        for word, flag in zip(unknown, is_stopped, strict=True)
        if not flag and any(map(str.isalpha, word))
    ]
    suggestions = {
        word: terms for word in words[:MAX_SUGGESTED_WORDS] if (terms := suggest_terms(atlas, word))
    }
    return tuple(compress(unknown, is_stopped)), frozendict(suggestions)


def _list_suggested_terms(suggestions: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for terms in suggestions.values() for term in terms))


def _predict_from_factors(atlas: Atlas, counts: FloatArray) -> TextMap:
    values = (compute_factor_effects(atlas, csr_array(counts[None])) @ atlas.voxel_weights)[0] * atlas.reached
    return TextMap(values, np.sqrt(counts) * (atlas.word_effects @ (atlas.voxel_weights @ values)))
