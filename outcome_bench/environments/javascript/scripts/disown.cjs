// Puts a link to the checkout in place of each installed copy of the project, under any name.
const fs = require("fs");
const path = require("path");

const own = new Map(Object.entries(require("./own.json")));

function link(place, target) {
  fs.rmSync(place, { recursive: true, force: true });
  fs.mkdirSync(path.dirname(place), { recursive: true });
  fs.symlinkSync(target, place);
}

function nameOf(folder) {
  try {
    return JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8")).name;
  } catch {
    return undefined;
  }
}

function walk(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (!entry.isDirectory()) continue;
    const place = path.join(folder, entry.name);
    const target = own.get(nameOf(place));
    if (target) link(place, target);
    else walk(place);
  }
}

walk(__dirname);
for (const [name, target] of own) link(path.resolve("node_modules", name), target);
