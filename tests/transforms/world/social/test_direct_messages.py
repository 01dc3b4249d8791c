import polars as pl


def test_close_friends_are_answered_more_often(world):
    threads = world["dm_threads"].join(
        world["storylines"], left_on=["user", "first_seq"], right_on=["user", "seq"], how="anti"
    )
    received = threads.filter(opened_by="contact").join(world["contacts"], on=["user", "contact_id"])
    ignored = dict(received.group_by("closeness").agg(pl.col("reply_seq").is_null().mean()).rows())
    assert 0.05 < ignored["close"] < ignored["distant"] < 0.75
    assert set(received.filter(pl.col("reply_seq").is_null())["needs_reply"]) == {True, False}


def test_the_two_parties_take_turns(world):
    sent = world["messages"].filter(pl.col("action").is_in(["send_message", "receive_message"]))
    sent = sent.join(world["events"].select("user", "seq", "thread_id"), on=["user", "seq"]).sort("user", "seq")
    assert sent.select((pl.col("speaker") != pl.col("speaker").shift().over("thread_id")).all()).item()
    assert sent.filter(pl.col("speaker") != "user", pl.col("speaker") != pl.col("contact_id")).is_empty()
