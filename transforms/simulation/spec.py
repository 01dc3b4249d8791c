"""What kind of feed to simulate."""

from dataclasses import dataclass

from personaworlds.schemas.errors import InputError


@dataclass(frozen=True)
class FeedSpec:
    users: int
    seed: int = 0
    days: int = 28
    rows_per_user: int = 1100
    """The mean over users."""
    items: int | None = None
    """The size of the catalogue. Popularity is skewed, so fewer items are ever seen."""
    tastes: bool = True
    """Whether interests and motives are planted."""
    topic_run: float = 0.25
    """The chance that a row stays on the topic of the row before it in its session."""
    negatives: bool = True
    """If false, the log keeps only its positive rows."""
    dates_only: bool = False
    made_up_words: bool = False
    """Topics get tags that no language has, and no model has seen."""
    first_user: int = 0
    """Feeds that differ only in this and `users`, and that give `items`, are parts of one feed."""

    def __post_init__(self) -> None:
        for name in ("users", "days", "rows_per_user", "items"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise InputError(f"A simulated feed needs {name} of at least 1, not {value}.")
        if self.seed < 0:
            raise InputError(f"A simulated feed needs a seed of at least 0, not {self.seed}.")

    @property
    def catalogue_size(self) -> int:
        """The number of items. By default one per row or, for a few users, enough that they seldom see one twice."""
        return self.items or max(self.users * self.rows_per_user, min(self.rows_per_user**2 // 40, 1_000_000))
