import polars as pl

from personaworlds.transforms.world.social.direct_messages import direct_messages


def test_close_friends_are_answered_more_often(context):
    threads = direct_messages(context).tables["dm_threads"].join(context.contacts, on=["user", "contact_id"])
    received = threads.filter(opened_by="contact")
    ignored = dict(received.group_by("closeness").agg(pl.col("reply_ref").is_null().mean()).rows())
    assert 0.1 < ignored["close"] < ignored["distant"] < 0.7
    assert set(received.filter(pl.col("reply_ref").is_null())["needs_reply"]) == {True, False}


def test_the_two_parties_take_turns(context):
    messages = direct_messages(context).messages.sort("thread_id", "ts")
    assert messages.select((pl.col("speaker") != pl.col("speaker").shift().over("thread_id")).all()).item()
    assert messages.filter(pl.col("speaker") != "user", pl.col("speaker") != pl.col("contact_id")).is_empty()
