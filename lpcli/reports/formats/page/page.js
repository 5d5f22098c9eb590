"use strict";

const collator = new Intl.Collator("en", { numeric: true });

// A row and its continuation lines are one <tbody>, which sorts by its first line.
function sorted(bodies, column, direction) {
  const sign = direction === "ascending" ? 1 : -1;
  const cell = (body) => body.rows[0].cells[column];
  if (column === 0) {
    const name = (body) => cell(body).querySelector("b").textContent;
    return [...bodies].sort((a, b) => sign * collator.compare(name(a), name(b)));
  }
  const numbered = bodies.filter((body) => cell(body).dataset.key);
  numbered.sort((a, b) => sign * (cell(a).dataset.key - cell(b).dataset.key));
  return [...numbered, ...bodies.filter((body) => !cell(body).dataset.key)];
}

for (const table of document.querySelectorAll("table.sortable")) {
  const bodies = [...table.tBodies];
  for (const button of table.tHead.querySelectorAll("button")) {
    const header = button.parentElement;
    const turns = header.cellIndex ? ["descending", "ascending"] : ["ascending", "descending"];
    button.addEventListener("click", () => {
      // The third press finds no direction, and brings the first order back.
      const direction = turns[turns.indexOf(header.getAttribute("aria-sort")) + 1];
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      if (direction) header.setAttribute("aria-sort", direction);
      table.append(...(direction ? sorted(bodies, header.cellIndex, direction) : bodies));
    });
  }
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", () => unfold(link.hash));
}
unfold(location.hash);
