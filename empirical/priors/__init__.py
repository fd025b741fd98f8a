"""The sets of signals: generators, whose input varies, and decoders, whose weights do."""

from priorcheck.empirical.priors.decoder import Decoder
from priorcheck.empirical.priors.generator import Generator
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.priors.prior import Prior, check_prior

__all__ = ["Decoder", "Generator", "ImageDecoder", "Prior", "check_prior"]
