"""The length of the histories of the users who are asked questions: `python -m benchmarks.long_histories RELEASE`.

Tokens are SmolLM2's, of the events as the built-in agents lay them out.
"""

import sys

import polars as pl
from tokenizers import Tokenizer

from personaworlds import Release, open_release
from personaworlds.harness.history import event_line, load_histories
from personaworlds.reader.as_of import END_OF_TIME

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def lengths(release: Release) -> pl.DataFrame:
    tokenizer, rows = Tokenizer.from_pretrained(TOKENIZER).compile(), []
    for history in load_histories(release, dict.fromkeys(release.polars("questions")["user_id"], (END_OF_TIME,))):
        texts = [event_line(event) for event in history.timeline.iter_rows(named=True)]
        events = history.timeline.with_columns(
            tokens=pl.Series([len(each.ids) for each in tokenizer.encode_batch(texts, padding=None)])
        )
        answers = pl.col("messages").list.get(1, null_on_oob=True).struct["text"].str.head(30).drop_nulls()
        rows.append(
            events.select(
                pl.sum("tokens"),
                days=(pl.max("ts") - pl.min("ts")).dt.total_days(),
                in_chats=pl.col("tokens").filter(pl.col("action") == "chat").sum() / pl.sum("tokens"),
                chats_met_before=1 - answers.n_unique() / answers.len(),
            )
        )
    return pl.concat(rows)


if __name__ == "__main__":
    print(lengths(open_release(sys.argv[1])).describe().filter(pl.col("statistic").is_in(["min", "mean", "max"])))
