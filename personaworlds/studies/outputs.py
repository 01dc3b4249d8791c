"""The files that a study writes."""

from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, begins, json_keys, require_writable
from personaworlds.studies.interface import StudyResult
from personaworlds.transforms.text.spreadsheet import guard_formulas

PLOT = "plot.svg"
# Each study's tables, with the columns that come before their estimates.
TABLES = {
    "storage": {"gates": "gate,chats", "shift": "gate", "retention": "gate,budget"},
    "graph": {"budgets": "about,budget,memory", "history": "about,events,tasks", "types": "about,type,tasks"},
    "twins": {"scores": "tasks,profile,n,similarity"},
    "quality": {
        "memories": "memory,users,entries",
        "groups": "memory,group,users,entries",
        "prediction": "dimension,users",
    },
    "learning": {
        "policies": "policy",
        "seeds": "policy,seed",
        "curves": "policy,round",
        "references": "memory,budget",
        "rubrics": "dimension,check,shared,users",
    },
}
FILES = {"learning": ("grpo.json", "rubric.json")}
# A table to which the user has added a column is theirs.
_ESTIMATES = r"(,(\w+),\2_low,\2_high|,tokens)+\n"
# Matplotlib's drawing, without the date and the creator that it puts in unless told not to.
is_plot = begins(rb'.*<cc:Work>\s*<dc:type [^>]*>\s*<dc:format>[^>]*>\s*</cc:Work>.*<g id="figure_1">')

PLOTS = Layout({r"[^\x2f]+\.(?i:svg)": is_plot})
"""A plot under any name. A layout's patterns are split at slashes, so this one spells it as a code."""
STUDY = Layout(
    {
        **{
            rf"{name}\.csv": begins(f"{keys}{_ESTIMATES}".encode())
            for tables in TABLES.values()
            for name, keys in tables.items()
        },
        r"plot\.svg": is_plot,
        r"(?:grpo|rubric)\.json": json_keys("memory_policy", "embedder", "embedder_fingerprint"),
    }
)


def require_room_for(study: str, out: Location) -> None:
    STUDY.at(out).require_room([*(f"{name}.csv" for name in TABLES[study]), *FILES.get(study, ()), PLOT])
    require_writable(out)


def write_outputs(study: str, result: StudyResult, out: Location) -> None:
    # Imported here, so that `--help` does not wait for matplotlib.
    from personaworlds.studies.plot import svg

    require_room_for(study, out)  # Again, as a study can take hours.
    for name in TABLES[study]:
        (out / f"{name}.csv").write_bytes(guard_formulas(result.tables[name]).write_csv(float_precision=4).encode())
    for name in FILES.get(study, ()):
        (out / name).write_bytes(result.files[name])
    (out / PLOT).write_bytes(svg(result.panels))
