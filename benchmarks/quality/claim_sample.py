"""Prints random interest claims of built releases, each beside some of the items that it cites, for blind grading.

python -m benchmarks.quality.claim_sample RELEASE... [--claims N] [--seed N]
"""

import argparse
from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from personaworlds import open_release
from personaworlds.console import one_line

ITEMS_SHOWN, TEXT_WIDTH = 4, 300
SAMPLE = """
    WITH chosen AS (
        SELECT user_id, claim_id, statement, md5(concat_ws('/', $seed, user_id, claim_id)) AS draw
        FROM claims WHERE kind = 'interest' ORDER BY draw LIMIT $claims
    ), cited AS (
        SELECT DISTINCT draw, statement, item_id, text
        FROM chosen JOIN evidence USING (user_id, claim_id) JOIN events USING (user_id, seq) JOIN items USING (item_id)
        WHERE relation = 'supports'
    )
    SELECT statement, min_by(text, md5(draw || item_id), $items) FROM cited GROUP BY draw, statement ORDER BY draw"""


def sample_lines(database: DuckDBPyConnection, n_claims: int, seed: int) -> Iterator[str]:
    rows = database.execute(SAMPLE, {"seed": seed, "claims": n_claims, "items": ITEMS_SHOWN}).fetchall()
    for number, (statement, texts) in enumerate(rows, start=1):
        yield f"{number}. {one_line(statement)}"
        yield from (f"    - {one_line(text, TEXT_WIDTH)}" for text in texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", metavar="RELEASE")
    parser.add_argument("--claims", type=int, default=40, help="from each release (default: 40)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for path in options.releases:
        lines = sample_lines(open_release(path).duckdb(), options.claims, options.seed)
        print(f"# {path}", "", *lines, "", sep="\n")


if __name__ == "__main__":
    main()
