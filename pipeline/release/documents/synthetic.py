"""The card's section on a synthetic release: its audit and its fidelity."""

from string import Template
from typing import Any

from personaworlds.pipeline.release.documents.markdown import markdown_table
from personaworlds.schemas.package_data import read_text
from personaworlds.schemas.synthesis import MEASURES, Comparison, Synthesis

PLOT = "fidelity.svg"


def synthetic_section(synthetic: Synthesis, privacy: dict[str, Any], protections: str) -> str:
    audit = synthetic.audit
    attacks = {
        "membership_auc": f"Knowing {audit.known_items} of someone's items, tell whether they were a member (AUC)",
        "extra_revealed": "Knowing half as many, learn the others: the share found for a member, less for a stranger",
        "near_copies": "The share of near copies of members among these people, less that among the held-out users",
    }
    nearest = {"Synthetic people": audit.published_to_nearest, "Held-out users": audit.held_out_to_nearest}
    return Template(read_text(__package__, "synthetic.md")).substitute(
        crowd=privacy["crowd"],
        protections=protections,
        members=f"{audit.members:,}",
        held_out=f"{audit.held_out:,}",
        attacks=markdown_table(
            ("Attack", "Result", "Ceiling"),
            ((text, str(getattr(audit, name)), f"{privacy[f'max_{name}']:g}") for name, text in attacks.items()),
        ),
        distances=markdown_table(
            ("From", "1st percentile", "5th percentile", "Median", "Near copies"),
            (
                (who, f"{d.p1:.2f}", f"{d.p5:.2f}", f"{d.median:.2f}", f"{d.near_copies:.1%}")
                for who, d in nearest.items()
            ),
        ),
        fidelity=markdown_table(
            ("Measure", "Agreement"), ((MEASURES[name], agreement(found)) for name, found in synthetic.fidelity.items())
        ),
        plot=PLOT,
    )


def agreement(found: Comparison) -> str:
    return f"distance {found.distance:.2f}" if found.distance is not None else f"correlation {found.correlation:.2f}"
