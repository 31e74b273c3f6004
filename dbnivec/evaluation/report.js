// The lists of report.html. Users' text only ever goes into text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const chosen = (id) => byId(id).selectedIndex;
const count = (number) => number.toLocaleString("en");
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// A cell has a `key` to sort by, and may have `content`, a class `kind` and a `share` to shade by.
const plain = (key) => ({ key });
const shaded = (share) => ({ key: share, content: [share.toFixed(1)], share });

function tableRow(cells) {
  return element("tr", ...cells.map(({ key, content, kind, share }) => {
    const cell = element("td", ...(content ?? [key]));
    if (kind) cell.className = kind;
    if (share) cell.style.setProperty("--share", share);
    if (key.length > 40) cell.title = key;
    return cell;
  }));
}

function sortableTable(header, rows) {
  const lines = rows.map((cells) => ({ cells, node: tableRow(cells) }));
  const body = element("tbody", ...lines.map((line) => line.node));
  const headings = header.map((name, column) => {
    const heading = element("th", name && element("button", name));
    const key = (line) => line.cells[column].key;
    heading.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const numeric = lines.every((line) => !isNaN(key(line)));
      lines.sort((a, b) => sign * (numeric ? key(a) - key(b) : collator.compare(key(a), key(b))));
      body.append(...lines.map((line) => line.node));
      headings.forEach((each) => each.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    };
    return heading;
  });
  return element("table", element("thead", element("tr", ...headings)), body);
}

const player = byId("player");
let pressed = null;

function release() {
  pressed?.setAttribute("aria-pressed", false);
  pressed = null;
}
player.onpause = () => player.paused && release();

async function play(button, addresses) {
  const again = button === pressed;
  player.pause();
  release();
  byId("status").textContent = "";
  if (again) return;
  pressed = button;
  button.setAttribute("aria-pressed", true);
  for (const address of addresses) {
    player.src = address;
    try {
      return await player.play();
    } catch {
      if (pressed !== button) return; // another was pressed meanwhile
    }
  }
  release();
  byId("status").textContent = `Cannot play ${addresses[0]}; keep its folder beside this page.`;
}

function playCell(row) {
  const content = row.clips.map((addresses, index) => {
    const button = element("button", index ? "▶ in context" : "▶");
    button.className = "play";
    button.setAttribute("aria-label", `Play ${row.id}${index ? " in context" : ""}`);
    button.onclick = () => play(button, addresses);
    return button;
  });
  return { key: "", content };
}

function answerCells(row, system) {
  const [hypothesis, probability] = row.answers[system];
  return [
    { key: hypothesis, kind: hypothesis === row.reference ? "right" : "wrong" },
    { key: probability, content: [probability.toFixed(3)] },
  ];
}

// Fills the list `name` with the answers of `systems`, and keeps its filter.
function showItems(name, listed, systems, header) {
  const rows = listed.map((index) => data.rows[index]).map((row) => [
    playCell(row),
    plain(row.id),
    plain(row.reference),
    ...systems.flatMap((system) => answerCells(row, system)),
    ...row.cells.map(plain),
  ]);
  const table = sortableTable(["", "id", "reference", ...header, ...data.columns], rows);
  byId(`${name}-list`).replaceChildren(rows.length ? table : "");
  const filter = byId(`${name}-filter`);
  filter.oninput = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const line of table.tBodies[0].rows) {
      const text = [...line.cells].slice(1).map((cell) => cell.textContent).join(" ").toLowerCase();
      line.hidden = !words.every((word) => text.includes(word));
    }
  };
  filter.oninput();
}

function howMany({ total, rows }) {
  return rows.length < total ? ` The ${count(rows.length)} most confident are listed.` : "";
}

function showErrors() {
  const system = chosen("system");
  const rows = data.confusions[system].flatMap((counts, reference) => {
    const total = counts.reduce((a, b) => a + b);
    const cells = counts.map((key) => {
      const share = (100 * key) / total;
      return { key, share, content: [count(key), " ", element("small", `${share.toFixed(0)}%`)] };
    });
    return total ? [[plain(data.classes[reference]), ...cells]] : [];
  });
  byId("confusions").replaceChildren(sortableTable(["reference", ...data.classes], rows));
  const errors = data.errors[system];
  byId("error-count").textContent = `Errors: ${count(errors.total)}.${howMany(errors)}`;
  showItems("error", errors.rows, [system], ["hypothesis", "probability"]);
}

function showDisagreements() {
  const systems = [chosen("system-a"), chosen("system-b")];
  const [a, b] = systems.map((system) => data.systems[system]);
  const pair = data.pairs.find((each) => a !== b && [a, b].every((s) => each.systems.includes(s)));
  const right = (name) => count(pair.right[pair.systems.indexOf(name)]);
  byId("pair-count").textContent = pair
    ? `Disagreements: ${count(pair.total)}. A is right in ${right(a)}, B in ${right(b)}, and ` +
      `neither in ${count(pair.total - pair.right[0] - pair.right[1])}.${howMany(pair)}`
    : "Choose two systems.";
  showItems("pair", pair?.rows ?? [], systems, ["A", "A's probability", "B", "B's probability"]);
}

function showGroups() {
  const { column, rows } = data.groups[chosen("column")];
  const measure = byId("measure").value.toLowerCase();
  const cells = rows.map((row) => [
    plain(row.value),
    { key: row.scored, content: [count(row.scored)] },
    ...row[measure].map(shaded),
  ]);
  byId("group-list").replaceChildren(sortableTable([column, "scored", ...data.systems], cells));
}

const sections = { errors: showErrors, disagreements: showDisagreements, groups: showGroups };
for (const [id, show] of Object.entries(sections)) {
  if (byId(id)) {
    byId(id).querySelectorAll("select").forEach((select) => (select.onchange = show));
    addEventListener("pageshow", show); // by then a reload has restored what was chosen
  }
}
