// Horizontal bar charts.

/** Each row is `{ label, note, parts }`, and each part a count under its CSS class. */
function bars(rows, most = Math.max(1, ...rows.map((row) => sum(Object.values(row.parts))))) {
  if (!rows.length) return html("p.note", "None in this release.");
  return rows.map(({ label, note, parts, figure }) => [
    html("div.text", label, note && html("small", note)),
    html("div.track", Object.entries(parts).map(([tone, count]) => count > 0 && bar(tone, count / most))),
    html("div.number", figure ?? Object.values(parts).map(number).join(" + ")),
  ]);
}

function bar(tone, share) {
  const node = html(`span.bar.${tone}`);
  node.style.width = `${100 * share}%`;
  return node;
}
