"""Hybrid data: 3D sources in a measured run."""

import tracemalloc
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest

from atlas_core.errors import VoxiconError
from atlas_core.ica.conditions import Condition
from atlas_core.ica.experiment import run_experiment
from atlas_core.ica.grid import VoxelGrid
from atlas_core.ica.methods import format_experiment_methods
from atlas_core.ica.settings import Settings, load_settings, save_settings
from atlas_core.ica.simulation import create_simulation
from atlas_core.ica.source_maps import create_volume_maps
from voxicon.rendering.experiment_export import export_experiment


def create_ellipsoid_grid(voxel_size):
    shape = np.rint(np.divide([160, 192, 144], voxel_size)).astype(int)
    affine = nib.affines.from_matvec(np.diag(voxel_size), -(shape - 1) / 2 * voxel_size)
    points = nib.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))
    return VoxelGrid(np.linalg.norm(points / [68, 85, 60], axis=-1) < 1, affine)


def test_export_is_the_whole_run_plus_the_sources_with_its_affine(write_run, tmp_path):
    source = nib.load(write_run())
    oblique = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.1, 0.2, 0.3)) @ source.affine
    image = nib.Nifti1Image(source.get_fdata(dtype=np.float32), oblique, source.header)
    original = image.get_fdata().copy()
    result = run_experiment(Settings(real_run=image, hybrid=True, snrs=[0.6], fwhms=[4], trials=1))
    export_experiment(result, tmp_path / "out", charts=False)
    run, maps, mask = (
        nib.load(tmp_path / "out" / f"{name}.nii.gz")
        for name in ("run_snr-0.6", "true_maps", "analysis_mask")
    )
    for each in (run, maps, mask):
        np.testing.assert_allclose([each.get_sform(), each.get_qform()], [oblique] * 2, atol=1e-4)
    assert run.shape == image.shape and run.header.get_zooms()[3] == 1.5
    inside, added = mask.get_fdata() > 0, run.get_fdata() - original
    assert not added[~inside].any() and np.array_equal(image.get_fdata(), original)
    assert inside[20, 17].all() and not inside[:5].any()  # the cavity is filled, and the air excluded
    noise_sd = (original[inside] - original[inside].mean(axis=1, keepdims=True)).std()
    courses = np.loadtxt(tmp_path / "out" / "true_time_courses.csv", delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_allclose(added, 0.6 * noise_sd * maps.get_fdata() @ courses.T, atol=1e-3)
    assert added[inside].std() / noise_sd == pytest.approx(0.6, rel=1e-4)


def test_shared_smoothing_gives_each_trials_own_run(write_run):
    result = run_experiment(
        Settings(real_run=write_run(), hybrid=True, snrs=[1], fwhms=[0], order=4, trials=2)
    )
    run = result.simulation.generate_run(1, 2).astype(float)
    assert not np.allclose(run, result.simulation.generate_run(1, 1))
    run -= run.mean(axis=1, keepdims=True)
    rebuilt = result.rebuild_run(Condition("I", "P", 0, 1), 2, lambda *_: None)
    np.testing.assert_allclose(rebuilt.gram, run @ run.T, atol=0.01)


@pytest.mark.parametrize("voxel_size", [(4, 4, 4), (3, 3, 6)])
def test_blobs_are_spheres_in_mm(voxel_size):
    grid = create_ellipsoid_grid(voxel_size)
    weights = create_volume_maps(grid)[1].clip(max=0)  # the transient source's negative blob
    points = nib.affines.apply_affine(grid.affine, np.argwhere(grid.mask))
    assert np.sqrt(np.cov(points.T, aweights=-weights).diagonal()) == pytest.approx([7.4] * 3, abs=0.4)


def test_sources_do_not_depend_on_the_stored_axis_order():
    grid = create_ellipsoid_grid((4.1, 4.3, 4.7))
    sagittal = grid.create_image(grid.mask).as_reoriented([[2, -1], [0, 1], [1, -1]])
    other = VoxelGrid(sagittal.get_fdata() > 0, sagittal.affine)
    restored = nib.as_closest_canonical(other.create_image(other.unmask_rows(create_volume_maps(other))))
    correlations = np.corrcoef(restored.get_fdata()[grid.mask].T, create_volume_maps(grid))[:4, 4:]
    assert correlations.diagonal().min() > 0.9999


def test_voxel_size_in_metres_is_converted(write_run):
    source = nib.load(write_run())
    image = nib.Nifti1Image(source.dataobj, np.diag([0.002, 0.002, 0.004, 1]))
    image.header.set_xyzt_units("meter", "sec")
    grid = create_simulation(Settings(real_run=image, hybrid=True)).truth.grid
    assert grid.voxel_size == pytest.approx([2, 2, 4])


@pytest.mark.parametrize(
    "transform",
    [lambda data, head: data[15:23, 12:20], lambda data, head: data[..., :1].repeat(40, axis=-1).round()],
    ids=["small", "constant"],
)
def test_unusable_brain_is_rejected(write_run, transform):
    with pytest.raises(VoxiconError, match=r"run\.nii\.gz: the sources need a brain"):
        create_simulation(Settings(real_run=write_run(transform), hybrid=True))


def test_measured_run_gets_an_order_that_recovers_weak_sources(real_data):
    path = real_data / "fmri" / "run_6_slices.nii.gz"
    result = run_experiment(Settings(real_run=path, hybrid=True, snrs=[0.25], fwhms=[4], trials=1))
    (fit,) = result.fits[Condition("I", "P", 4, 0.25)]
    assert result.settings.volumes == 156 and result.simulation.truth.grid.mask.any(axis=(0, 1)).all()
    assert 10 <= fit.order <= 30 and fit.scores.spatial_r.mean() > 0.8


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_missing_values_in_the_brain_do_not_change_the_noise_level(write_run, value):
    def remove_values(data, head):
        data[..., 1, 3] = value  # a slice that realignment moved out of the field of view
        return data

    complete, incomplete = (
        run_experiment(Settings(real_run=path, hybrid=True, snrs=[1], fwhms=[0], trials=1))
        for path in (write_run(), write_run(remove_values, name="incomplete.nii"))
    )
    assert incomplete.simulation.noise_sd == pytest.approx(complete.simulation.noise_sd, rel=0.01)
    imputed_count = complete.simulation.truth.grid.mask[..., 1].sum()
    assert f"voxel's mean ({imputed_count} of these voxels)" in format_experiment_methods(incomplete)
    assert "Missing values" not in format_experiment_methods(complete)


@pytest.mark.parametrize(("time_unit", "expected"), [("unknown", 2.5), ("sec", 1)])
def test_a_header_tr_of_one_without_a_unit_is_not_used(write_run, time_unit, expected):
    source = nib.load(write_run())
    image = nib.Nifti1Image(source.dataobj, source.affine)
    image.header.set_xyzt_units("mm", time_unit)
    assert create_simulation(Settings(real_run=image, hybrid=True, tr=2.5)).truth.tr == expected


def test_peak_memory_does_not_grow_with_the_trial_count(write_run):
    settings = Settings(real_run=write_run(volume_count=100), hybrid=True, snrs=[1], fwhms=[4], order=4)
    peaks = []
    for trial_count in (1, 2, 10):  # the first run fills the caches
        tracemalloc.start()
        run_experiment(replace(settings, trials=trial_count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_hybrid_run_without_a_tr_is_refused(write_run, tmp_path):
    path = write_run(tr=0)
    save_settings(Settings(volumes=30), tmp_path / "synthetic.json")
    for settings in (
        Settings(real_run=path, hybrid=True),
        load_settings(tmp_path / "synthetic.json", real_run=path, hybrid=True),
    ):
        with pytest.raises(VoxiconError, match=r"no repetition time.*--tr"):
            create_simulation(settings)
