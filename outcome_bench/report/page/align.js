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

// Equal lines stand together, by their longest common subsequence. Those between are paired in order.
function paired(ours, theirs) {
  const isEqual = (at, other) => at < ours.length && ours[at].text === theirs[other]?.text;
  const longest = [];
  const from = (at, other) => longest[at]?.[other] ?? 0;
  for (let at = ours.length * theirs.length > MOST_COMPARISONS ? -1 : ours.length - 1; at >= 0; at--) {
    longest[at] = new Uint16Array(theirs.length);
    for (let other = theirs.length - 1; other >= 0; other--)
      longest[at][other] = isEqual(at, other) ? from(at + 1, other + 1) + 1 : Math.max(from(at + 1, other), from(at, other + 1));
  }
  const rows = [];
  let [at, other] = [0, 0];
  while (at < ours.length || other < theirs.length) {
    const ahead = from(at, other);
    const [skipOurs, skipTheirs] = [at < ours.length && from(at + 1, other) === ahead, other < theirs.length && from(at, other + 1) === ahead];
    if (isEqual(at, other) || (skipOurs && skipTheirs && from(at + 1, other + 1) === ahead)) rows.push([ours[at++], theirs[other++]]);
    else if (skipOurs) rows.push([ours[at++], null]);
    else rows.push([null, theirs[other++]]);
  }
  return rows;
}

// Rows of two lines, of which one may be null. `isAfterGap` marks where old lines are left out.
function aligned(ourHunks, theirHunks) {
  const sides = [ourHunks, theirHunks].map(readHunks);
  const numbers = [...new Set(sides.flatMap(({ old, added }) => [...old.keys(), ...added.keys()]))].sort((one, other) => one - other);
  const rows = [];
  const pending = [[], []];
  let [next, isAfterGap] = [numbers[0], false];
  const put = ([ours, theirs]) => {
    rows.push({ ours, theirs, isAfterGap, isAlike: ours?.sign === theirs?.sign && ours?.text === theirs?.text });
    isAfterGap = false;
  };
  const putAdded = () => paired(...pending.map((lines) => lines.splice(0))).forEach(put);
  for (const number of numbers) {
    if (number !== next) {
      putAdded();
      isAfterGap = true;
    }
    sides.forEach(({ added }, side) => (pending[side] = pending[side].concat(added.get(number) ?? [])));
    const own = sides.map(({ old }) => old.get(number));
    const known = own[0] ?? own[1];
    next = number + Boolean(known);
    if (!known) continue;
    // What replaces a line follows all that is removed with it, so that both sides' new lines meet.
    if (own.every((line) => line?.sign !== "-")) putAdded();
    put(own.map((line) => line ?? { ...known, sign: " " }));
  }
  putAdded();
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
