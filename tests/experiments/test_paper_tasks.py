import numpy as np
import pytest
import torch
from scipy import stats

from trainer.experiments.tasks import curves, fields
from trainer.experiments.tasks.gaussian_process import VaryingKernels


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_the_ceiling_is_the_textbook_posterior():
    task = curves.eq(1)
    points = task.context.joined(task.targets)
    x, y = (each[points.present].double().numpy() for each in (points.x, points.y))
    n = int(task.context.present.sum())
    k = np.exp(-((x - x.T) ** 2) / (2 * 0.25**2)) + 0.05 * np.eye(len(x))
    gain = np.linalg.solve(k[:n, :n], k[:n, n:]).T
    wanted = stats.multivariate_normal(gain @ y[:n], k[n:, n:] - gain @ k[:n, n:]).logpdf(y[n:])
    assert float(curves.eq.process.log_likelihood(task)) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(
    ("source", "mean", "variance"),
    [
        (curves.eq, 0, 1.05),
        (curves.sawtooth, 0.5, 0.080),
        (curves.bimodal_sinusoid, 0, 7 / 6 + 0.21),
        (curves.two_gaussians, 0.5, 0.25),
        (VaryingKernels(10), 0, 0.37),
    ],
)
def test_curves_have_the_moments_of_their_definitions(source, mean, variance):
    y = source(1000).targets.y
    assert float(y.mean()) == pytest.approx(mean, abs=0.07)
    assert float(y.var()) == pytest.approx(variance, rel=0.12)


def test_the_mixture_has_few_points_and_its_classes_on_either_side():
    task = curves.two_gaussians(500)
    assert set(task.context.present.sum(1).tolist()) == set(range(5, 11))
    x, label = task.targets.x[..., 0], task.targets.y
    assert [float(x[label == each].mean()) for each in (0, 1)] == pytest.approx([-1, 1], abs=0.15)


def test_fields_are_cut_positive_or_partly_dry():
    assert float(fields.gp_cutoff(8).targets.y.mean()) == pytest.approx(0.5, abs=0.05)
    assert fields.gp_cutoff(2, classes=4).targets.y.unique().tolist() == [0, 1, 2, 3]
    assert float(fields.gamma_process(30).targets.y.log().std()) == pytest.approx(1, abs=0.15)
    rain_mm = fields.relu_rain(30).targets.y
    assert float((rain_mm == 0).float().mean()) == pytest.approx(0.5, abs=0.15)
    assert rain_mm[rain_mm != 0].min() >= 0.1
