// All elements are made here. A string child becomes a text node, so no text from the release is parsed as markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

/** The rows of one of the page's tables, which come column by column. */
function rows(table) {
  const columns = Object.entries(DATA.tables[table]);
  return columns[0][1].map((_, n) => {
    const row = {};
    for (const [name, values] of columns) row[name] = values[n];
    return row;
  });
}

/** `html("p.note.text", "words")`, or with attributes: `html("a", { href }, "words")`. */
const html = (...parts) => element("http://www.w3.org/1999/xhtml", ...parts);
const svg = (...parts) => element("http://www.w3.org/2000/svg", ...parts);

function element(namespace, selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElementNS(namespace, tag);
  if (classes.length) node.setAttribute("class", classes.join(" "));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

/** Replaces a node's children. Lists are flattened, and whatever is falsy is left out. */
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Gives a `select` its options, as pairs of a value and its words. */
function fillSelect(select, options, value) {
  fill(select, options.map(([value, words]) => html("option", { value }, words))).value = value;
}

/** A list of terms and what is said of each. A pair with nothing to say is left out. */
const facts = (...pairs) => html("dl.facts", pairs.filter((pair) => pair && pair[1] && pair[1].length !== 0)
  .map(([term, words]) => [html("dt", term), html("dd.text", words)]));
