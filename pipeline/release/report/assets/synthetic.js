// The overview's cards on a synthetic release: its audit and its fidelity.

const SCATTER_SIDE = 200;

function drawAudit({ synthetic: { audit } }) {
  const figure = ({ value, low, high }) => `${value.toFixed(3)} (${low.toFixed(3)} to ${high.toFixed(3)})`;
  const rows = [
    [`Telling from ${audit.known_items} items who was in the log (AUC; 0.5 is a guess)`, figure(audit.membership_auc)],
    ["How much more of a member's history than of a stranger's it reveals", figure(audit.extra_revealed)],
    ["How much more often than strangers its people are near copies of members", figure(audit.near_copies)],
    ["Median distance to the nearest member: synthetic people", audit.published_to_nearest.median.toFixed(2)],
    ["The same for strangers", audit.held_out_to_nearest.median.toFixed(2)],
  ];
  byId("privacy").append(
    html("p.note", `The build attacked itself with ${counted(audit.members, "member")}, from whom its model learned, `,
      `and ${counted(audit.held_out, "stranger")}, who were held out. The protection is measured, not proven.`),
    html("table", html("tbody", rows.map(([name, value]) => html("tr", html("td", name), html("td.number", value))))));
}

function drawFidelity({ synthetic: { fidelity }, measures }) {
  const plots = Object.entries(fidelity).map(([name, found]) => html("div",
    html("h3", measures[name]),
    "distance" in found ? pairedBars(found) : scatter(found)));
  document.querySelector("main").append(html("section.card.wide", { id: "fidelity" },
    html("h2", "Fidelity"),
    html("p.note", html("span.key.observed", "The log's users"), " against ",
      html("span.key.invented", "the synthetic people"), "."),
    html("div.plots", plots)));
}

function pairedBars({ labels, real, synthetic }) {
  const most = Math.max(...real, ...synthetic);
  return html("div.bars", labels.map((label, n) => [
    html("div.text", spaced(label)),
    html("div.pair", bar("observed", real[n] / most), bar("invented", synthetic[n] / most)),
    html("div.number", `${percent(real[n])}, ${percent(synthetic[n])}`),
  ]));
}

function scatter({ labels, real, synthetic, correlation }) {
  const least = Math.min(...real, ...synthetic), range = Math.max(...real, ...synthetic) - least || 1;
  const place = (value) => SCATTER_SIDE * (0.03 + 0.94 * (value - least) / range);
  const dots = labels.map((label, n) => svg("circle", { cx: place(real[n]), cy: SCATTER_SIDE - place(synthetic[n]), r: 2.5 },
    svg("title", `${label}: ${real[n]}, ${synthetic[n]}`)));
  return [
    svg("svg.scatter", { viewBox: `0 0 ${SCATTER_SIDE} ${SCATTER_SIDE}` }, svg("path", { d: `M0 ${SCATTER_SIDE}L${SCATTER_SIDE} 0` }), dots),
    html("p.note", `The log's across, the synthetic people's up. Correlation ${correlation.toFixed(2)}.`),
  ];
}
