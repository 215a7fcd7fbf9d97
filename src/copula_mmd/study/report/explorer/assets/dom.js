// Elements are built from nodes and text, never from markup, so a user's words stay words.

export const byId = (id) => document.getElementById(id);

/** The constants that the page shares with tables and figures, from page.py. */
export const RULE = JSON.parse(byId("rule").textContent);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function vector(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** `options` holds pairs of a value and its words. Ids let the focus survive a redraw. */
export function menu(id, title, options, chosen, choose) {
  const select = element("select", { id, onchange: () => choose(select.value) });
  for (const [value, words] of options)
    select.add(new Option(words, value, false, value === chosen));
  return element("label", { className: "field" }, element("span", {}, title), select);
}

export function checkbox(id, words, checked, change, className = "inline") {
  const onchange = (event) => change(event.target.checked);
  const input = element("input", { type: "checkbox", id, checked, onchange });
  return element("label", { className }, input, words);
}

export function button(id, words, onclick, properties = {}) {
  return element("button", { type: "button", id, onclick, ...properties }, words);
}

export function table(headers, rows) {
  const head = element("tr", {}, ...headers.map((text) => element("th", { scope: "col" }, text)));
  const body = element("tbody");
  for (const cells of rows)
    body.append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  return element("table", {}, element("thead", {}, head), body);
}
