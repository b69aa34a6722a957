"""Writes an experiment, or the scores of external results, as a directory of tables, images and charts."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

lazy from matplotlib.figure import Figure

from atlas_core.ica.components import ComponentSet
from atlas_core.ica.conditions import list_conditions
from atlas_core.ica.experiment import Experiment
from atlas_core.ica.external_maps import ExternalMapScore, serialize_scores, tabulate_scores
from atlas_core.ica.files import (
    REQUIRED_FILES,
    TRIALS,
    list_legacy_data_files,
    write_component_files,
    write_data_files,
    write_records,
)
from atlas_core.ica.records import build_source_records, serialize_score_row
from atlas_core.ica.score import MEASURES
from atlas_core.ica.score_table import ScoreTable
from atlas_core.io.atomic import write_atomically
from atlas_core.io.output_directory import ExportKind, check_output_directory, write_directory_atomically
from atlas_core.progress import Progress, ignore_progress, scale_progress
from voxicon.rendering.charts.style import ChartStyle
lazy from voxicon.rendering.charts.bars import create_bar_chart
lazy from voxicon.rendering.charts.components import create_component_montage
lazy from voxicon.rendering.charts.figure import freeze_layout
lazy from voxicon.rendering.charts.order import create_criterion_chart, create_order_sweep_chart
lazy from voxicon.rendering.charts.sources import create_comparison_chart, create_sources_chart
lazy from voxicon.rendering.charts.sweep import create_sweep_chart

type ChartFactory = Callable[[ChartStyle], Figure]

FORMATS = ("png", "svg")
SCORE_JSON, SCORE_CSV = "tool_scores.json", "tool_scores.csv"


def _find_legacy_experiment_files(directory: Path) -> list[str]:
    charts = [f"{kind}_{measure}" for kind in ("bars", "sweep") for measure in MEASURES]
    chart_files = [
        f"{chart}.{suffix}" for chart in ("true_sources", "first_fit", *charts) for suffix in FORMATS
    ]
    data_files = list_legacy_data_files(directory)
    return data_files + chart_files if data_files else []


def _find_legacy_score_files(directory: Path) -> list[str]:
    names = [SCORE_JSON, SCORE_CSV, *(f"tool_fit.{suffix}" for suffix in FORMATS)]
    return names if all((directory / name).is_file() for name in names[:2]) else []


EXPERIMENT_EXPORT = ExportKind("simulation", TRIALS, _find_legacy_experiment_files)
SCORE_EXPORT = ExportKind("tool-scores", SCORE_JSON, _find_legacy_score_files)


def check_export_directory(directory: Path, *, overwrite: bool = False) -> None:
    """Raise before a long experiment the errors that `export_experiment` would raise after it."""
    check_output_directory(directory, EXPERIMENT_EXPORT, overwrite=overwrite, names=REQUIRED_FILES)


def export_experiment(
    experiment: Experiment,
    folder: Path | str,
    *,
    charts: bool = True,
    overwrite: bool = False,
    progress: Progress = ignore_progress,
    components: ComponentSet | None = None,
    external_scores: Sequence[ExternalMapScore] = (),
) -> None:
    """Write an experiment's tables, methods paragraph, charts, true sources and runs to a directory.

    Parameters
    ----------
    experiment : Experiment
        The result of `run_experiment`.
    folder : str or Path
        The output directory, which is created if needed.
    charts : bool
        Also write the charts, as PNG and SVG.
    overwrite : bool
        Replace the files that an earlier export's manifest lists. Other files are never changed.
    progress : callable, optional
        Called with a stage name and the completed fraction. It may raise `Cancelled`.
    components : ComponentSet, optional
        A result of `inspect_components`, whose maps, time courses, spectra and table are also written.
    external_scores : sequence of ExternalMapScore
        Results of `score_maps`, which become bars in the charts and rows of `scores.csv`.

    Raises
    ------
    VoxiconError
        If the directory cannot be written, or holds an export and `overwrite` is false.
    """
    directory, table = Path(folder), tabulate_scores(external_scores, experiment)
    with write_directory_atomically(directory, EXPERIMENT_EXPORT, overwrite=overwrite) as staged:
        write_data_files(experiment, staged, directory, scale_progress(progress, 0, 0.2))
        if external_scores:
            write_records(staged / "scores.csv", list(map(serialize_score_row, table.rows)))
        if components:
            write_component_files(components, staged)
        if charts:
            factories = dict(
                _iterate_charts(experiment, table, components, scale_progress(progress, 0.2, 0.2))
            )
            _write_charts(factories, staged, scale_progress(progress, 0.2, 1))


def export_scores(
    scores: Sequence[ExternalMapScore],
    table: ScoreTable | None,
    directory: Path,
    *,
    charts: bool = True,
    overwrite: bool = False,
    progress: Progress = ignore_progress,
) -> None:
    """Write external results. The files name the maps and the run without their directories."""
    scores = [
        replace(each, maps_file=Path(each.maps_file.name), run_file=Path(each.run_file.name))
        for each in scores
    ]
    factories: dict[str, ChartFactory] = {
        "tool_fit" + f"_{number}" * (number > 1): partial(
            create_comparison_chart, score.comparison, score.format_description()
        )
        for number, score in enumerate(scores, 1)
    }
    records = [
        record | {"name": score.name} for score in scores for record in build_source_records(score.comparison)
    ]
    with write_directory_atomically(directory, SCORE_EXPORT, overwrite=overwrite) as staged:
        (staged / SCORE_JSON).write_text(
            json.dumps(serialize_scores(scores, table), indent=2), encoding="utf-8"
        )
        write_records(staged / SCORE_CSV, records)
        if table:
            write_records(staged / "tool_conditions.csv", list(map(serialize_score_row, table.rows)))
            factories |= {
                f"tool_bars_{key}": partial(create_bar_chart, table, key) for key in ("kl", "spatial_r")
            }
        if charts:
            _write_charts(factories, staged, progress)


def save_chart(factory: ChartFactory, path: Path, *, overwrite: bool = False) -> None:
    """Write one chart, in the format of the suffix of `path`."""
    with write_atomically(path, overwrite=overwrite) as staged:
        _write_figure(factory(ChartStyle(dpi=300)), staged)


def _iterate_charts(
    experiment: Experiment, table: ScoreTable, components: ComponentSet | None, progress: Progress
) -> Iterator[tuple[str, ChartFactory]]:
    settings = experiment.settings
    first = list_conditions(settings.snrs, settings.fwhms)[0]
    comparison = experiment.compare_with_truth(first, 1, progress)
    yield "true_sources", partial(create_sources_chart, experiment.simulation.truth)
    yield (
        "first_fit",
        partial(create_comparison_chart, comparison, experiment.format_fit_description(first, 1)),
    )
    for measure in MEASURES:
        yield f"bars_{measure}", partial(create_bar_chart, table, measure)
        if settings.sweep_snrs:
            yield f"sweep_{measure}", partial(create_sweep_chart, experiment, measure)
    if experiment.has_order_estimates:
        yield "order_criterion", partial(create_criterion_chart, experiment)
    if settings.sweep_orders:
        yield "order_sweep", partial(create_order_sweep_chart, experiment)
    if components:
        yield "components", partial(create_component_montage, components)


def _write_charts(factories: Mapping[str, ChartFactory], directory: Path, progress: Progress) -> None:
    for index, (name, factory) in enumerate(factories.items()):
        progress("Drawing charts", index / len(factories))
        figure = factory(ChartStyle())
        freeze_layout(figure)
        for suffix in FORMATS:
            _write_figure(figure, directory / f"{name}.{suffix}")


def _write_figure(figure: Figure, path: Path) -> None:
    """Render in memory, so that a write error leaves no open file in the renderer."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower())
    path.write_bytes(buffer.getvalue())
