for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const was = heading.ariaSort;
    // The first click puts the best score first.
    const descending = was ? was === "ascending" : "higher" in heading.dataset;
    for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
    heading.ariaSort = descending ? "descending" : "ascending";
    const numeric = !heading.classList.contains("left") || heading.textContent === "#";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const value = (row) => (numeric ? parseFloat(text(row).replace("†", "")) : 0);
    const rows = [...table.tBodies[0].rows].sort((one, other) => {
      const undefinedLast = isNaN(value(one)) - isNaN(value(other));
      const order = numeric
        ? value(one) - value(other) || 0
        : text(one).localeCompare(text(other), undefined, { numeric: true });
      return undefinedLast || (descending ? -order : order);
    });
    table.tBodies[0].append(...rows);
  });
}
