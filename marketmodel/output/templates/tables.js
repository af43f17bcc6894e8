"use strict";
// Tables that sort, search, filter, open a row and copy. Data are only ever set as text.
const MOST_PRINTED = 1000, WORTH_SEARCHING = 12;
const collator = new Intl.Collator("en", { numeric: true });
const counted = (number) => number.toLocaleString("en");
const isEmpty = (text) => !text || text === "–";
// Without case, accents or punctuation, so that BRK.B finds BRK-B.
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text.trim();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(className, text, onclick, more = {}) {
  return Object.assign(element("button", className, text), { onclick, ...more });
}

// The page's folder, if every shell reads it rightly between double quotes.
function folder() {
  if (location.protocol !== "file:" || location.host) return null;
  try {
    const path = decodeURIComponent(location.pathname).replace(/^\/(?=[A-Za-z]:\/)/, "").replace(/\/[^/]*$/, "");
    return path && !/[$%`"“”„!\\\x00-\x1f]/.test(path) ? path : null;
  } catch {
    return null; // Its name is not UTF-8.
  }
}

function fix(line, where) {
  const block = element("code", "fix", line);
  if (where) block.dataset.where = where;
  return block;
}

function openedRow(opened, at) {
  const box = element("div");
  const alerts = (opened.alerts[at] ?? []).map((paragraph) =>
    element("p", "", ...paragraph.map((id) => opened.parts[id]).map((part) => (Array.isArray(part) ? fix(...part) : part))));
  if (alerts.length) box.append(element("div", "alert", ...alerts));
  const numbers = opened.numbers.filter(([, values]) => !isEmpty(values[at])).map(([label, values, intervals]) => {
    const interval = isEmpty(intervals?.[at]) ? [] : [" ", element("small", "", `(${intervals[at]})`)];
    return element("div", "", element("dt", "", label), element("dd", "", values[at], ...interval));
  });
  if (numbers.length) box.append(element("dl", "numbers", ...numbers));
  if (opened.notes[at]) box.append(element("p", "soft", opened.notes[at]));
  if (opened.options[at]) {
    const here = folder();
    const where = here ? `"${here}/replay.toml" --out "${here}"` : "replay.toml --out .";
    box.append(element("p", "soft on-screen",
      `For its charts and tests, run this ${here ? "in a terminal" : "in the report's folder"}, then reload the page:`,
      fix(["marketmodel", opened.command, where, opened.sharedOptions, opened.options[at]].filter(Boolean).join(" "))));
  }
  return box;
}

// How well a search fits each name: the lower the better.
const WHOLE = 0, WORD = 1, PART = 2, NONE = 3;
function search(typed, names) {
  const grade = (text, wanted = plain(text)) =>
    names.map((name) => (name.whole === wanted ? WHOLE : name.words.includes(wanted) ? WORD : name.whole.includes(wanted) ? PART : NONE));
  const pieces = (text, separator) => text.split(separator).filter((piece) => /[\p{L}\p{N}]/u.test(piece));
  const isName = (text) => grade(text).includes(WHOLE);
  const isOneName = (text) => isName(text) || (grade(text).some((each) => each < NONE) && !pieces(text, /\s+/).every(isName));
  const asTyped = typed.trim().toLowerCase();
  const cells = names.some((name) => name.text.includes(asTyped)) ? [typed] : pieces(typed, /[\t\n;]|,(?!\d{3}\b)/);
  const list = cells.flatMap((cell) => (isOneName(cell) ? [cell] : pieces(cell, /[\s,]+/)));
  if (list.length < 2) return grade(list[0] ?? typed);
  // A list, or a spreadsheet's row. Its figures and dates find only a whole name, but bring a row that has them forward.
  const graded = list.map((piece) => grade(piece));
  const usable = list.flatMap((piece, at) =>
    (/\p{L}/u.test(piece) ? [graded[at]] : /[.,%]/.test(piece) ? [] : [graded[at].map((each) => (each === WHOLE ? each : NONE))]));
  const worst = usable.some((grades) => grades.some((each) => each <= WORD)) ? WORD : PART;
  return names.map((_, at) => {
    const best = Math.min(...usable.map((grades) => grades[at]));
    return best > worst ? NONE : best - graded.filter((grades) => grades[at] <= WORD).length / (list.length + 1);
  });
}

// As a bare table for Word, and as tab-separated text for a spreadsheet.
function copy(table, rows, source) {
  const headings = [...table.tHead.rows[0].cells];
  const lines = [headings.map((cell) => cell.textContent), ...rows];
  const bare = element("table");
  bare.style.borderCollapse = "collapse";
  if (table.caption) bare.createCaption().append(table.caption.textContent);
  lines.forEach((cells, at) => bare.insertRow().append(...cells.map((text, column) => {
    const cell = element(at ? "td" : "th", "", text), spans = column === cells.length - 1 && cells.length < headings.length;
    if (spans) cell.colSpan = headings.length - column;
    cell.style.cssText = `padding: 2pt 6pt; text-align: ${!column || spans || headings[column].matches(".words") ? "left" : "right"}`;
    if (!at) cell.style.borderTop = "1pt solid";
    if (!at || at === rows.length) cell.style.borderBottom = "1pt solid";
    return cell;
  })));
  const notes = table.closest(".table").querySelector(":scope > .notes");
  const asCell = (text) => text.replace(/\s+/g, " ").replace(/^(?=[=@]|[-+](?![\d.,]+%?$))(?![-+][\d.,]+%?[ *])/, "'").replace(/^−(?=[\d.,]+%?$)/, "-");
  addEventListener("copy", (event) => {
    event.clipboardData.setData("text/html", bare.outerHTML + (notes ? element("p", "", notes.textContent).outerHTML : ""));
    event.clipboardData.setData("text/plain", lines.map((cells) => cells.map(asCell).join("\t")).join("\n"));
    event.preventDefault();
    source.textContent = "Copied";
    setTimeout(() => (source.textContent = "Copy table"), 2000);
  }, { once: true });
  document.execCommand("copy");
}

// Makes a table's rows live. Returns a function that gives the rows now chosen.
function enliven(holder, table, foot, data, key) {
  const { noun, pageRows, rows, ranks, status, anchors, opened } = data;
  const body = table.tBodies[0], headings = [...table.tHead.rows[0].cells];
  const view = { search: "", status: "all", column: null, sign: 1, limit: pageRows, open: [] };
  const sections = new Map(opened ? Object.entries(anchors).map(([at, id]) => [Number(at), document.getElementById(id)]) : []);
  for (const section of sections.values()) section.remove();
  let names, order, lines;

  const sort = () => {
    const { column, sign } = view, rank = ranks[column];
    order = [...rows.keys()];
    if (column === null || column >= headings.length) return;
    const texts = rows.map((row) => (column >= row.length - 1 && row.length < headings.length ? "" : row[column]));
    // Empty cells and then totals come last, whichever way the column runs.
    const last = texts.map((text, at) => (status[at] === "total" ? 2 : Number(rank ? !rank[at] : isEmpty(text))));
    order.sort((a, b) => last[a] - last[b] || sign * (rank ? rank[a] - rank[b] : collator.compare(texts[a], texts[b])));
  };

  const matching = () => {
    const isChosen = (at) => view.status === "all" || status[at] === view.status;
    if (!view.search.trim()) return order.filter(isChosen);
    names ??= rows.map(([name]) => ({ text: name.toLowerCase(), whole: plain(name), words: name.split(/[\s,]+/).map(plain) }));
    const grades = search(view.search, names);
    const named = order.filter((at) => grades[at] < NONE).sort((a, b) => grades[a] - grades[b]);
    // A filter never hides the only answer to a search.
    if (named.length && !named.some(isChosen)) view.status = "all";
    return named.filter(isChosen);
  };

  const setOpen = (line, at, open) => {
    line.querySelector(".opener").ariaExpanded = open;
    if (line.nextElementSibling?.className === "opened") line.nextElementSibling.remove();
    if (!open) return;
    const inside = sections.has(at) ? element("div", "", sections.get(at)) : openedRow(opened, at);
    line.after(element("tr", "opened", Object.assign(element("td", "", inside), { colSpan: headings.length })));
  };

  const addRow = (at) => {
    const cells = rows[at], line = element("tr", "", ...cells.map((text, column) => element("td", headings[column].className, text)));
    body.append(line);
    if (status[at]) line.dataset.status = status[at];
    if (cells.length < headings.length) Object.assign(line.lastChild, { className: "text", colSpan: headings.length - cells.length + 1 });
    if (!opened) {
      if (anchors[at]) line.firstChild.replaceChildren(Object.assign(element("a", "", cells[0]), { href: "#" + anchors[at] }));
      return line;
    }
    line.firstChild.prepend(button("opener", "", null, { ariaLabel: `More on ${cells[0]}` }));
    setOpen(line, at, view.open.includes(cells[0] + at));
    line.onclick = () => {
      const open = !view.open.includes(cells[0] + at);
      view.open = open ? [...view.open, cells[0] + at] : view.open.filter((other) => other !== cells[0] + at);
      setOpen(line, at, open);
      line.querySelector(".opener").focus({ preventScroll: true });
      remember();
    };
    return line;
  };

  const focusOn = (line) => (line?.querySelector("button, a") ?? Object.assign(line ?? count, { tabIndex: -1 })).focus();
  const count = Object.assign(element("span", "count"), { role: "status" });
  const more = button("more", "", () => {
    const before = lines.size;
    change({ limit: view.limit + 5 * pageRows });
    focusOn([...lines.values()][before]);
  });
  foot.prepend(count, more);

  const input = Object.assign(element("input"), { type: "search", placeholder: `Find ${noun}s by name`, ariaLabel: `Find ${noun}s`, autocomplete: "off" });
  input.oninput = () => change({ search: input.value, limit: pageRows });
  input.addEventListener("keydown", ({ key }) => key === "Enter" && setTimeout(focusOn, 0, [...lines.values()][0]));
  const tally = (word) => status.filter((each) => (word === "all" ? each !== "total" : each === word)).length;
  const troubles = ["flagged", "failed", "skipped"].filter(tally);
  const filters = (troubles.length && rows.length > 1 ? ["all", ...troubles] : []).map((word) => {
    const filter = button("filter", word === "all" ? `All ${counted(tally(word))}` : `${counted(tally(word))} ${word}`, () => {
      input.value = "";
      change({ status: word === view.status ? "all" : word, search: "", limit: pageRows });
    });
    filter.dataset.status = word;
    return filter;
  });
  const controls = [...(rows.length > WORTH_SEARCHING ? [input] : []), ...filters];
  if (controls.length) holder.prepend(element("div", "controls on-screen", ...controls));

  const show = (printing = false) => {
    const chosen = matching();
    const shown = chosen.slice(0, printing && chosen.length <= MOST_PRINTED ? undefined : view.limit);
    body.replaceChildren();
    lines = new Map(shown.map((at) => [at, addRow(at)]));
    headings.forEach((heading, column) => {
      heading.ariaSort = column !== view.column ? null : view.sign > 0 ? "ascending" : "descending";
    });
    for (const filter of filters) filter.ariaPressed = filter.dataset.status === view.status;
    const which = (view.status === "all" ? "" : ` ${view.status}`) + (view.search.trim() ? ` for “${view.search.trim()}”` : "");
    count.hidden = shown.length === rows.length && rows.length <= pageRows;
    count.textContent = chosen.length ? `${counted(shown.length)} of ${counted(chosen.length)}${which} shown` : `There is none${which}.`;
    more.hidden = shown.length === chosen.length;
    more.textContent = `Show ${counted(Math.min(5 * pageRows, chosen.length - shown.length))} more`;
  };

  // The view is kept in the history entry, so that Back and Reload return to it.
  const remember = () => {
    try {
      history.replaceState({ ...history.state, [key]: view }, "");
    } catch {} // A sandboxed frame has no history to write to.
  };
  const recall = () => {
    Object.assign(view, history.state?.[key]);
    input.value = view.search;
    sort();
    show();
  };
  const change = (changes) => {
    Object.assign(view, changes);
    if ("column" in changes) sort();
    show();
    remember();
  };
  // A link to a row's section opens that row.
  const follow = (hash) => {
    const at = [...sections.keys()].find((each) => "#" + anchors[each] === hash);
    if (at === undefined) return;
    for (let fold = holder; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    const reveal = lines.has(at) ? {} : { search: (input.value = rows[at][0]), status: "all" };
    change({ ...reveal, open: [...view.open, rows[at][0] + at] });
    lines.get(at)?.scrollIntoView();
    focusOn(lines.get(at));
  };

  if (rows.length > 2) headings.forEach((heading, column) => {
    heading.append(button("sort", "", null, { ariaLabel: `Sort by ${heading.textContent}` }));
    heading.onclick = ({ target }) => target.closest("a") || change({ column, sign: column === view.column ? -view.sign : 1 });
  });
  addEventListener("click", ({ target }) => target.hash === location.hash && follow(target.hash));
  addEventListener("hashchange", () => follow(location.hash));
  addEventListener("popstate", ({ state }) => (state?.[key] ? recall() : remember()));
  addEventListener("unfold", ({ detail }) => change({ open: detail ? [...sections.keys()].map((at) => rows[at][0] + at) : [] }));
  addEventListener("beforeprint", () => show(true));
  addEventListener("afterprint", () => show());
  recall();
  follow(location.hash);
  return () => matching().map((at) => rows[at]);
}

const scrollers = [...document.querySelectorAll(".scroll")];
document.querySelectorAll(".table").forEach((holder, position) => {
  const table = holder.querySelector("table"), data = holder.querySelector(":scope > script");
  const foot = element("div", "controls soft foot");
  holder.append(foot);
  const rows = data
    ? enliven(holder, table, foot, JSON.parse(data.textContent), `table-${position}`)
    : () => [...table.tBodies[0].rows].map((line) => [...line.cells].map((cell) => cell.textContent));
  foot.append(button("copy", "Copy table", ({ target }) => copy(table, rows(), target)));
});

// Sticky headings do not work inside a frame that scrolls sideways, so there they are moved.
function placeHeadings() {
  for (const frame of scrollers) {
    const table = frame.firstElementChild, { top, height } = table.getBoundingClientRect();
    const above = -top - (table.caption?.offsetHeight ?? 0), moves = above > 0 && above < height && !frame.matches(".fits, .opened *");
    if (table.tHead) table.tHead.style.top = moves ? `${Math.min(above, table.tBodies[0].offsetHeight)}px` : "";
  }
}
const fitting = new ResizeObserver((entries) => requestAnimationFrame(() => {
  for (const { target } of entries) {
    const frame = target.closest(".scroll");
    frame.classList.toggle("fits", frame.firstElementChild.offsetWidth <= frame.clientWidth + 1);
  }
  placeHeadings();  // The page may have scrolled before it was known which tables fit.
}));
for (const frame of scrollers) for (const part of [frame, frame.firstElementChild]) fitting.observe(part);
addEventListener("scroll", placeHeadings, { passive: true });
