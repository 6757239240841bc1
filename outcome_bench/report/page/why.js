// Why a trial missed, with the lines that say so.

function earlier(task, step, words, trial) {
  const found = data.rows.find((each) => each.corpus === task.corpus && each.stretch === task.stretch && each.step === step);
  return found ? taskLink(found, "earlier", `${words} step ${step}: ${found.subject}`, nameOf(trial)) : "";
}

// Words in backticks are code.
const prose = (text) => text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? make("code", "", piece) : piece));
const heading = (why) => [make("strong", "", `${why.title}.`), " ", ...prose(why.sentences[0] ?? ""), " ", ...why.labels.map(tag)];

function explanation(why, task, trial, isOpen) {
  const commands = why.spots.filter(([path]) => path === null).map(([, line]) => line);
  const contents = () => [
    make("p", "", ...prose(why.sentences.slice(1).join(" "))),
    commands.length ? part("It ran", commands.join("\n")) : "",
    ...why.told.map((each) => part(...each)),
    why.step === null ? "" : earlier(task, why.step, "See", trial),
    ...why.quotes.map(([title, text, isMatch]) => part(title, text, isMatch ? "match" : "")),
  ];
  return folded(why.is_miss ? "why" : "why met", heading(why), contents, isOpen);
}

// One that has a line in the diff stands beside it, and only a pointer to it above.
function explanations(task, trial) {
  const notes = [];
  const above = trial.whys.map((why, at) => {
    const paths = [...new Set(why.spots.map(([path]) => path).filter((path) => trial.files?.some(([own]) => own === path)))];
    const isWanted = why.about === listed.wanted.about || why.labels.includes(listed.wanted.cause);
    const element = explanation(why, task, trial, paths.length > 0 || isWanted || at === 0 || trial.whys.length <= 3);
    for (const path of paths) {
      const lines = why.spots.filter(([own]) => own === path).map(([, line]) => line);
      notes.push({ path, lines, element: path === paths[0] && element });
    }
    const jump = () => {
      element.closest(".file").open = true;
      element.scrollIntoView();
    };
    return paths.length ? make("div", "why", ...heading(why), " ", button("jump", `See it in ${paths[0]}`, jump)) : element;
  });
  return { above, notesOn: (path) => notes.filter((each) => each.path === path) };
}
