"""The words of a build's warnings, which `build` prints and the report works out again from the release."""

from datetime import datetime, timedelta

from personaworlds.console import counted
from personaworlds.schemas.manifest import WriterCounts
from personaworlds.transforms.writing.llm.protocol import CallError

# Longer than nearly any service has kept a log.
LONGEST_SPAN_YEARS = 30
# A clock in a zone ahead of ours, or a little fast, is no cause for a warning.
CLOCK_SLACK = timedelta(days=2)


def odd_dates_warning(first: datetime, last: datetime, now: datetime) -> str | None:
    years = round((last - first).days / 365.25)
    oddities = [f"span {years} years"] * (years > LONGEST_SPAN_YEARS)
    oddities += [f"reach into the future, to {last:%Y-%m-%d}"] * (last > now + CLOCK_SLACK)
    if not oddities:
        return None
    return (
        f"The log's dates {' and '.join(oddities)}. If some are misread or are placeholders, set "
        "input.time_format, or leave them out with input.since and input.until."
    )


def textless_warning(without_text: int, items: int) -> str | None:
    return f"{without_text:,} of {items:,} items have no text, so they support no interest." if without_text else None


def writer_warnings(usage: WriterCounts) -> list[str]:
    """Where a language model fell short."""
    warnings, fallbacks = [], dict(usage.fallbacks)
    if uncached := usage.uncached_calls:
        counts = {"failed": uncached - usage.truncated_prompts, "truncated the prompt of": usage.truncated_prompts}
        what = " and ".join(f"{verb} {counted(count, 'call')}" for verb, count in counts.items() if count)
        warnings.append(
            f"The model's server {what}. Run the same command again to send those again; other replies are cached."
        )
    if unasked := fallbacks.pop(CallError.OVER_BUDGET, 0):
        warnings.append(
            f"The budget ran out with {counted(unasked, 'line')} to go. Raise writer.max_calls or writer.max_tokens."
        )
    if sum(fallbacks.values()) > usage.lines:
        warnings.append(
            "Most of the model's lines could not be used, so the built-in ones stand. Try a stronger model."
        )
    return warnings
