// The overview's first card: whether the release is fit to publish.

const LEVELS = { good: "Fine", caution: "Look into it", stop: "Take care" };
const FINDINGS = { identifiability: "Identifiability", personas: "Personas", warnings: "Warnings" };

function drawFitness({ fitness }) {
  fill(byId("verdict"), fitness.verdict.text).classList.add(fitness.verdict.level);
  fill(byId("findings"), Object.entries(FINDINGS).map(([id, title]) => {
    const { level, headline, facts, remedies } = fitness[id];
    const list = (lines) => html("ul", lines.map((line) => html("li.text", withCode(line))));
    return html(`section.finding.${level}`, { id },
      html("h3", `${title} · `, html("span.state", LEVELS[level])),
      html("p.headline", headline),
      list(facts),
      remedies.length && [html("h3", "What to do"), list(remedies)]);
  }));
}
