// Which tasks the filters leave, and in what order. An arm is its place in `data.arms`.

const NO_FILTERS = { search: "", arm: "", outcome: "", cause: "", about: "", family: "" };
const TALLIES = data.tallies.map(([label, convention, kinds]) => ({
  label,
  convention,
  about: convention === null ? kinds : [...kinds, `convention ${convention}`],
  isFault: data.faults.includes(label),
}));

const share = ({ right, of }) => (of ? right / of : NaN);
const gain = (task, arm) => (task.apart || data.control === null ? 0 : share(task.arms[arm]) - share(task.arms[data.control]) || 0);
const talliesOf = (cell) => (cell.all ??= cell.tallies.flat().map((place) => TALLIES[place]));
const allScored = (task, arms, wanted) => {
  const shares = arms.map((arm) => share(task.arms[arm])).filter((each) => each >= 0);
  return shares.length > 0 && shares.every((each) => each === wanted);
};

// Of one arm, among those that are chosen.
const OUTCOMES = {
  gained: (task, arm) => gain(task, arm) > 0,
  lost: (task, arm) => gain(task, arm) < 0,
  differ: (task, arm) => gain(task, arm) !== 0,
  failed: (task, arm) => share(task.arms[arm]) < 1,
  never: (task, _, chosen) => allScored(task, chosen, 0),
  always: (task, _, chosen) => allScored(task, chosen, 1),
};
const ORDERS = {
  loss: (task, arms) => sum(arms.map((arm) => gain(task, arm))),
  gain: (task, arms) => -sum(arms.map((arm) => gain(task, arm))),
  tokens: (task, arms) => -sum(arms.map((arm) => task.arms[arm].tokens)),
  subject: (task) => task.subject.toLowerCase(),
};

const chosenArms = (name) => [...data.arms.keys()].filter((arm) => ["", data.arms[arm]].includes(name));
const fits = (tally, { cause, about }) => (!cause || tally.label === cause) && (!about || tally.about.includes(about));

// The name of a cause stays whole: "not retrieved" is not "retrieved but not used".
function termsOf(search) {
  const names = data.faults.toSorted((one, other) => other.length - one.length);
  return search.toLowerCase().replace(/\s+/g, " ").match(new RegExp(`(?:${names.join("|")})(?!\\S)|\\S+`, "g")) ?? [];
}

// Each task that is left, with the arms that meet all the filters at once.
function filtered(wanted) {
  const [chosen, terms] = [chosenArms(wanted.arm), termsOf(wanted.search)];
  const [outcome, order] = [OUTCOMES[wanted.outcome], ORDERS[wanted.sort]];
  const meets = (task, arm) => {
    const cell = task.arms[arm];
    const has = (term) =>
      (task.lowered ??= [task.id, task.subject, task.kind, task.text].join(" ").toLowerCase()).includes(term) ||
      (cell.lowered ??= cell.text.toLowerCase()).includes(term) ||
      talliesOf(cell).some((each) => each.isFault && each.label === term);
    return (
      (!outcome || outcome(task, arm, chosen)) &&
      (!(wanted.cause || wanted.about) || talliesOf(cell).some((each) => fits(each, wanted))) &&
      terms.every(has)
    );
  };
  const found = data.rows
    .filter((task) => ["", task.family].includes(wanted.family))
    .map((task) => ({ task, arms: chosen.filter((arm) => meets(task, arm)), key: order?.(task, chosen) ?? 0 }))
    .filter(({ arms }) => arms.length);
  return found.sort((one, other) => (one.key > other.key) - (one.key < other.key));
}

// As "not retrieved ×3, misled", and how many conventions were kept.
function inWords(tallies) {
  const labels = tallies.filter((each) => each.isFault).map((each) => each.label);
  const times = (label) => labels.filter((each) => each === label).length;
  const faults = data.faults.filter(times).map((label) => (times(label) > 1 ? `${label} ×${times(label)}` : label));
  const [kept, broken] = ["kept", "broken"].map((label) => tallies.filter((each) => each.convention !== null && each.label === label).length);
  return [kept + broken ? `kept ${kept} of ${count(kept + broken, "convention")}` : "", faults.join(", ")].filter(Boolean);
}
