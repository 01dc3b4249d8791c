"""The text files that go with a release's tables. All follow from its manifest."""

from personaworlds.pipeline.release.documents.card import dataset_card
from personaworlds.pipeline.release.documents.croissant import croissant
from personaworlds.pipeline.release.documents.expectation_suite import suite_files
from personaworlds.pipeline.release.documents.synthetic import PLOT
from personaworlds.reader.sql import macros
from personaworlds.schemas.manifest import Manifest

VIEWS_HEADER = """\
-- For plain DuckDB. Run this from the release's folder, or first say where that is:
--   SET VARIABLE release = 'path/to/the/version/folder';
-- "As of t" means ts < t. A time without a zone is UTC.
SET TimeZone = 'UTC';"""
FOLDER = "coalesce(getvariable('release') || '/', '')"


def documents(manifest: Manifest) -> dict[str, str]:
    texts = {
        "README.md": dataset_card(manifest),
        "croissant.json": croissant(manifest),
        "views.sql": views_sql(manifest),
        **({} if manifest.blind else suite_files(manifest.checks)),
    }
    if manifest.synthetic:
        # Imported here, so that other releases do not wait for matplotlib.
        from personaworlds.pipeline.release.documents.fidelity_plot import fidelity_plot

        texts[PLOT] = fidelity_plot(manifest.synthetic.fidelity)
    return texts


def views_sql(manifest: Manifest) -> str:
    views = "\n".join(
        f"CREATE OR REPLACE VIEW {name} AS FROM read_parquet(\n"
        f"    {FOLDER} || '{entry.folder}/{name}/*.parquet', hive_partitioning = false);"
        for name, entry in manifest.tables.items()
    )
    return "\n\n".join([VIEWS_HEADER, views, *macros(manifest.tables).values()]) + "\n"
