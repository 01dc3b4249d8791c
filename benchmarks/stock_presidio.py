"""Presidio as it comes, with spaCy's small English model: the baseline of the privacy benchmarks."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

import polars as pl

from personaworlds.transforms.text.placeholders import Span, replace_spans

MODEL = "en_core_web_sm"
TOOLS = Path(__file__).parents[1] / ".tools"
NO_MODEL = f"""Stock Presidio was not run: it needs spaCy's {MODEL}, which is not on PyPI. To fetch it:
    micromamba create -y -p .tools/spacy-model --no-deps -c conda-forge spacy-model-{MODEL}"""

# What the scrubber is meant to remove. Dates and nationalities would only count against Presidio.
ENTITIES = "PERSON LOCATION EMAIL_ADDRESS PHONE_NUMBER CREDIT_CARD IBAN_CODE US_SSN IP_ADDRESS URL".split()  # noqa: SIM905


def find_model() -> str | None:
    if importlib.util.find_spec(MODEL):
        return MODEL
    return next((str(config.parent) for config in TOOLS.glob(f"spacy-model/**/{MODEL}-*/config.cfg")), None)


def load_stock_presidio() -> Callable[[pl.Series], pl.Series] | None:
    """A function that scrubs a column with it, or None without the model."""
    if not (model := find_model()):
        return None
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    # The one change: the bundled list of public suffixes in place of a download.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    analyzer = AnalyzerEngine(nlp_engine=SpacyNlpEngine(models=[{"lang_code": "en", "model_name": model}]))

    def scrub(text: str) -> str:
        found = analyzer.analyze(text, language="en", entities=ENTITIES)
        return replace_spans(text, (Span(result.start, result.end, "REDACTED") for result in found))

    return lambda texts: pl.Series([scrub(text) for text in texts])
