"""voxicon simulate: run the ICA experiment, or score other tools' component maps."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from atlas_core.errors import VoxiconError
from atlas_core.ica.settings import (
    AUTO,
    DEFAULT_SWEEP_ORDERS,
    DEFAULT_SWEEP_SNRS,
    FWHM_UNITS,
    NOISE_NAMES,
    SOURCE_NAMES,
    Settings,
    list_default_sweep_orders,
    load_settings,
)
from atlas_core.progress import scale_progress
from voxicon.cli.output import print_json, print_note, show_progress_bar
lazy from atlas_core.ica.components import inspect_components, parse_pipeline_code
lazy from atlas_core.ica.experiment import run_experiment
lazy from atlas_core.ica.external_maps import (
    check_result_count,
    score_maps,
    serialize_scores,
    tabulate_scores,
)
lazy from atlas_core.ica.measured_run import read_measured_run
lazy from atlas_core.ica.records import build_component_records, serialize_experiment
lazy from voxicon.cli.simulate_output import print_components, print_experiment, print_scores
lazy from voxicon.rendering.experiment_export import check_export_directory, export_experiment, export_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_settings_arguments(parser)
    group = parser.add_argument_group("scoring other tools")
    group.add_argument(
        "--score",
        type=Path,
        nargs="+",
        action="extend",
        metavar="MAPS",
        help="each tool's component maps, or its MELODIC directory",
    )
    group.add_argument(
        "--against",
        type=Path,
        nargs="+",
        action="extend",
        metavar="RUN",
        help="the exported run that they analysed, or one for each",
    )
    parser.add_argument(
        "--components",
        nargs="?",
        const="",
        metavar="CODE",
        help="list every component of trial 1 of this pipeline, such as IP2 (alone: the recommended one)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="write tables, images and charts here"
    )
    parser.add_argument("--no-charts", action="store_true", help="write no charts to DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export in DIR")


def run_command(arguments: argparse.Namespace) -> None:
    if arguments.score or arguments.against:
        _score_external_maps(arguments)
    else:
        _run_simulation(arguments, _resolve_settings(arguments))
    if arguments.output:
        print_note(f"Wrote {arguments.output}")


def _add_settings_arguments(parser: argparse.ArgumentParser) -> None:
    preset = Settings()
    group = parser.add_argument_group("settings", "The defaults are the paper's preset.")
    group.add_argument("--settings", type=Path, metavar="JSON", help="start from saved settings")

    def add_setting(
        flag: str, name: str, metavar: str | tuple[str, ...], description: str, hybrid: str = ""
    ) -> None:
        default = getattr(preset, name)
        values = default if isinstance(default, tuple) else [default]
        count = len(metavar) if isinstance(metavar, tuple) else "+" if values is default else None
        default_text = " ".join(f"{value:g}" for value in values) + (hybrid and f"; hybrid: {hybrid}")
        parse_value = _parse_order if name == "order" else type(values[0])
        group.add_argument(
            flag,
            dest=name,
            type=parse_value,
            nargs=count,
            metavar=metavar,
            help=f"{description} ({default_text})",
        )

    add_setting("--trials", "trials", "N", "trials of each condition")
    add_setting("--seed", "seed", "S", "seed of all random numbers")
    add_setting("--size", "size", "N", "voxels along each side of the slice")
    add_setting("--volumes", "volumes", "N", "volumes in the run", "all")
    add_setting("--tr", "tr", "SECONDS", "repetition time", "from the header")
    add_setting("--snr", "snrs", "SNR", "SD of the signal over SD of the noise")
    add_setting("--fwhm", "fwhms", "FWHM", "smoothing, in voxels", "0 4 8, in mm")
    group.add_argument("--fwhm-unit", choices=FWHM_UNITS, help="overrides the unit of --fwhm")
    add_setting("--order", "order", "N|auto", "number of components; auto estimates it in each trial", AUTO)
    add_setting("--noise-mix", "noise_mix", tuple(map(str.upper, NOISE_NAMES)), "relative variances")
    add_setting("--amplitudes", "amplitudes", tuple(map(str.upper, SOURCE_NAMES)), "relative SDs")
    for flag, name, metavar, noun, defaults, hybrid in (
        ("--sweep", "sweep_snrs", "SNR", "SNRs", DEFAULT_SWEEP_SNRS, ""),
        ("--order-sweep", "sweep_orders", "N", "model orders", DEFAULT_SWEEP_ORDERS, "; hybrid: 4 to 40"),
    ):
        description = (
            f"also run these {noun}, for curves (alone: {' '.join(f'{each:g}' for each in defaults)}{hybrid})"
        )
        group.add_argument(
            flag, dest=name, type=type(defaults[0]), nargs="*", metavar=metavar, help=description
        )
    run = group.add_mutually_exclusive_group()
    run.add_argument("--noise-run", type=Path, metavar="NIFTI", help="take scanner noise from this 4D run")
    run.add_argument(
        "--hybrid",
        dest="hybrid_run",
        type=Path,
        metavar="NIFTI",
        help="add 3D sources to this 4D run, and analyse it within a brain mask",
    )


def _parse_order(text: str) -> int | str:
    """Text that is not an integer is validated by Settings."""
    try:
        return int(text)
    except ValueError:
        return text.lower()


def _collect_overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    provided = {field.name: getattr(arguments, field.name, None) for field in fields(Settings)}
    if arguments.sweep_snrs == []:
        provided["sweep_snrs"] = DEFAULT_SWEEP_SNRS
    if real_run := arguments.noise_run or arguments.hybrid_run:
        provided |= {"real_run": real_run, "hybrid": arguments.hybrid_run is not None}
    return {name: value for name, value in provided.items() if value is not None}


def _resolve_settings(arguments: argparse.Namespace) -> Settings:
    overrides = _collect_overrides(arguments)
    settings = load_settings(arguments.settings, **overrides) if arguments.settings else Settings(**overrides)
    if settings.hybrid and {"size", "noise_mix"} & overrides.keys():
        raise VoxiconError("Hybrid data takes its size and noise from the run: omit --size and --noise-mix.")
    if arguments.sweep_orders == []:
        volume_count = settings.volumes or read_measured_run(settings.real_run).volume_count
        return replace(settings, sweep_orders=list_default_sweep_orders(volume_count, hybrid=settings.hybrid))
    return settings


def _run_simulation(arguments: argparse.Namespace, settings: Settings) -> None:
    if arguments.components:
        parse_pipeline_code(arguments.components, settings)
    if arguments.output:
        check_export_directory(arguments.output, overwrite=arguments.overwrite)
    components, fit_fraction = None, 0.7 if arguments.output else 1
    with show_progress_bar() as progress:
        experiment = run_experiment(settings, scale_progress(progress, 0, fit_fraction))
        if arguments.components is not None:
            step = scale_progress(progress, fit_fraction, fit_fraction)
            components = inspect_components(experiment, arguments.components, progress=step)
        if arguments.output:
            export_experiment(
                experiment,
                arguments.output,
                charts=not arguments.no_charts,
                overwrite=arguments.overwrite,
                progress=scale_progress(progress, fit_fraction, 1),
                components=components,
            )
    if experiment.settings.tr != settings.tr:
        print_note(f"The TR is {experiment.settings.tr:g} s, from the run's header.")
    if arguments.json:
        document = serialize_experiment(experiment)
        print_json(document | {"components": build_component_records(components)} if components else document)
    else:
        print_experiment(experiment)
        if components:
            print_components(components)


def _score_external_maps(arguments: argparse.Namespace) -> None:
    if not (arguments.score and arguments.against):
        raise VoxiconError(
            "Scoring needs both --score MAPS and --against RUN, the run that the tool analysed."
        )
    if arguments.settings or arguments.components or _collect_overrides(arguments):
        raise VoxiconError(
            "--score reads the truth from the run's export directory, so it takes no settings."
        )
    maps_files = arguments.score
    run_files = arguments.against * len(maps_files) if len(arguments.against) == 1 else arguments.against
    if len(run_files) != len(maps_files):
        raise VoxiconError(f"--against needs 1 run or {len(maps_files)}, but has {len(run_files)}.")
    check_result_count(len(maps_files))
    scores = list(map(score_maps, maps_files, run_files, strict=True))
    tabulated = [score for score in scores if score.snr is not None]
    table = tabulate_scores(tabulated) if tabulated else None
    if arguments.output:
        export_scores(
            scores, table, arguments.output, charts=not arguments.no_charts, overwrite=arguments.overwrite
        )
    if arguments.json:
        print_json(serialize_scores(scores, table))
    else:
        print_scores(scores, table, with_components=arguments.components is not None)
    for score in scores:
        for warning in score.notes:
            print_note(f"{score.name}: {warning}")
