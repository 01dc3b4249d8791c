import pytest

from personaworlds.transforms.writing.llm.vetting import FilledSlot, RejectReason, Slot, cues, reject_reasons, tidy

PLAIN = Slot("line", 80)


@pytest.mark.parametrize(
    ("slot", "text", "reason"),
    [
        (PLAIN, "Baked two loaves before 9:30 today.", None),
        (PLAIN, "@ai more like this", None),
        (PLAIN, " ... ", RejectReason.BLANK),
        (Slot("line", 80, shortest=10), "2. Keep.", RejectReason.TOO_SHORT),
        (PLAIN, "very " * 20, RejectReason.TOO_LONG),
        (PLAIN, "I love {topic}.", RejectReason.MARKUP),
        (PLAIN, "Regards, [your name]", RejectReason.MARKUP),
        (PLAIN, "Red \x1b alert", RejectReason.MARKUP),
        (PLAIN, "Sorry, I can’t assist with that.", RejectReason.REFUSED),
        (PLAIN, "Write to baker@example.com", RejectReason.CONTACT_DETAILS),
        (PLAIN, "Ring +1 415 555 0132 today", RejectReason.CONTACT_DETAILS),
        (PLAIN, "See https://example.com/bread", RejectReason.CONTACT_DETAILS),
        (PLAIN, "Had lunch with Margaret Okafor today.", RejectReason.PERSON_NAMED),
        (PLAIN, "Watched Annie Hall again.", None),
        (PLAIN, "It helps after chemotherapy.", RejectReason.SENSITIVE),
        (Slot("line", 80, may_be_sensitive=True), "It helps after chemotherapy.", None),
        (Slot("line", 80, keep=["Lisbon"]), "still in lisbon", None),
        (Slot("line", 80, keep=["Lisbon"]), "Still in Portugal.", RejectReason.LOST_DETAIL),
        (Slot("line", 80, avoid=["golf"]), "Off to play golf.", RejectReason.OFF_PLAN),
        (Slot("line", 80, avoid=["art"]), "A good start.", None),
        (Slot("line", 80, one_of=cues("negative")), "Loves golf", RejectReason.OFF_PLAN),
        (Slot("line", 80, avoid=cues("rejection")), "Does not like golf", RejectReason.OFF_PLAN),
        (Slot("line", 80, keep=["stop motion"], avoid=cues("rejection")), "More stop motion!", None),
    ],
)
def test_a_line_is_refused_for_its_own_reason(slot, text, reason):
    assert reject_reasons(
        [FilledSlot(PLAIN, "Fine.", ""), FilledSlot(slot, tidy(text), '{"draft": "Annie Hall"}')]
    ) == [None, reason]


def test_a_long_line_may_not_come_twice_in_one_reply():
    long = "The ones that linger are the good ones, are they not?"
    lines = [(long, "one"), (long, "one"), (long, "another"), ("Thanks!", "one"), ("Thanks!", "one")]
    assert reject_reasons([FilledSlot(PLAIN, *line) for line in lines]) == [
        RejectReason.REPEATED,
        RejectReason.REPEATED,
        None,
        None,
        None,
    ]
