"""Cross-lingual text quantification: class shares in one language from labels in another."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cltq.analysis import Analysis, analyse
    from cltq.dictionary import Dictionary
    from cltq.estimate import Estimate
    from cltq.model import CrossLingualQuantifier, MultilingualQuantifier, load
    from cltq.support.checks import QuantificationWarning
    from cltq.support.downloads import DownloadError

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "CrossLingualQuantifier",
    "Dictionary",
    "DownloadError",
    "Estimate",
    "MultilingualQuantifier",
    "QuantificationWarning",
    "analyse",
    "load",
]

# Names load on first use, so that `cltq --help` does not wait for scikit-learn.
_HOMES = ("support.checks", "support.downloads", "dictionary", "estimate", "model", "analysis")
_MODULES = """corpus datasets evaluation inference pivots plots presets projections quantifiers
sentences tables text"""


def __getattr__(name: str) -> Any:
    if name in __all__:
        homes = (import_module(f"cltq.{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))
    if name in _MODULES.split():
        return import_module(f"cltq.{name}")
    raise AttributeError(f"module 'cltq' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES.split(), "__version__"]
