// The event under the pointer, and the one that was opened, which shows right under the lanes.

const TIP_LENGTH = 140;
const shortened = (words) => (words.length > TIP_LENGTH ? `${words.slice(0, TIP_LENGTH)}…` : words);

function drawTip(mark) {
  const tip = byId("tip");
  tip.hidden = !mark;
  if (!mark) return;
  const { event, question, others, x } = mark;
  fill(tip,
    question
      ? [html("small", dotted(formatted(question.asked_at, DATE), spaced(question.type))), shortened(question.prompt)]
      : eventTip(event),
    others.length && html("span.note", `And ${number(others.length)} more at this spot`));
  tip.style.left = `${clamp(x - tip.offsetWidth / 2, 0, tip.parentNode.clientWidth - tip.offsetWidth)}px`;
  tip.style.top = `${byId("slider").offsetHeight + (event ? midline(event.platform) : mark.y) + LANE / 2}px`;
}

function eventTip(event) {
  const { thread, text, change, turns, observed } = event;
  return [
    html("small", headline(event), !observed && " · invented"),
    shortened(text ?? change?.title ?? turns[0]?.text ?? ""),
    thread?.length > 1 && html("span.note", `Message ${thread.indexOf(event) + 1} of ${thread.length}`),
  ];
}

/** The events that Previous and Next go through: the lit ones if the open event is lit, and else those of its lane. */
function fellows({ subject, picked, time }) {
  if (citationOf(subject, picked)) return before(subject.cited, time).map(({ event }) => event);
  return events.filter(({ platform }) => platform === picked.platform);
}

function drawPicked(snapshot) {
  const { picked, subject, time } = snapshot;
  byId("picked").hidden = !picked;
  if (!picked) return fill(byId("picked-entry"));
  const some = fellows(snapshot), at = some.indexOf(picked), citation = citationOf(subject, picked);
  fill(byId("picked-place"), `${number(at + 1)} of ${number(some.length)} ${citation ? "lit up" : `on ${platformTitle(picked.platform)}`}`);
  setUsable("previous", at > 0);
  setUsable("next", at < some.length - 1);
  const links = (all, event, words) => {
    const found = all.filter((other) => other !== subject && citationOf(other, event));
    return found.length && html("span.links", found.map((other) => subjectButton(other, words(other), "picked")));
  };
  fill(byId("picked-entry"), entry(citation ?? { event: picked }, snapshot), facts(
    [picked.observed ? "Cited by" : "Mentions", links(claimsAt(time), picked, ({ statement }) => statement)],
    ["A step of", links([...stories.values()], picked.thread?.[0] ?? picked, ({ kind }) => capital(kind))]));
}
