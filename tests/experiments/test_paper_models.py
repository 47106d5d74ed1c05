from dataclasses import replace
from functools import partial

import pytest
import torch
from scipy import stats

from trainer.experiments import models, objectives
from trainer.experiments.bench import Bench, score, seeded
from trainer.experiments.parts.convolutional import ConvNetwork, Line
from trainer.experiments.parts.latents import LocalisedHead
from trainer.experiments.parts.likelihoods import (
    Bernoulli,
    BernoulliGamma,
    Categorical,
    Gamma,
    Gaussian,
)
from trainer.experiments.parts.mlp import MlpNetwork
from trainer.experiments.tasks import curves, fields
from trainer.experiments.tasks.gaussian_process import EqProcess, EqTasks
from trainer.experiments.tasks.task import Layout, Points, Task

CONV = {each: ConvNetwork(each, 0.5, (8, 8), (1,), latent_channels=2, rank=3) for each in (1, 2)}
MLP = {each: MlpNetwork(each, width=16, latent_channels=4, rank=3) for each in (1, 2)}
FAMILY = [models.cnp, models.gnp, models.np, models.corr_np]
AUTOENCODERS = [models.latent_autoencoder, models.latent_deterministic_autoencoder]
CONVOLUTIONAL = [(build, network) for build in FAMILY for network in CONV.values()]
EVERY = CONVOLUTIONAL + [(build, each) for build in FAMILY + AUTOENCODERS for each in MLP.values()]


def label(value):
    return getattr(value, "__name__", None) or f"{type(value).__name__}{value.dimensions}"


@pytest.fixture(autouse=True)
def _no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def stirred(model):
    """Residual blocks start as the identity, which would hide their convolutions."""
    for tensor in model.parameters():
        tensor += 0.1 * torch.randn_like(tensor)
    return model


def task_of(dimensions, targets=7):
    return EqTasks(EqProcess(1, 0.05), Layout(dimensions, -2, 2, 6, 10, targets))(3)


def predicted(model, task):
    return seeded(lambda: model.predict(task, 2))


def moved(task, by):
    return task.map(lambda points: Points(points.x + by, points.y))


@pytest.mark.parametrize(("build", "network"), EVERY, ids=label)
def test_the_order_of_points_does_not_matter_but_their_values_do(build, network):
    model, task = stirred(build(network)), task_of(network.dimensions)
    before = predicted(model, task)
    flipped = task.map(lambda points: Points(points.x.flip(1), points.y.flip(1)))
    torch.testing.assert_close(predicted(model, flipped).flip(2), before, atol=1e-4, rtol=1e-4)

    negated = Task(*(Points(points.x, -points.y) for points in (task.context, task.targets)))
    assert torch.equal(predicted(model, replace(task, targets=negated.targets)), before)
    assert (predicted(model, replace(task, context=negated.context)) - before).abs().max() > 1e-3


@pytest.mark.parametrize(("build", "network"), CONVOLUTIONAL, ids=label)
def test_a_shift_by_whole_cells_shifts_the_prediction(build, network):
    model, task = stirred(build(network)), task_of(network.dimensions)
    shifted = moved(task, torch.tensor([10.5, -3.0][: network.dimensions]))
    torch.testing.assert_close(predicted(model, shifted), predicted(model, task), atol=1e-3, rtol=0)


@pytest.mark.parametrize(("build", "network"), CONVOLUTIONAL, ids=label)
def test_so_does_a_shift_inside_one_window(build, network):
    """Here the lattice stays put, so it is the convolutions that must carry the shift."""
    model, task = stirred(build(network)), task_of(network.dimensions)
    corners = torch.tensor([-12.0, 12.0])[:, None].expand(3, 2, network.dimensions)

    def at_mean_latent(task):
        pinned = task.context.joined(Points(corners, torch.full((3, 2), torch.nan)))
        prior = model.prior(replace(task, context=pinned))
        return model.decode(prior, prior.latent and prior.latent.mean[None], task.targets.x)

    shifted = moved(task, torch.tensor([2.0, -1.0][: network.dimensions]))
    torch.testing.assert_close(at_mean_latent(shifted), at_mean_latent(task), atol=1e-3, rtol=0)


def test_an_mlp_is_not_equivariant():
    model, task = models.cnp(MLP[1]), task_of(1)
    assert (predicted(model, moved(task, 10)) - predicted(model, task)).abs().max() > 0.01


def test_a_line_interpolates_within_each_task():
    line, x = Line(0.5, -4, 0, 8, 1), torch.tensor([[[-1.6], [0.3]], [[1.7], [0.0]]])
    centres = line.centres_km(x.device)[0, :, :1]
    got = line.surround(x).gather(torch.cat([centres, centres + 100]))
    assert got[:, 0].tolist() == pytest.approx([-1.6, 0.3, 101.7, 100])
    assert line.holds(torch.tensor([[[1.7], [1.8]]])).tolist() == [[True, False]]


@pytest.mark.parametrize(
    ("build", "network", "weights"),
    [
        (models.corr_np, models.THESIS_REGRESSION, 2_289_316),
        (models.corr_np, models.THESIS_1D, 202_371),
        (models.corr_np, models.THESIS_2D, 869_251),
        (models.cnp, models.THESIS_2D, 411_619),
    ],
)
def test_the_thesis_sizes_have_about_its_weights(build, network, weights):
    assert sum(map(torch.numel, build(network).parameters())) == pytest.approx(weights, rel=0.05)


def test_the_autoencoder_averages_means_and_deviations():
    model, task = models.latent_autoencoder(MLP[1]), task_of(1)

    def latent(*points):
        chosen = Points(task.context.x[:, points], task.context.y[:, points])
        found = model.prior(replace(task, context=chosen)).latent
        return torch.stack([found.mean, found.variance.sqrt()])

    torch.testing.assert_close(latent(0, 1), (latent(0) + latent(1)) / 2, atol=1e-4, rtol=0)


def test_likelihoods_are_scipys():
    raw, y = torch.tensor([0.3, -0.4, 1.0]), torch.tensor(2.0)
    amount = Gamma().given(raw)
    density = stats.gamma(amount.concentration, scale=1 / amount.rate).logpdf(2)
    wet = raw[2].sigmoid()
    for likelihood, value, wanted in [
        (Gaussian(), y, stats.norm(0.3, 0.01 + raw[1].exp().log1p()).logpdf(2)),
        (Bernoulli(), y / 2, raw[0].sigmoid().log()),
        (Categorical(3), y, raw.log_softmax(0)[2]),
        (BernoulliGamma(), y, wet.log() + density),
        (BernoulliGamma(), 0 * y, (1 - wet).log()),
    ]:
        assert float(likelihood.given(raw).log_prob(value)) == pytest.approx(float(wanted), 1e-4)
    assert Gamma().given(torch.tensor([-50.0, 0])).concentration >= 1


@pytest.mark.parametrize("build", [models.np, models.corr_np, models.latent_autoencoder])
def test_the_estimates_agree_and_the_elbo_lies_under_them(build):
    model = stirred(build(MLP[1] if build in AUTOENCODERS else CONV[1]))
    task = task_of(1, targets=2)
    sampled = objectives.Sampled(1000)(model, task)
    for other in (objectives.ImportanceSampled(1000), objectives.SampledInGroups(1000, size=2)):
        torch.testing.assert_close(other(model, task), sampled, atol=0.06, rtol=0)
    bound = objectives.elbo(model, task[torch.arange(3).repeat(100)]).view(100, 3).mean(0)
    assert (bound < sampled).all()


def test_separate_models_split_occurrence_from_amount():
    model, task = models.thesis_rain(replace(CONV[2], spacing=8)), fields.relu_rain(2)
    (_, wet), (_, amounts) = model.parts(task)
    assert torch.equal(wet.context.present, task.context.present)
    assert torch.equal(wet.targets.y == 1, amounts.targets.present)
    assert torch.equal(amounts.context.present, task.context.y > 0)
    assert 0 < (model.members(task, 5) == 0).float().mean() < 1


def test_a_localised_latent_forgets_with_distance():
    network = replace(CONV[2], spacing=4)
    model = models.with_latent(
        network, LocalisedHead(8, 2, [10.0]), Gaussian(), deterministic_path=True
    )
    latent = model.prior(fields.gamma_process(1)).latent
    even = replace(latent, variance=0 * latent.variance, loadings=torch.ones_like(latent.loadings))
    correlation = even.sample(400)[:, 0, [0, 1, 15], 0].T.corrcoef()[0]
    assert correlation.tolist() == pytest.approx([1, 0.92, 0], abs=0.12)


def test_what_cannot_be_composed_is_refused():
    with pytest.raises(ValueError, match="is Gaussian"):
        models.gnp(MLP[1], Bernoulli())
    with pytest.raises(TypeError, match="no exact likelihood"):
        objectives.exact(models.np(MLP[1]), task_of(1))


@pytest.mark.parametrize(
    ("build", "likelihood", "source", "network", "guess"),
    [
        (models.corr_np, Gaussian(), curves.eq, replace(CONV[1], spacing=0.125), -1.44),
        (
            models.cnp,
            Categorical(3),
            partial(fields.gp_cutoff, classes=3),
            replace(CONV[2], spacing=4),
            -1.1,
        ),
    ],
)
def test_a_short_run_beats_ignoring_the_context(
    tmp_path, build, likelihood, source, network, guess
):
    bench = Bench(tmp_path)
    with torch.enable_grad():
        lesson = bench.lesson(lambda: build(network, likelihood), source, tasks_per_step=8)
        model = bench.train("short", lesson, bench.steps(80, 0.02, validations=1))
    assert score(model, bench.test_tasks(source, 16)).mean() > guess + 0.2
