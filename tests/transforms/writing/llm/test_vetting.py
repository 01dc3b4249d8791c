import pytest

from personaworlds.transforms.writing.llm.vetting import Filled, Flaw, Slot, cues, flaws, tidy

PLAIN = Slot("line", 80)


@pytest.mark.parametrize(
    ("blank", "text", "flaw"),
    [
        (PLAIN, "Baked two loaves before 9:30 today.", None),
        (PLAIN, "@ai more like this", None),
        (PLAIN, " ... ", Flaw.BLANK),
        (Slot("line", 80, shortest=10), "2. Keep.", Flaw.TOO_SHORT),
        (PLAIN, "very " * 20, Flaw.TOO_LONG),
        (PLAIN, "I love {topic}.", Flaw.MARKUP),
        (PLAIN, "Regards, [your name]", Flaw.MARKUP),
        (PLAIN, "Red \x1b alert", Flaw.MARKUP),
        (PLAIN, "Sorry, I can’t assist with that.", Flaw.REFUSED),
        (PLAIN, "Write to baker@example.com", Flaw.CONTACT_DETAILS),
        (PLAIN, "Ring +1 415 555 0132 today", Flaw.CONTACT_DETAILS),
        (PLAIN, "See https://example.com/bread", Flaw.CONTACT_DETAILS),
        (PLAIN, "Had lunch with Margaret Okafor today.", Flaw.PERSON_NAMED),
        (PLAIN, "Watched Annie Hall again.", None),
        (PLAIN, "It helps after chemotherapy.", Flaw.SENSITIVE),
        (Slot("line", 80, may_be_sensitive=True), "It helps after chemotherapy.", None),
        (Slot("line", 80, keep=["Lisbon"]), "still in lisbon", None),
        (Slot("line", 80, keep=["Lisbon"]), "Still in Portugal.", Flaw.LOST_DETAIL),
        (Slot("line", 80, avoid=["golf"]), "Off to play golf.", Flaw.OFF_PLAN),
        (Slot("line", 80, avoid=["art"]), "A good start.", None),
        (Slot("line", 80, one_of=cues("coolness")), "Loves golf", Flaw.OFF_PLAN),
        (Slot("line", 80, avoid=cues("rejection")), "Does not like golf", Flaw.OFF_PLAN),
        (Slot("line", 80, keep=["stop motion"], avoid=cues("rejection")), "More stop motion!", None),
    ],
)
def test_a_line_is_refused_for_its_own_reason(blank, text, flaw):
    assert flaws([Filled(PLAIN, "Fine.", ""), Filled(blank, tidy(text), '{"draft": "Annie Hall"}')]) == [None, flaw]


def test_a_long_line_may_not_come_twice_in_one_reply():
    long = "The ones that linger are the good ones, are they not?"
    lines = [(long, "one"), (long, "one"), (long, "another"), ("Thanks!", "one"), ("Thanks!", "one")]
    assert flaws([Filled(PLAIN, *line) for line in lines]) == [Flaw.REPEATED, Flaw.REPEATED, None, None, None]
