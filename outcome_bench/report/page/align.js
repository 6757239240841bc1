// Lines up two patches of one file. Both start from the same text, so its line numbers join them.

const MOST_COMPARISONS = 1_000_000;

// By the number of an old line: that line with its sign, and the lines that are added before it.
function readHunks(hunks) {
  const [old, added] = [new Map(), new Map()];
  let number = 0;
  for (const line of hunks.split("\n").slice(1)) {
    const header = line.match(/^@@ -(\d+)(?:,(\d+))? /);
    const [sign, text] = [line[0], line.slice(1)];
    if (header) number = Number(header[1]) + (header[2] === "0"); // A hunk without old lines names the line before it.
    else if (sign === "+") (added.get(number) ?? added.set(number, []).get(number)).push({ sign, text });
    else if (sign !== "\\") old.set(number, { sign: sign ?? " ", text, number: number++ });
  }
  return { old, added };
}

// From 0 to 1: how much of two lines is the same at their two ends. Under a half is none.
function likeness(one, other) {
  if (one === other) return 1;
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && one[start] === other[start]) start++;
  while (start + end < most && one.at(-1 - end) === other.at(-1 - end)) end++;
  const share = (start + end) / Math.max(one.length, other.length);
  return share < 0.5 ? 0 : share;
}

// So that the most alike lines stand together. Those between them are paired in order.
function paired(ours, theirs) {
  const [left, right] = [ours, theirs].map((lines) => lines.map(({ text }) => text.trim()));
  const best = [];
  const from = (at, other) => best[at]?.[other] ?? 0;
  const together = (at, other) => likeness(left[at], right[other]) + from(at + 1, other + 1);
  for (let at = left.length * right.length > MOST_COMPARISONS ? -1 : left.length - 1; at >= 0; at--) {
    best[at] = new Float64Array(right.length);
    for (let other = right.length - 1; other >= 0; other--) best[at][other] = Math.max(together(at, other), from(at + 1, other), from(at, other + 1));
  }
  const rows = [];
  let [at, other] = [0, 0];
  while (at < left.length || other < right.length) {
    if (at < left.length && other < right.length && together(at, other) >= from(at, other)) rows.push([ours[at++], theirs[other++]]);
    else if (at < left.length && from(at + 1, other) === from(at, other)) rows.push([ours[at++], null]);
    else rows.push([null, theirs[other++]]);
  }
  return rows;
}

// What is added before an old line, or in place of the removed ones from there on. Each is taken once.
function takeAdded({ old, added }, number) {
  const taken = [];
  do {
    taken.push(added.get(number) ?? []);
    added.delete(number);
  } while (old.get(number++)?.sign === "-");
  return taken.flat();
}

// Rows of two lines, of which one may be null. `isAfterGap` marks where old lines are left out.
function aligned(ourHunks, theirHunks) {
  const sides = [ourHunks, theirHunks].map(readHunks);
  const numbers = [...new Set(sides.flatMap(({ old, added }) => [...old.keys(), ...added.keys()]))].sort((one, other) => one - other);
  const rows = [];
  let [next, isAfterGap] = [numbers[0], false];
  const put = ([ours, theirs]) => {
    rows.push({ ours, theirs, isAfterGap, isAlike: ours?.sign === theirs?.sign && ours?.text === theirs?.text });
    isAfterGap = false;
  };
  for (const number of numbers) {
    isAfterGap ||= number !== next;
    // One side's new lines bring the other's with them, so that the two meet.
    if (sides.some(({ added }) => added.has(number))) paired(...sides.map((side) => takeAdded(side, number))).forEach(put);
    const own = sides.map(({ old }) => old.get(number));
    const known = own[0] ?? own[1];
    if (known) put(own.map((line) => line ?? { ...known, sign: " " }));
    next = number + Boolean(known);
  }
  return rows;
}

// Where two lines differ: how many characters they share at the start and at the end, in whole words.
function sharedEnds(one, other) {
  const [ours, theirs] = [one, other].map((text) => text.match(/[\p{L}\p{N}_]+|[^]/gu) ?? []);
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start] === theirs[start]) start++;
  while (start + end < most && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  return [ours.slice(0, start), ours.slice(ours.length - end)].map((words) => words.join("").length);
}
