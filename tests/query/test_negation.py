import numpy as np
import pytest

from atlas_core.corpus.terms import normalize_term
from atlas_core.errors import VoxiconError
from atlas_core.query.evidence import find_evidence
from atlas_core.query.negation import remove_negations
from atlas_core.query.search import predict_map
from atlas_core.storage.atlas_file import load_atlas


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pain WITHOUT fear or anxiety", "pain"),
        ("not working memory, but attention", "but attention"),
        ("no reward during learning", "during learning"),
        ("faces, not in pain", "faces"),
        ("touch that isn’t related to pain", "touch that"),
        ("faces vs. houses", "faces"),
        ('pain not "chronic pain"', "pain"),
        ("neither pain nor touch", ""),
        ("imagery in the absence of movement", "imagery in the"),
        ("non-painful heat", "heat"),
        ("no-reward anticipation", "anticipation"),
        ("pain-free walking", "walking"),
        ("go/no-go inhibition", "go no go inhibition"),
        ("no go without reward", "no go"),
        ("model-free learning", "model free learning"),
        ("non-fluent aphasia", "non fluent aphasia"),
        ("yes/no recognition memory", "yes no recognition memory"),
        ("VS reward anticipation", "vs reward anticipation"),
        ("reward in the VS predicts learning", "reward in the vs predicts learning"),
        ("It is not known whether the amygdala encodes fear", "it is whether the amygdala encodes fear"),
        ("lack of empathy", "lack of empathy"),
        ("pain\nno reward\nfear\nlanguage", "pain fear language"),
        ("not only pain but also touch", "not only pain but also touch"),
        ("nociception, notes and free recall", "nociception notes and free recall"),
    ],
)
def test_only_negated_phrases_are_removed(text, expected):
    query, phrases = remove_negations(text, ["non fluent aphasia", "model free"])
    assert normalize_term(query) == expected
    assert bool(phrases) == (expected != normalize_term(text))


@pytest.mark.parametrize("with_term_model", [True, False])
def test_negated_term_does_not_enter_the_map(with_term_model):
    atlas = load_atlas(with_term_model=with_term_model)
    prediction = predict_map(atlas, "pain without fear")
    assert np.array_equal(prediction.values, predict_map(atlas, "pain").values)
    assert prediction.to_json()["negated"] == ("without fear",) and "Negated" in prediction.note
    with pytest.raises(VoxiconError, match="“no reward” is a negation"):
        predict_map(atlas, "no reward")


def test_evidence_refuses_a_negated_word(synthetic_atlas):
    with pytest.raises(VoxiconError, match="has a negation"):
        find_evidence(synthetic_atlas, factor=1, word=f"not {synthetic_atlas.words[0]}")
