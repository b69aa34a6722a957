"""The simulator tab's state, and the methods that change it."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PyQt6.QtCore import QObject, pyqtSignal

from atlas_core.errors import VoxiconError
from atlas_core.ica.claims import Verdict, judge_claims
from atlas_core.ica.components import inspect_components
from atlas_core.ica.experiment import Experiment, run_experiment
from atlas_core.ica.external_maps import ExternalMapScore, check_result_count, score_maps
from atlas_core.ica.methods import format_experiment_methods
from atlas_core.ica.recommendation import Recommendation, recommend_pipeline
from atlas_core.ica.score_table import ScoreTable, build_score_table
from atlas_core.ica.settings import Settings, get_data_defaults, get_field_values
from atlas_core.ica.simulation import Simulation, create_simulation
from atlas_core.progress import Progress, scale_progress
from voxicon.gui.state.jobs import JobRunner
from voxicon.gui.widgets.controls import create_single_shot_timer
from voxicon.rendering.experiment_export import check_export_directory, export_experiment

PREVIEW_DELAY_MS = 200


class Results(NamedTuple):
    """An experiment, and the summaries that are computed in its job."""

    requested_settings: Settings
    experiment: Experiment
    table: ScoreTable
    verdicts: list[Verdict]
    recommendation: Recommendation
    methods: str


class SimulatorState(QObject):
    settings_changed = pyqtSignal()  # or `error_message`
    settings_replaced = pyqtSignal()  # other than by editing one field
    preview_changed = pyqtSignal()
    experiment_changed = pyqtSignal()
    external_scores_changed = pyqtSignal()
    table_changed = pyqtSignal()
    exported = pyqtSignal(Path)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = JobRunner(self)
        self.settings = Settings()  # the last valid settings
        self.draft = get_field_values(self.settings)  # the form's values; a VoxiconError for an invalid one
        self.error_message = ""
        self.preview: Simulation | None = None
        self.results: Results | None = None
        self.external_scores: list[ExternalMapScore] = []
        self.tabulated_scores: list[ExternalMapScore] = []  # those that are rows of `table`
        self.table: ScoreTable | None = None
        self.has_unexported_results = False
        self._job_is_experiment = False

        self._preview_jobs = JobRunner(self)
        self._preview_jobs.failed.connect(self._handle_preview_error)
        self._preview_timer = create_single_shot_timer(self, 0, self._start_preview)
        self._preview_timer.start()

    @property
    def experiment(self) -> Experiment | None:
        return self.results.experiment if self.results else None

    @property
    def is_running(self) -> bool:
        return self.jobs.busy and self._job_is_experiment

    @property
    def out_of_date(self) -> bool:
        return self.results is not None and self.results.requested_settings != self.settings

    def edit_settings(self, **changes: Any) -> None:
        self.draft |= changes
        self._preview_jobs.cancel()
        self._preview_timer.stop()
        errors = (str(value) for value in self.draft.values() if isinstance(value, VoxiconError))
        self.error_message = next(errors, "")
        if not self.error_message:
            try:
                self.settings = Settings(**self.draft)
                self._preview_timer.start(PREVIEW_DELAY_MS)
            except VoxiconError as error:
                self.error_message = str(error)
        self.settings_changed.emit()

    def replace_settings(self, settings: Settings) -> None:
        self.edit_settings(**get_field_values(settings))
        self.settings_replaced.emit()

    def set_real_run(self, path: Path | None, *, hybrid: bool) -> None:
        """Switching to or from hybrid data resets the settings whose defaults and units depend on it."""
        defaults = get_data_defaults(hybrid=hybrid) if hybrid != self.draft["hybrid"] else {}
        if hybrid and path != self.draft["real_run"]:
            defaults["tr"] = None  # a typed TR describes the previous run
        self.edit_settings(real_run=path, hybrid=hybrid, **defaults)
        self.settings_replaced.emit()

    def start_experiment(self) -> None:
        self._job_is_experiment = True
        self.jobs.start(partial(_compute_results, self.settings), self._set_results)

    def start_export(self, directory: Path, *, overwrite: bool) -> None:
        """Export the experiment, its recommended pipeline's components and the tabulated external results."""
        experiment, scores = self.experiment, self.tabulated_scores
        assert experiment is not None

        def write_export(progress: Progress) -> None:
            check_export_directory(directory, overwrite=overwrite)
            export_experiment(
                experiment,
                directory,
                overwrite=overwrite,
                components=inspect_components(experiment, progress=scale_progress(progress, 0, 0.2)),
                external_scores=scores,
                progress=scale_progress(progress, 0.2, 1),
            )

        self._job_is_experiment = False
        self.jobs.start(write_export, lambda _: self._mark_exported(directory))

    def start_scoring(self, maps_file: Path, run_file: Path) -> None:
        result_count = len(self.external_scores) + 1

        def score_result(progress: Progress) -> ExternalMapScore:
            check_result_count(result_count)
            progress("Scoring the maps", 0.2)
            return score_maps(maps_file, run_file)

        self._job_is_experiment = False
        self.jobs.start(score_result, lambda score: self._set_external_scores([*self.external_scores, score]))

    def remove_external_score(self, score: ExternalMapScore) -> None:
        self._set_external_scores([each for each in self.external_scores if each is not score])

    def _start_preview(self) -> None:
        settings = self.settings
        self._preview_jobs.start(lambda _: create_simulation(settings), self._set_preview)

    def _set_preview(self, simulation: Simulation | None) -> None:
        self.preview = simulation
        self.preview_changed.emit()

    def _handle_preview_error(self, error: VoxiconError) -> None:
        self.error_message = str(error)
        self._set_preview(None)
        self.settings_changed.emit()

    def _set_results(self, results: Results) -> None:
        self.results, self.has_unexported_results = results, True
        self._update_table()
        self.experiment_changed.emit()

    def _set_external_scores(self, scores: list[ExternalMapScore]) -> None:
        self.external_scores = scores
        self._update_table()
        self.external_scores_changed.emit()

    def _mark_exported(self, directory: Path) -> None:
        self.has_unexported_results = False
        self.exported.emit(directory)

    def _update_table(self) -> None:
        """Without an experiment, the first external result's export supplies the simulator's rows."""
        scores = [score for score in self.external_scores if score.snr is not None]
        self.table, self.tabulated_scores = None, []
        if self.results:
            self.table, truth = self.results.table, self.results.experiment.simulation.truth
        elif scores:
            self.table, truth = scores[0].export_table, scores[0].comparison.truth
        if self.table:
            self.tabulated_scores = [score for score in scores if score.is_comparable(self.table, truth.maps)]
            self.table = self.table.add_rows([score.to_row() for score in self.tabulated_scores])
        self.table_changed.emit()


def _compute_results(settings: Settings, progress: Progress) -> Results:
    experiment = run_experiment(settings, progress)
    return Results(
        settings,
        experiment,
        build_score_table(experiment),
        judge_claims(experiment),
        recommend_pipeline(experiment),
        format_experiment_methods(experiment),
    )
