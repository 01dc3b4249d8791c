"""Which tags, terms and labels may be made from scrubbed text.

Text that is clean as it was written need not be once it is respelled: `#Salary 30000-40000` without its space and
hyphen has ten digits in a row, and `Robot.Net` in lower case is a domain. So these are tested in each spelling that
they are later given, and left out if one fails.
"""

import polars as pl

from personaworlds.transforms.privacy.contacts import has_contact_details

# So many digits pass for a phone number in some spacing or other.
PHONE_DIGITS = 10
# Every detail that validation looks for has one of these, in ASCII or in a styled form.
_SIGN = r"[^\p{L}\p{M}\x20'’&-]|[\U0001d400-\U0001d7ff]"


def is_safe_to_respell(forms: pl.Series) -> pl.Series:
    """Whether each form passes validation as written, in lower case, and without spaces and hyphens. True for nulls."""
    doubtful = forms.filter(forms.str.contains(_SIGN)).unique()
    lower = doubtful.str.to_lowercase()
    spellings = (doubtful, lower, lower.str.replace_all(r"[ '’-]", ""), lower.str.replace_all(r"[ '’._-]", ""))
    fails = doubtful.str.normalize("NFKC").str.count_matches(r"\d") >= PHONE_DIGITS
    for spelling in spellings:
        fails |= has_contact_details(spelling)
    return ~forms.is_in(doubtful.filter(fails).implode()).fill_null(False)


def without_unsafe_forms(lists: pl.Series) -> pl.Series:
    """The lists, less each value that is not safe to respell."""
    forms = lists.explode().drop_nulls().unique()
    unsafe = forms.filter(~is_safe_to_respell(forms))
    return lists.list.filter(~pl.element().is_in(unsafe.implode())) if len(unsafe) else lists
