"""The plots of a synthetic release's fidelity, as one SVG picture."""

import numpy as np
from matplotlib.axes import Axes

from personaworlds.pipeline.release.documents.synthetic import agreement
from personaworlds.schemas.synthesis import MEASURES, Comparison
from personaworlds.studies.plot import drawn_as_svg

PER_ROW, INCHES = 3, (4.2, 3.2)
LOG, SYNTHETIC = "The log's users", "Synthetic people"


def fidelity_plot(fidelity: dict[str, Comparison]) -> str:
    def draw(axes: Axes, name: str) -> None:
        found = fidelity[name]
        axes.set_title(f"{MEASURES[name]}\n{agreement(found)}", fontsize="medium")
        (_scatter if found.distance is None else _bars)(axes, found)

    return drawn_as_svg(list(fidelity), draw, PER_ROW, INCHES).decode()


def _bars(axes: Axes, found: Comparison) -> None:
    places = np.arange(len(found.labels))
    axes.bar(places - 0.2, found.real, 0.4, label=LOG)
    axes.bar(places + 0.2, found.synthetic, 0.4, label=SYNTHETIC, hatch="//")
    axes.set_xticks(places, [label.replace("_", " ") for label in found.labels], rotation=30, ha="right")
    axes.set_ylabel("Share")
    axes.legend(fontsize="small", frameon=False)


def _scatter(axes: Axes, found: Comparison) -> None:
    axes.scatter(found.real, found.synthetic, s=12)
    axes.axline((found.real[0], found.real[0]), slope=1, color="grey", linewidth=0.8)
    axes.set(xlabel=LOG, ylabel=SYNTHETIC)
