"""Other users whose profiles can stand in for a user's own."""

from enum import StrEnum

from personaworlds.schemas.table import REAL, TEXT, TEXTS, USER_ID, Column, Table


class Distance(StrEnum):
    NEAREST = "nearest"
    MIDDLE = "middle"
    FAR = "far"


TWINS = Table(
    "twins",
    "truth",
    "For each user of the task cohort, three others of the cohort, by how alike their interests are over the whole "
    "history. There are fewer if too few others have interests, or if one has been forgotten.",
    ("user_id", "distance"),
    (
        USER_ID,
        Column("distance", TEXT, "The most alike, the least, or the one halfway between.", vocabulary=Distance),
        # A `references` holds within one user's rows, so it cannot point at the twin's rows.
        Column("twin_id", TEXT, "The other user, whose rows may be in another part."),
        Column("similarity", REAL, "The cosine of their interests: 1 is the same, 0 unrelated and -1 opposite."),
        Column(
            "own_claim_ids",
            TEXTS,
            "The user's interests that the twin does not have with the same topic and polarity.",
            references="claims.claim_id",
        ),
        Column("twin_claim_ids", TEXTS, "The twin's interests that the user does not have."),
    ),
)

TABLES = (TWINS,)
