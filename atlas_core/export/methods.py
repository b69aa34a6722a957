"""The methods paragraph that describes how an atlas was built."""

from atlas_core.anatomy import load_aal_volume
from atlas_core.corpus.filter import CorpusFilter
from atlas_core.corpus.report import UNKNOWN_SPACE_FOCI
from atlas_core.export.references import REFERENCES
from atlas_core.export.term_methods import describe_term_model
from atlas_core.model.atlas import Atlas
from atlas_core.model.factors.names import SIGNIFICANCE_LEVEL
from atlas_core.model.name_test import count_permutations
from atlas_core.model.settings import FWHM_PER_SIGMA
from atlas_core.spaces import Space

CORPUS_CITATIONS = {
    "neuroquery": "Dockès et al., 2020",
    "neurosynth": "Yarkoni et al., 2011",
    "neurostore": "NeuroStore studyset release",
    "wobibs": "Nielsen, 2003",
}
SOLVERS = {
    "fast": "the alternating direction method of multipliers (Xu et al., 2012), followed by hierarchical "
    "alternating least squares (Cichocki and Phan, 2009) with extrapolation (Ang and Gillis, 2019)",
    "lee-seung": "multiplicative updates (Lee and Seung, 2001)",
}


def methods_text(
    atlas: Atlas, *, standard_grid: bool = False, space: Space = "mni", corner_cube: bool = False
) -> str:
    """Describe how an atlas was built, for the methods section of a paper.

    Parameters
    ----------
    atlas : Atlas
    standard_grid : bool
        Whether the maps were exported on the standard 2 mm grid.
    space : {"mni", "talairach"}
        The space that the maps were exported in.
    corner_cube : bool
        Whether the corner cube figure is described and cited.

    Returns
    -------
    str
        One paragraph, followed by the references that it cites.
    """
    sentences = [*_describe_corpus(atlas), *_describe_matrices(atlas), *_describe_fit(atlas)]
    if space == "talairach":
        sentences.append("The maps were transformed from MNI to Talairach space (Lancaster et al., 2007).")
    if standard_grid:
        sentences.append("The maps were resampled to the standard 2 mm grid by nearest neighbour.")
    if corner_cube:
        sentences.append("The factors were drawn in a corner cube (Rehm et al., 1998).")
    paragraph = " ".join(sentences)
    if atlas.term_model is not None:
        paragraph += "\n\n" + describe_term_model(atlas.term_model)
    cited = [reference for key, reference in REFERENCES.items() if key in paragraph]
    return "\n".join([paragraph, "", "References", *cited, ""])


def _describe_corpus(atlas: Atlas) -> list[str]:
    provenance = atlas.provenance
    citations = "; ".join(
        key for name, key in CORPUS_CITATIONS.items() if name in provenance.corpus_name.lower()
    )
    sentences = [
        f"A functional atlas was built with Voxicon {provenance.version}, by non-negative partial least "
        f"squares (Nielsen, Hansen and Balslev; Nielsen et al., 2006), from {provenance.articles:,} "
        f"articles with {provenance.foci:,} foci in the "
        f"corpus “{provenance.corpus_name}”{citations and f' ({citations})'}."
    ]
    if conditions := _describe_filter(atlas.settings.filter):
        sentences.append(f"Articles were included if they {' and '.join(conditions)}.")
    if converted_count := provenance.import_counts.get("foci converted from Talairach"):
        sentences.append(
            f"In the whole corpus, {converted_count:,} foci were converted from Talairach to MNI space "
            "(Lancaster et al., 2007)."
        )
    if assumed_count := provenance.import_counts.get(UNKNOWN_SPACE_FOCI):
        sentences.append(f"The space of {assumed_count:,} foci was not stated, and was taken to be MNI.")
    return sentences


def _describe_filter(corpus_filter: CorpusFilter) -> list[str]:
    first, last = corpus_filter.years
    conditions = [
        corpus_filter.text.strip() and f"matched the search “{corpus_filter.text.strip()}”",
        first and f"were published in {first} or later",
        last and f"were published in {last} or earlier",
        corpus_filter.near
        and "reported a focus within {:g} mm of MNI ({:g}, {:g}, {:g})".format(
            corpus_filter.radius, *corpus_filter.near
        ),
        corpus_filter.within and f"reported a focus in {corpus_filter.within.name}",
    ]
    return [str(condition) for condition in conditions if condition]


def _describe_matrices(atlas: Atlas) -> list[str]:
    settings = atlas.settings
    added = f", and {len(settings.stop_words.added):,} more of our choice" * bool(settings.stop_words.added)
    inside = f" and inside the mask {settings.mask.name}" if settings.mask else ""
    if settings.mask and not load_aal_volume().sample_points(atlas.grid.centres).all():
        inside = f", or as a subcortical structure by AAL3 or FreeSurfer,{inside}"
    return [
        f"Each article's text was represented by the square roots of the counts of {len(atlas.words):,} "
        "terms that occurred in at least two articles, after stop words were removed (general, scientific "
        f"and neuroanatomical terms{added}), following Nielsen et al., 2005.",
        f"Its foci were convolved with a Gaussian kernel (σ = {settings.sigma:g} mm, FWHM "
        f"{settings.sigma * FWHM_PER_SIGMA:.1f} mm), each weighted by the inverse square root of the number "
        "of experiments in the article times the number of foci in its experiment "
        "(Nielsen and Hansen, 2002).",
        f"The sums were sampled every {settings.grid:g} mm, at the {atlas.grid.size:,} voxels labelled in "
        f"the AAL atlas (Tzourio-Mazoyer et al., 2002){inside}.",
    ]


def _describe_fit(atlas: Atlas) -> list[str]:
    settings, provenance = atlas.settings, atlas.provenance
    starts = f"the best of {settings.restarts} starts" if settings.restarts > 1 else "one start"
    solver = SOLVERS[settings.solver]
    if provenance.version.startswith("1."):  # version 1 had no ADMM stage
        solver = solver.rpartition("followed by ")[2]
    sentences = [
        f"The product of the two matrices (terms by voxels) was factorized with K = {atlas.factors} "
        f"non-negative factors (Lee and Seung, 1999) by {solver}, "
        f"using {starts} (seed {settings.seed}); "
        f"the relative error was {provenance.relative_error:.3f}."
    ]
    if provenance.fit_grid != settings.grid:
        sentences.append(
            f"Term weights were fitted on a grid of {provenance.fit_grid:g} mm, and voxel weights were then "
            "solved on the full grid."
        )
    sentences.append("Each voxel and each term was assigned to the factor that contributed most to it.")
    return [*sentences, *_describe_names(atlas), *_describe_stability(atlas)]


def _describe_names(atlas: Atlas) -> list[str]:
    if atlas.word_p is None:
        return ["The terms that name the factors were not tested for significance."]
    named_count = atlas.factors - len(atlas.tentative_factors)
    return [
        "For each factor and term, articles with and without the term were compared on the fraction of their "
        "foci in the factor (Mann-Whitney z).",
        f"P-values, corrected over terms, came from the maximum z of each factor in "
        f"{count_permutations(atlas.factors)} permutations of the texts among articles, with the "
        f"factorization repeated in each, and were doubled to allow for dependence between factors; "
        f"{named_count} of {atlas.factors} factors had a term with p ≤ {SIGNIFICANCE_LEVEL}.",
        "A factor was named by such terms, and its name was marked as tentative if it had none.",
    ]


def _describe_stability(atlas: Atlas) -> list[str]:
    if atlas.mean_stability is None:
        return []
    agreement = f"{atlas.mean_stability:.0%}"
    if atlas.stability_kind == "restarts":
        return [
            f"On average, another random start on the same articles agreed on the labels of {agreement} of "
            "the voxels; dependence on the sample of articles was not measured."
        ]
    return [
        f"The articles were split {atlas.split_count} times into random halves, each factorized from a "
        f"random start; on average, both halves reproduced the labels of {agreement} of the voxels."
    ]
