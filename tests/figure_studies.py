"""Studies with made-up results, so that figures can be tested without simulating."""

import math
import re
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
from matplotlib.text import Text
from scipy.special import stdtrit
from workflows import small_study, write_study

import duelbudget
from duelbudget.analysis.summary import Score, Summary
from duelbudget.api.figures import draw_figure, write_figure
from duelbudget.model.runs import Runs
from duelbudget.pipeline.finished import NO_ADVICE
from duelbudget.report.figures.data import FigureData
from duelbudget.study.design import joint_point

RUNS, SD = 4, 2.0
RUNS_MARGIN = stdtrit(RUNS - 1, 0.975) * SD / math.sqrt(RUNS)
LUCK = SD * math.sqrt(3 / 4) * np.array([1, 1, -1, -1])  # of each run, at every grid point


class MadeUp:
    """Every regret grows evenly, to `regret(policy, point)` at the horizon. OPT is the horizon."""

    def __init__(self, folder, regret=lambda policy, point: 10.0 * len(policy), **keys):
        self.folder = folder
        study = duelbudget.load(write_study(folder / "study.yaml", small_study(**keys)))
        self.design = design = study._design
        self.summaries = [self._summary(experiment, regret) for experiment in design.scored()]

        optima = {
            index: {"borda": duelbudget.solve(study._problem(problem))}
            for index, problem in enumerate(design.problems)
            if not index or not problem.point
        }
        problems = design, study._instances, optima
        self.data = FigureData(*problems, self._runs, NO_ADVICE, self.summaries, [])
        self.drawings, self.figure = self.data.drawings, partial(draw_figure, self.data)

    def write(self, name, folder="figures"):
        files, caption = write_figure(self.data, name, self.folder / folder)
        return SimpleNamespace(files=files, **vars(caption))

    def _runs(self, experiment):
        summary = self.summaries[list(self.design.scored()).index(experiment)]
        reward = np.add.outer(LUCK, summary.scores["borda"].mean)[:, :, None].repeat(2, axis=2)
        spend = np.tile(np.transpose(summary.spend_mean), (RUNS, 1, 1))
        return Runs(np.array(summary.checkpoints), reward, spend, *[None] * 6)

    def _summary(self, experiment, regret):
        problem, count = self.design.problems[experiment.problem], experiment.checkpoints
        rounds = [problem.horizon * (n + 1) // count for n in range(count)]
        final = regret(experiment.policy, joint_point(problem.point, experiment.point))
        rewards = [at - final * at / problem.horizon for at in rounds]
        score = Score(problem.horizon, "opt", None, rewards, [SD] * count, rounds)
        spend = [[budget * at / problem.horizon for at in rounds] for budget in problem.budget]
        who = (
            experiment.problem,
            problem.instance,
            problem.point,
            experiment.policy,
            experiment.point,
            self.design.policies[experiment.policy].oracle,
        )
        runs = RUNS, RUNS_MARGIN / SD, problem.horizon, rounds
        totals = {"borda": score}, spend, [[0] * count] * len(spend)
        return Summary(*who, *runs, *totals, key=experiment.key)


def legend_of(figure):
    return [text.get_text().replace("\n", " ") for text in figure.legends[0].get_texts()]


def text_faults(figure):
    """The texts that leave the page, and the pairs of upright texts that overlap."""
    figure.draw_without_rendering()
    legends = [*figure.legends, *filter(None, (panel.get_legend() for panel in figure.axes))]
    texts = [*figure.texts, *(text for legend in legends for text in legend.get_texts())]
    for panel in figure.axes:
        texts += [panel.title, *panel.texts]
        for along, axis in enumerate((panel.xaxis, panel.yaxis)):
            low, high = sorted(axis.get_view_interval())
            labels = axis.get_majorticklabels()
            texts += [label for label in labels if low <= label.get_position()[along] <= high]
            texts += [axis.label, axis.get_offset_text()]
    boxes = {text: Text.get_window_extent(text).padded(-2) for text in texts if text.get_text()}
    faults = [
        t.get_text() for t, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4
    ]
    pairs = combinations((text for text in boxes if text.get_rotation() % 90 == 0), 2)
    return faults + [(a.get_text(), b.get_text()) for a, b in pairs if boxes[a].overlaps(boxes[b])]


def page_size(pdf):
    """In points."""
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf.read_bytes())
    return float(box[1]), float(box[2])
