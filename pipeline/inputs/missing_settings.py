"""Lists all the settings that an input lacks at once, with a settings file to start from."""

import re
from collections.abc import Callable
from typing import Any

import tomli_w
from pydantic import ValidationError

from personaworlds.pipeline.config import assign_setting
from personaworlds.pipeline.inputs.plan import InputPlan
from personaworlds.pipeline.inputs.survey import survey
from personaworlds.schemas.errors import InputError, MissingSetting
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.engagements.field_parsing.guesses import NO_GUESS

# More than a log and a catalogue can lack. It ends a search whose guesses do not help.
MOST_PROBLEMS = 15
# Passes for an id, a time or a text, so that the search goes on past a column for which there is no guess.
STAND_IN = "'2000-01-01'"
STARTER_HEADING = "# Settings to start from. Each is a guess: check it against your data.\n"


class MissingSettings(InputError):
    def __init__(self, problems: list[str], starter: str) -> None:
        listed = "".join(f"\n  {number}. {problem}" for number, problem in enumerate(problems, start=1))
        self.problems = problems[0] if len(problems) == 1 else f"{len(problems)} settings are missing:{listed}"
        self.starter = starter
        super().__init__(
            f"{self.problems}\nSave this, or add it to your settings, and give it as --config:\n\n{starter}"
        )


def all_missing(plan: Callable[[Settings], InputPlan], settings: Settings) -> MissingSettings | None:
    """Reads the input with a guess for each setting that it lacks, until it lacks none. None if there is no guess."""
    values = settings.model_dump(exclude_unset=True)
    problems: list[str] = []
    guesses: dict[tuple[str, ...], object] = {}
    while len(problems) < MOST_PROBLEMS:
        try:
            survey(plan(Settings.model_validate(values)))
        except MissingSetting as missing:
            problems.append(_without_repeats(str(missing), problems))
            if not missing.guess.items() <= guesses.items():
                guesses |= missing.guess
                for path, value in missing.guess.items():
                    assign_setting(values, path, STAND_IN if value == NO_GUESS else value)
                continue
        except (InputError, ValidationError):  # It may come of a wrong guess.
            pass
        break
    starter: dict[str, Any] = {}
    for path, value in guesses.items():
        assign_setting(starter, path, value)
    return MissingSettings([*dict.fromkeys(problems)], STARTER_HEADING + tomli_w.dumps(starter)) if guesses else None


def _without_repeats(problem: str, earlier: list[str]) -> str:
    """A file's columns are listed once."""
    return re.sub(
        r" Its columns are: .*?\.(?= Name)", lambda found: found[0] * (found[0] not in "".join(earlier)), problem
    )
