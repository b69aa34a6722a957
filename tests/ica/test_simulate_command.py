import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from voxicon.cli.main import main

SMALL = ["simulate", "--size", "24", "--volumes", "30", "--trials", "1"]


def test_the_document_has_every_condition(cli_json):
    document = cli_json("simulate", "--trials", 3, "--seed", 5)
    assert len(document["conditions"]) == 24
    assert document["conditions"][0].keys() >= {"code", "snr", "kl_mean", "kl_sd", "spatial_r"}
    assert [claim["letter"] for claim in document["claims"]] == list("abcdefg")
    assert "synthetic" in document["noise"]


def test_exported_settings_give_the_same_numbers_and_options_override_them(cli_json, tmp_path):
    options = (
        "--tr 1.5 --snr 1 --fwhm 1.5 --order 5 --noise-mix 1 2 0 --amplitudes 1 2 3 4 --seed 3 --sweep 2 4"
    )
    first = cli_json(*SMALL, *options.split(), "-o", tmp_path, "--no-charts")
    assert first["settings"]["noise_mix"] == [1, 2, 0]
    assert [row["code"] for row in first["conditions"]] == ["IP1.5", "FP1.5", "IC1.5", "FC1.5"]
    assert {row["snr"] for row in first["sweep"]} == {1, 2, 4}
    assert cli_json("simulate", "--settings", tmp_path / "settings.json") == first
    reseeded = cli_json("simulate", "--settings", tmp_path / "settings.json", "--seed", 0)
    assert reseeded["settings"] == first["settings"] | {"seed": 0}


def test_matplotlib_is_imported_lazily():
    script = "import sys, voxicon.rendering.experiment_export; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_charts_are_written_without_qt(tmp_path):
    script = "import sys; sys.modules['PyQt6'] = None; from voxicon.cli.main import main; sys.exit(main())"
    argv = [
        *SMALL,
        "--snr",
        "1",
        "--fwhm",
        "2",
        "--sweep",
        "--order-sweep",
        "3",
        "5",
        "--components",
        "-o",
        tmp_path,
    ]
    process = subprocess.run([sys.executable, "-c", script, *argv], capture_output=True)
    assert process.returncode == 0, process.stderr
    assert b"IP2" in process.stdout
    for chart in (
        "bars_kl",
        "sweep_kl",
        "true_sources",
        "first_fit",
        "order_criterion",
        "order_sweep",
        "components",
    ):
        assert imread(tmp_path / f"{chart}.png").std() > 0.05
        assert ElementTree.parse(tmp_path / f"{chart}.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(("option", "label"), [("--noise-run", "real scanner noise"), ("--hybrid", "hybrid")])
def test_measured_run_options(cli_json, real_data, option, label):
    run = real_data / "fmri" / "run_6_slices.nii.gz"
    document = cli_json("simulate", option, run, "--trials", 1, "--fwhm", 2)
    assert label in document["noise"]
    assert document["conditions"][0]["spatial_r"] > 0.9


def test_external_maps_are_scored(export_directory, tmp_path, capsys):
    maps, run = export_directory / "true_maps.nii.gz", export_directory / "run_snr-0.88.nii.gz"
    assert main(["simulate", "--score", str(maps), "--against", str(run), "-o", str(tmp_path)]) == 0
    assert "Amari index 0.000" in capsys.readouterr().out
    assert json.loads((tmp_path / "tool_scores.json").read_text())["spatial_r"] == pytest.approx(1)
    assert (tmp_path / "tool_fit.svg").is_file()


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--trials 0", "trials must be between 1 and"),
        ("--snr -1", "SNR must be between"),
        ("--order 40 --volumes 30", "below the number of volumes"),
        ("--size 100000", "image size must be between"),
        ("--noise-run absent.nii", "absent.nii"),
        ("--settings absent.json", "absent.json"),
        ("--hybrid run.nii --size 32", "omit --size"),
        ("--order many", "must be an integer or 'auto'"),
        ("--order-sweep 50 --volumes 30", "below the number of volumes"),
        ("--components XY2", "must be one of IP0"),
        ("--score a b c --against d e", "needs 1 run or 3"),
        ("--score maps.nii", "needs both"),
        ("--score maps.nii --against run.nii --trials 3", "takes no settings"),
    ],
)
def test_invalid_arguments_are_rejected(cli_error, argv, message):
    assert message in cli_error("simulate", *argv.split())


def test_existing_export_is_detected_before_fitting(cli_error, export_directory):
    assert "--overwrite" in cli_error("simulate", "--noise-run", "never read.nii", "-o", export_directory)


def test_auto_order_sweep_and_components(cli_json, tmp_path):
    options = "--size 32 --volumes 40 --trials 3 --fwhm 2 --order auto --order-sweep 2 6 --components fp2"
    document = cli_json("simulate", *options.split(), "-o", tmp_path, "--no-charts")
    assert {row["estimated_order"] for row in document["conditions"]} == {4}
    spatial_r = {row["order"]: row["spatial_r"] for row in document["order_sweep"] if row["code"] == "IP2"}
    assert spatial_r[2] < 0.7 and spatial_r[6] > 0.9
    assert min(document["order_criterion"][:21], key=lambda row: row["mdl"])["order"] == 4
    assert {row["source"] for row in document["components"]} == {"task", "transient", "motion", "function"}
    assert document["recommendation"]["text"] in (tmp_path / "methods.txt").read_text(encoding="utf-8")
    assert {"order_sweep.csv", "components.nii.gz"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="uses RLIMIT_FSIZE")
def test_write_error_in_an_image_gives_one_message(tmp_path):
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)); "
        "from voxicon.cli.main import main; sys.exit(main())"
    )
    argv = [*SMALL, "--snr", "1", "--fwhm", "2", "--no-charts", "-o", tmp_path]
    process = subprocess.run([sys.executable, "-B", "-c", script, *argv], capture_output=True, text=True)
    (message,) = process.stderr.splitlines()
    assert "Cannot write" in message and not any(tmp_path.iterdir())


def test_several_results_share_the_table(cli_json, export_directory):
    maps = export_directory / "true_maps.nii.gz"
    document = cli_json(
        "simulate", "--score", maps, maps, "--against", *sorted(export_directory.glob("run_*"))
    )
    single = [(row["snr"], row["kl_sd"]) for row in document["conditions"] if not row["has_error_bar"]]
    assert single == [(0.75, None), (0.88, None)] and len(document["conditions"]) == 18


def test_hybrid_defaults_follow_the_run_and_a_missing_tr_is_required(write_run, capsys):
    options = ["--snr", "1", "--fwhm", "0", "--trials", "1", "--order-sweep", "--json"]
    command = ["simulate", "--hybrid", str(write_run(volume_count=12, tr=0)), *options]
    assert main(command) == 1 and "no repetition time" in capsys.readouterr().err
    assert main([*command, "--tr", "2.5"]) == 0
    settings = json.loads(capsys.readouterr().out)["settings"]
    assert (settings["sweep_orders"], settings["tr"]) == ([4, 6, 10], 2.5)
