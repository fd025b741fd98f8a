"""The sets of signals: generators, whose input varies, and decoders, whose weights do."""

from priorcheck.empirical.priors.decoder import Decoder
from priorcheck.empirical.priors.generator import Generator

Prior = Decoder | Generator

__all__ = ["Decoder", "Generator", "Prior"]
