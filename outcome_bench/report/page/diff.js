// An attempt's change beside the real one, file by file.

const CONTEXT = 3;
const MOST_OPEN_ROWS = 60;
const ROWS_AT_ONCE = 500;

function side(line, other, name) {
  if (!line) return make("div", "blank");
  let text = [line.text];
  if (line.sign === "+" && other?.sign === "+" && other.text !== line.text) {
    const [start, end] = sharedEnds(line.text, other.text);
    const own = line.text.slice(start, line.text.length - end);
    const isKin = (line.text.slice(0, start) + line.text.slice(line.text.length - end)).trim();
    if (own && isKin) text = [line.text.slice(0, start), make("mark", "", own), line.text.slice(start + own.length)];
  }
  const element = make("div", { "+": "added", "-": "removed" }[line.sign], make("span", "", line.sign), make("span", "", ...text));
  Object.assign(element.dataset, { side: name, number: line.number ?? "" });
  return element;
}

function drawnRow({ ours, theirs, isAlike, isAfterGap, notes, isOffending }) {
  const pair = make("div", isAlike ? "pair" : "pair unlike", side(ours, theirs, "its"), side(theirs, ours, "real"));
  pair.firstChild.classList.toggle("offending", Boolean(isOffending));
  return [...(isAfterGap ? [make("div", "gap")] : []), pair, ...(notes ?? [])];
}

// Long runs that both have are folded, and so is all but the start of any other very long run.
function drawnRows(rows) {
  const matters = (row) => !row.isAlike || row.isOffending;
  const [runs, isAllAlike] = [[], !rows.some(matters)];
  rows.forEach((row, at) => {
    const isShown = rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(matters) || isAllAlike;
    if (runs.at(-1)?.isShown !== isShown || (row.isOffending && runs.at(-1).rows.length >= ROWS_AT_ONCE)) runs.push({ isShown, rows: [] });
    runs.at(-1).rows.push(row);
  });
  const unfolding = (text, hidden) => button("gap", text, (element) => element.replaceWith(...first(hidden)));
  const first = (run) => {
    const rest = run.slice(ROWS_AT_ONCE);
    return [...run.slice(0, ROWS_AT_ONCE).flatMap(drawnRow), ...(rest.length ? [unfolding(`Show ${count(rest.length, "more line")}`, rest)] : [])];
  };
  return runs.flatMap((run) => (run.isShown || run.rows.length <= CONTEXT ? first(run.rows) : unfolding(`Show ${count(run.rows.length, "line")} that both have`, run.rows)));
}

// `notes` are the broken conventions that have a place in this file, each with its element.
function drawnFile({ path, ours, theirs }, notes, hasReal) {
  const rows = aligned(ours?.[1] ?? "", theirs?.[1] ?? "");
  const atTop = [];
  for (const { lines, element } of notes) {
    const own = rows.filter((row) => row.ours?.sign === "+" && lines.includes(row.ours.text));
    for (const row of own) row.isOffending = true;
    (own.length ? (own[0].notes ??= []) : atTop).push(...(element ? [element] : []));
  }
  const unlike = rows.filter((row) => !row.isAlike).length;
  const both = unlike ? `${count(unlike, "line")} unlike` : rows.length ? "the same in both" : "in both";
  const standing = !ours ? "only in the real change" : theirs ? both : hasReal ? "only in its change" : "";
  const tags = [standing, ...new Set([...(ours?.[2] ?? []), ...(theirs?.[2] ?? [])])].filter(Boolean).map(tag);
  const heads = make("div", "pair heads", make("div", "", "Its change"), make("div", "", "The real change"));
  const isHidden = !ours && theirs[2].includes("hidden tests");
  const isOpen = notes.length > 0 || (unlike > 0 && unlike <= MOST_OPEN_ROWS && !isHidden);
  return folded("file", [make("code", "", path), " ", ...tags], () => [...atTop, ...(rows.length ? [heads] : []), ...drawnRows(rows)], isOpen);
}

// A file is its path, its hunks and its kinds. Those that both changed come first.
function drawnFiles(ours, theirs, notesOn) {
  const [byOurs, byTheirs] = [ours, theirs].map((files) => new Map(files.map((file) => [file[0], file])));
  const files = [...new Set([...byTheirs.keys(), ...byOurs.keys()])].map((path) => ({ path, ours: byOurs.get(path), theirs: byTheirs.get(path) }));
  files.sort((one, other) => !(one.ours && one.theirs) - !(other.ours && other.theirs));
  return files.map((file) => drawnFile(file, notesOn(file.path), theirs.length > 0));
}
