import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage, stats

from atlas_core.anatomy import Volume, load_aal_volume
from atlas_core.cortex import load_surface_vertices
from atlas_core.errors import VoxiconError
from atlas_core.mask import read_mask
from atlas_core.query.decode.inputs import read_decoding_input
from atlas_core.query.decode.kinds import AmbiguousKindError
from atlas_core.query.decode.label_tables import read_label_names
from atlas_core.query.decode.pipeline import decode_map
from tests.decoding import MOTOR, create_ball, create_label_image, decode_volume, replace_data
from tests.maps import FUSIFORM, HAND, HESCHL, create_blob, create_noise, save_volume

NOISE = create_noise(np.random.default_rng(0), 10)
SIGNAL = 6 * (create_blob(HAND, 4, 12).data + create_blob((38, -22, 56), 4, 12).data)
Z = SIGNAL + NOISE.data
P = stats.norm.sf(Z)
IN_HEAD = create_ball((0, -18, 12), 78, 4).data > 0
CHECKERBOARD = 1 + np.ravel_multi_index(np.indices(Z.shape) // 6, (9, 9, 9))
PARCEL_Z = np.abs(np.random.default_rng(1).normal(size=CHECKERBOARD.max() + 1))[CHECKERBOARD] * IN_HEAD
REGION_PERCENTAGES = (97 * create_blob(HAND, 4, 10).data).round()
RESAMPLED_MASK = ndimage.shift(create_ball(HAND, 16, 4).data, 0.4)
VALUES_BY_KIND = {
    "p": {
        "one-sided": P * IN_HEAD,
        "two-sided": 2 * stats.norm.sf(np.abs(Z)) * IN_HEAD,
        "background of 1": np.where(IN_HEAD, P, 1),
        "thresholded": np.where(P < 0.001, P, np.nan),
        "corrected": np.minimum(P * 1000, 1) * IN_HEAD,
        "rounded": P.round(4) * IN_HEAD,
    },
    "1-p": {
        "unthresholded": (1 - P) * IN_HEAD,
        "thresholded": (1 - P) * (P < 0.01),
        "corrected": 1 - np.minimum(P * 1000, 1),
    },
    "statistic": {
        "z": Z,
        "rounded z": Z.round() * (Z > 2),
        "rounded steep z": (2 * Z).round().clip(0, 11) * (Z > 2.5),
        "scaled z with a ceiling": (SIGNAL + NOISE.data / 4).clip(0, 4) / 4 * IN_HEAD,
        "blob": SIGNAL / 6,
        "small blob": create_blob((-40, -22, 56), 4, 4).data,
        "accuracy": 0.5 + 0.04 * Z,
        "thresholded density": 0.005 * Z * (SIGNAL > 2),
    },
    "probability": {
        "smoothed mask": ndimage.convolve(create_ball(HAND, 24, 4).data, np.full((2, 2, 2), 1 / 8)),
        "region in percent": REGION_PERCENTAGES,
        "region as a fraction": REGION_PERCENTAGES / 100,
        "spline-resampled mask": RESAMPLED_MASK,
        "spline-resampled mask in 8 bits": (255 * RESAMPLED_MASK.clip(0, 1)).round(),
    },
    "labels": {
        "parcellation": CHECKERBOARD * IN_HEAD,
        "background of -1": np.where(IN_HEAD, CHECKERBOARD, -1),
        "networks": (1 + CHECKERBOARD * 5 % 7) * IN_HEAD,
        "two halves": IN_HEAD * (1 + (np.arange(43) > 20)),
    },
}
AMBIGUOUS_VALUES = {
    "null p": stats.norm.sf(NOISE.data) * IN_HEAD,
    "tissue probability": ndimage.gaussian_filter(1.0 * IN_HEAD * (NOISE.data > -0.5), 1).round(2),
    "thresholded p in most of the head": np.where((p := stats.norm.sf(NOISE.data + 3)) < 0.01, p, 0)
    * IN_HEAD,
    "parcel-wise z, rounded": (2 + 2 * PARCEL_Z).round() * IN_HEAD,
    "parcel-wise z times 1,000": (1000 * PARCEL_Z).round(),
    "thresholded region in percent": REGION_PERCENTAGES * (REGION_PERCENTAGES >= 25),
    "nested integers": 1.0 * (SIGNAL > 1) + (SIGNAL > 3),
}
LABEL_TABLES = {
    "dseg.tsv": "index\tname\tcolor\n3\tLeft hand\t#ff0000\n17\tV1\t#00ff00\n",
    "table.csv": 'Regions\n\nName;Index\n"Left\nhand";3\nV1;17.0\n;\n',
    "label.xml": "<atlas><header><type>Label</type></header>"
    '<data><label index="3">Left hand</label><label index="17">V1</label></data></atlas>',
    "probabilistic.xml": "<atlas><header><type>Probabilistic</type></header>"
    '<data><label index="2">Left hand</label><label index="16">V1</label></data></atlas>',
    "freesurfer.txt": "# No. Label Name R G B A\n3  Left hand  255 0 0 0\r\n17 V1 0 255 0 0\r\n",
    "itksnap.label": '# IDX -R- -G- -B-\n3 255 0 0 1 1 1 "Left hand"\n17 0 255 0 1 1 1 "V1"\n',
    "fsleyes.lut": "3 1.0 0.0 0.0 Left hand\n17 0.0 1.0 0.0 V1\n",
    "mricron.txt": "3 Left hand 2001\n17 V1 2002\n",
    "workbench.txt": "Left hand\n3 255 0 0 255\nV1\n17 0 255 0 255\n",
}


def compute_vertex_blob(vertex_count, side, centre):
    distances = np.linalg.norm(load_surface_vertices(vertex_count, side).coordinates - centre, axis=1)
    return (5 * np.exp(-(distances**2) / 128)).astype(np.float32)


def create_gifti(values, intent="NIFTI_INTENT_NONE", **metadata):
    return nib.GiftiImage(
        darrays=[nib.gifti.GiftiDataArray(values, intent)], meta=nib.gifti.GiftiMetaData(metadata)
    )


def create_cortex_axis(vertex_count=32492):
    """Every second vertex of each hemisphere, so that columns and vertices differ."""
    left, right = (
        nib.cifti2.BrainModelAxis.from_surface(np.arange(0, vertex_count, 2), vertex_count, name)
        for name in ("CortexLeft", "CortexRight")
    )
    return left + right


@pytest.mark.parametrize(
    ("kind", "case"), [(kind, case) for kind, cases in VALUES_BY_KIND.items() for case in cases]
)
def test_kind_is_inferred_from_values(detailed_atlas, kind, case):
    source = read_decoding_input(replace_data(NOISE, VALUES_BY_KIND[kind][case]))
    assert source.kind == kind
    if kind != "labels":
        assert decode_volume(detailed_atlas, source, surrogates=19).words[0].word in MOTOR


@pytest.mark.parametrize("case", AMBIGUOUS_VALUES)
def test_ambiguous_values_require_kind(case):
    image = replace_data(NOISE, AMBIGUOUS_VALUES[case])
    with pytest.raises(AmbiguousKindError, match="Set --kind") as raised:
        read_decoding_input(image)
    assert read_decoding_input(image, raised.value.choices[0]).kind == raised.value.choices[0]


def test_intent_code_and_randomise_name_declare_kind(tmp_path):
    image = replace_data(NOISE, AMBIGUOUS_VALUES["null p"]).to_nifti()
    (path := tmp_path / "group_vox_p_tstat1.nii").write_bytes(image.to_bytes())
    assert read_decoding_input(path).kind == "1-p"
    image.header.set_intent("p value")
    assert read_decoding_input(image).kind == "p"


def test_label_table_or_segmentation_name_resolves_ambiguous_integers(tmp_path):
    image = replace_data(NOISE, AMBIGUOUS_VALUES["parcel-wise z, rounded"])
    (tmp_path / "areas.tsv").write_text(LABEL_TABLES["dseg.tsv"])
    for name in ("areas.nii", "aparc+aseg.nii"):
        assert read_decoding_input(save_volume(image, tmp_path / name)).kind == "labels"


@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_ringing_of_an_8_bit_mask_is_removed(scale):
    data = scale * VALUES_BY_KIND["probability"]["spline-resampled mask in 8 bits"]
    image = replace_data(NOISE, data)
    for inside in (read_decoding_input(image).get_volume(0).data > 0, read_mask(image).volume.data):
        assert RESAMPLED_MASK[inside].min() > 0.45 and RESAMPLED_MASK[~inside].max() < 0.55


@pytest.mark.parametrize("seed", range(3))
def test_thresholded_noise_is_never_read_as_a_region(seed):
    z = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(IN_HEAD.shape), 1.5)
    z *= IN_HEAD / z[IN_HEAD].std()
    resampled, excess = ndimage.shift(z * (z > 2.3), 0.4), (z - 1.5).clip(0) / (z.max() - 1.5)
    for data in (resampled, resampled.clip(0), 60 * excess, (60 * excess).round(), 0.6 * excess):
        assert read_decoding_input(replace_data(NOISE, data)).kind == "statistic"


def test_labels_of_one_hemisphere_are_read_as_labels():
    aal = load_aal_volume()
    data = aal.data * (aal.data % 2)
    assert (
        read_decoding_input(Volume(data[::2, ::2, ::2], aal.affine @ np.diag([2, 2, 2, 1]))).kind == "labels"
    )


def test_real_maps_are_read_as_statistics(real_data):
    paths = list((real_data / "maps").glob("*.nii.gz"))
    assert len(paths) == 68 and {read_decoding_input(path).kind for path in paths} == {"statistic"}


def test_p_map_is_converted_to_z_and_thresholded_by_p(detailed_atlas):
    image = replace_data(NOISE, 2 * stats.norm.sf(SIGNAL))
    assert read_decoding_input(image).get_volume(0).data == pytest.approx(SIGNAL, abs=1e-3)
    clusters = decode_map(detailed_atlas, image, clusters=True, threshold=0.001, surrogates=19)
    assert sum(cluster.volume_mm3 for cluster in clusters) == 64 * (image.data <= 0.001).sum()
    with pytest.raises(VoxiconError, match="cannot hold p-values"):
        decode_map(detailed_atlas, NOISE, kind="p")


def test_label_results_are_independent_of_numbering(detailed_atlas):
    first = decode_map(detailed_atlas, create_label_image({1: HAND, 30: FUSIFORM}), surrogates=19)
    second = decode_map(detailed_atlas, create_label_image({7: HAND, 2: FUSIFORM}), surrogates=19)
    assert [(result.label, result.name) for result in first] == [(1, "label 1"), (30, "label 30")]
    assert first[0].words[0].word in MOTOR and first[1].words[0].word == "face"
    assert [match[:4] for match in first[1].words] == [match[:4] for match in second[0].words]


def test_labels_take_names_from_sidecar_or_argument(synthetic_atlas, tmp_path):
    path = save_volume(create_label_image({3: HAND, 17: HESCHL}), tmp_path / "a_dseg.nii.gz")
    (tmp_path / "a_dseg.tsv").write_text(LABEL_TABLES["dseg.tsv"])
    assert [result.name for result in decode_map(synthetic_atlas, path, surrogates=19)] == ["Left hand", "V1"]
    assert [result.name for result in decode_map(synthetic_atlas, path, labels={3: "M1"}, surrogates=19)] == [
        "M1",
        "label 17",
    ]
    with pytest.raises(VoxiconError, match="names none of the labels"):
        decode_map(synthetic_atlas, path, labels={4: "M1"})


@pytest.mark.parametrize("name", LABEL_TABLES)
def test_label_table_formats(tmp_path, name):
    (path := tmp_path / name).write_text(LABEL_TABLES[name])
    assert read_label_names(path) == {3: "Left hand", 17: "V1"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hand\nface\n", "no label names"),
        ("index,name\n1,a\n1,b\n", "both"),
        ("index,name\nx,a\n", "integer"),
        ("<a><label", "XML"),
    ],
)
def test_invalid_label_table_raises_error(tmp_path, text, cause):
    (path := tmp_path / "labels.txt").write_text(text)
    with pytest.raises(VoxiconError, match=cause):
        read_label_names(path)


def test_gifti_hemisphere_comes_from_metadata_or_name(detailed_atlas, tmp_path):
    values = compute_vertex_blob(10242, "left", HAND)
    nib.save(create_gifti(values), path := tmp_path / "lh.effect.func.gii")
    for image in (path, create_gifti(values, AnatomicalStructurePrimary="CortexLeft")):
        result = decode_volume(detailed_atlas, image)
        assert result.words[0].word in MOTOR and result.surface == "fsaverage5"
        assert np.linalg.norm(np.subtract(result.peak, HAND)) < 6
    with pytest.raises(VoxiconError, match="hemisphere"):
        decode_volume(detailed_atlas, create_gifti(values))


def test_gifti_intent_code_declares_p_values():
    values = np.random.default_rng(0).random(642, np.float32)
    image = create_gifti(values, "NIFTI_INTENT_PVAL", AnatomicalStructurePrimary="CortexLeft")
    assert read_decoding_input(image).kind == "p"


def test_minus_one_is_background_and_coarse_p_is_noted(detailed_atlas):
    labels = create_label_image({3: HAND, 8: FUSIFORM})
    results = decode_map(
        detailed_atlas, replace_data(labels, np.where(labels.data, labels.data, -1)), surrogates=39
    )
    assert [result.label for result in results] == [3, 8]
    assert "39 surrogates, so it is at least 0.025" in results[0].notes[0]


def test_negative_clusters_accept_signed_threshold(detailed_atlas):
    image = replace_data(NOISE, -SIGNAL)
    results = decode_map(detailed_atlas, image, "negative", clusters=True, threshold=-4, surrogates=19)
    assert sum(result.volume_mm3 for result in results) == 64 * (SIGNAL >= 4).sum()


def test_gifti_labels_use_embedded_names(detailed_atlas):
    values = 4 * (compute_vertex_blob(10242, "left", HAND) > 2).astype(np.int32)
    image = create_gifti(values, "NIFTI_INTENT_LABEL", AnatomicalStructurePrimary="CortexLeft")
    image.labeltable.labels.append(label := nib.gifti.GiftiLabel(4))
    label.label = "M1"
    result = decode_volume(detailed_atlas, image)
    assert (result.label, result.name) == (4, "M1") and result.words[0].word in MOTOR


def test_cifti_scalars_and_labels_cover_cortex_and_voxels(detailed_atlas, tmp_path):
    amygdala = create_ball((-24, -4, -18), 6)
    models = create_cortex_axis() + nib.cifti2.BrainModelAxis.from_mask(
        amygdala.data, "AmygdalaLeft", amygdala.affine
    )
    values = np.zeros((1, len(models)), np.float32)
    values[0, 16246:32492] = compute_vertex_blob(32492, "right", FUSIFORM)[::2]
    nib.save(
        nib.Cifti2Image(values, (nib.cifti2.ScalarAxis(["faces"]), models)),
        path := tmp_path / "a.dscalar.nii",
    )
    result = decode_volume(detailed_atlas, path)
    assert (result.name, result.surface, result.words[0].word) == (
        "faces",
        "fs_LR 32k",
        "face",
    ) and result.peak[0] > 0

    table = {key: (name, (0, 0, 0, 1)) for key, name in enumerate(["???", "FFA", "amygdala"])}
    image = nib.Cifti2Image(
        np.float32((values > 2) + 2 * models.volume_mask), (nib.cifti2.LabelAxis(["a"], table), models)
    )
    face, emotion = decode_map(detailed_atlas, image, surrogates=19)
    assert (face.name, face.words[0].word, emotion.name, emotion.words[0].word) == (
        "FFA",
        "face",
        "amygdala",
        "emotion",
    )


def test_unsupported_mesh_is_named(tmp_path):
    nib.save(create_gifti(np.ones(163842, np.float32)), path := tmp_path / "a.L.164k_fs_LR.func.gii")
    models = create_cortex_axis(59292)
    images = {
        "GIFTI file on fs_LR 164k": path,
        "GIFTI file on a native or unknown mesh, with 1,234 vertices": create_gifti(
            np.ones(1234, np.float32)
        ),
        "CIFTI file on fs_LR 59k": nib.Cifti2Image(
            np.ones((1, len(models))), (nib.cifti2.ScalarAxis(["a"]), models)
        ),
    }
    for cause, image in images.items():
        with pytest.raises(VoxiconError, match=cause):
            read_decoding_input(image)


@pytest.mark.parametrize("header", ["// Reference=MNI\n// Study 1: tapping\n// Subjects=12\n", "x,y,z\n", ""])
def test_foci_without_text_are_decoded_as_density(detailed_atlas, tmp_path, header):
    separator = "," if header.startswith("x") else "\t"
    rows = "".join(separator.join(map(str, focus)) + "\n" for focus in [HAND, (-40, -20, 56), (-2, -6, 54)])
    (path := tmp_path / "foci.txt").write_text(header + rows)
    result = decode_volume(detailed_atlas, path, space="mni")
    assert result.kind == "foci" and result.words[0].word in MOTOR and "3 foci" in result.notes[0]
    assert np.linalg.norm(np.subtract(result.peak, HAND)) < 4


def test_real_cases(detailed_atlas, real_data):
    from_p, from_z, slab = (
        decode_volume(detailed_atlas, real_data / "cases" / f"{name}.nii.gz", surrogates=1000)
        for name in ("motor_p", "motor_z", "noise_slab_zero_padded")
    )
    assert from_p.words[0].word == from_z.words[0].word == "motor"
    assert from_p.is_significant and not slab.is_significant
