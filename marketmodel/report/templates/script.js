"use strict";
// Sorting, searching and paging. Cells are only ever set as text.
for (const holder of document.querySelectorAll("[data-page-rows]")) {
  const pageRows = Number(holder.dataset.pageRows);
  const body = holder.querySelector("tbody");
  const { rows, anchors } = JSON.parse(holder.querySelector("script").textContent);
  const links = new Map(anchors);
  const search = holder.querySelector("input");
  const more = holder.querySelector(".more");
  let limit = pageRows;

  const show = () => {
    const wanted = search ? search.value.trim().toLowerCase() : "";
    const found = rows.filter((row) => row[0].toLowerCase().includes(wanted));
    const exact = found.findIndex((row) => row[0].toLowerCase() === wanted);
    if (exact > 0) found.unshift(...found.splice(exact, 1));
    body.replaceChildren();
    for (const row of found.slice(0, limit)) {
      const line = body.insertRow();
      for (const text of row) line.insertCell().textContent = text;
      if (links.has(row[0])) {
        const link = Object.assign(document.createElement("a"), { href: "#" + links.get(row[0]) });
        link.append(...line.cells[0].childNodes);
        line.cells[0].append(link);
      }
    }
    if (more) {
      more.hidden = found.length <= limit;
      holder.querySelector(".count").textContent = `${body.rows.length} of ${found.length.toLocaleString("en")} shown`;
    }
  };

  const number = (text) => parseFloat(text.replace("−", "-").replace(/[,<]/g, "")) - (text[0] === "<" ? 1e-9 : 0);
  const collator = new Intl.Collator("en", { numeric: true });
  holder.querySelectorAll("thead th").forEach((heading, column, headings) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keys = new Map(rows.map((row) => [row, column ? number(row[column]) : NaN]));
      rows.sort((a, b) => {
        const x = keys.get(a), y = keys.get(b);
        if (isNaN(x) && isNaN(y)) return sign * collator.compare(a[column], b[column]);
        return isNaN(x) - isNaN(y) || sign * (x - y);
      });
      show();
    });
  });
  search?.addEventListener("input", show);
  more?.addEventListener("click", () => { limit += pageRows * 5; show(); });
}

document.querySelector("#unfold").addEventListener("click", ({ target }) => {
  const open = target.getAttribute("aria-pressed") !== "true";
  target.setAttribute("aria-pressed", open);
  target.textContent = open ? "Fold all sections" : "Unfold all sections";
  for (const fold of document.querySelectorAll("details")) fold.open = open;
});
