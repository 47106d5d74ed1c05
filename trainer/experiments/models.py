"""The papers' models, by name.

A network's kind settles the prefix: `cnp` of an `MlpNetwork` is the CNP, and of a `ConvNetwork`
the ConvCNP.
"""

from collections.abc import Callable
from dataclasses import replace

from trainer.experiments.parts.convolutional import ConvNetwork
from trainer.experiments.parts.latents import AveragedHead, DiagonalHead, LowRankHead, MomentSet
from trainer.experiments.parts.likelihoods import Bernoulli, Gamma, Gaussian, Likelihood
from trainer.experiments.parts.mlp import MlpNetwork
from trainer.experiments.parts.outputs import Correlated, Independent
from trainer.experiments.parts.process import Network, NeuralProcess, SeparateModels

# The levels, channels, latent and rank of the thesis's appendix, and about its counts of weights.
THESIS_REGRESSION = ConvNetwork(
    1, 1 / 16, (64, 64, 64, 128, 128, 128, 256), (1, 1, 1, 0, 0, 0), latent_channels=16, rank=64
)
THESIS_1D = ConvNetwork(1, 1 / 16, (32,) * 6, (1,) * 5, latent_channels=16, rank=64)
THESIS_2D = ConvNetwork(
    2, 1.0, (32,) * 6, (1, 2, 4, 4, 4), latent_channels=16, rank=64, latent_gain=0.03
)
# What the experiments train, so as to fit in minutes of one core.
SMALL_1D = ConvNetwork(1, 1 / 15, (24,) * 4, (1, 1, 1), latent_channels=4, rank=16)
SMALL_2D = ConvNetwork(2, 2.0, (16, 16, 32, 32), (1, 1, 1), latent_channels=4, rank=16)

GAUSSIAN = Gaussian()


def cnp(network: Network, likelihood: Likelihood = GAUSSIAN) -> NeuralProcess:
    return _conditional(network, Independent(likelihood))


def gnp(network: Network, likelihood: Likelihood = GAUSSIAN) -> NeuralProcess:
    return _conditional(network, Correlated(likelihood, network.rank))


def np(network: Network, likelihood: Likelihood = GAUSSIAN) -> NeuralProcess:
    head = DiagonalHead(network.width, network.latent_channels, network.latent_gain)
    return with_latent(network, head, likelihood, deterministic_path=False)


def corr_np(
    network: Network, likelihood: Likelihood = GAUSSIAN, *, deterministic_path: bool = False
) -> NeuralProcess:
    head = LowRankHead(network.width, network.latent_channels, network.rank, network.latent_gain)
    return with_latent(network, head, likelihood, deterministic_path=deterministic_path)


def thesis_rain(network: Network) -> SeparateModels:
    return SeparateModels(corr_np(network, Bernoulli()), corr_np(network, Gamma()))


CONVOLUTIONAL: dict[str, Callable[[Network, Likelihood], NeuralProcess]] = {
    "CorrConvNP": corr_np,
    "ConvNP": np,
    "ConvGNP": gnp,
    "ConvCNP": cnp,
}


def latent_autoencoder(network: MlpNetwork) -> NeuralProcess:
    head, output = _averaged(network), Independent(GAUSSIAN)
    return NeuralProcess(network, None, head, output, deterministic_path=False)


def latent_deterministic_autoencoder(network: MlpNetwork) -> NeuralProcess:
    encoder, head, output = network.encoder(GAUSSIAN), _averaged(network), Independent(GAUSSIAN)
    return NeuralProcess(network, encoder, head, output, deterministic_path=True)


deterministic_autoencoder = cnp


def with_latent(
    network: Network, head: DiagonalHead, likelihood: Likelihood, *, deterministic_path: bool
) -> NeuralProcess:
    encoder, output = network.encoder(likelihood), Independent(likelihood)
    return NeuralProcess(network, encoder, head, output, deterministic_path=deterministic_path)


def _conditional(network: Network, output: Independent | Correlated) -> NeuralProcess:
    if isinstance(network, ConvNetwork):
        network = replace(network, pointwise_decoder=True)  # these have one U-Net
    encoder = network.encoder(output.likelihood)
    return NeuralProcess(network, encoder, None, output, deterministic_path=True)


def _averaged(network: MlpNetwork) -> AveragedHead:
    return AveragedHead(MomentSet(network, GAUSSIAN, 2 * network.latent_channels))
