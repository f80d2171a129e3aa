// Cells as spreadsheets put them on the clipboard: parted by tabs, and quoted where need be.

const CELL = /(?:"((?:[^"]|"")*)"(?=[\t\n]|$)|([^\t\n]*))(\t|\n|$)/y;

export function cellsIn(pasted) {
  const text = pasted.replaceAll("\r\n", "\n").replace(/\n$/, "");
  const rows = [[]];
  CELL.lastIndex = 0;
  for (let end; end !== "";) {
    const [, inQuotes, bare, after] = CELL.exec(text);
    rows.at(-1).push(inQuotes?.replaceAll('""', '"') ?? bare);
    if ((end = after) === "\n") rows.push([]);
  }
  return rows;
}

export const asCell = (text) => (/^"|[\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
