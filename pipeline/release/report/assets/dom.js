// All elements are made here. A string child becomes a text node, so no text from the release is parsed as markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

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
