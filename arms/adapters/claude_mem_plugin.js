// What the arm claude-mem-plugin asks of claude-mem's worker. It runs in the container, under Bun.
import { Database } from "bun:sqlite";

const PROJECT = "repo"; // It names a project after its folder.
const API = `http://127.0.0.1:${process.env.CLAUDE_MEM_WORKER_PORT}/api`;

async function ask(path, body) {
  const sent = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`${API}/${path}`, sent);
  if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
  return response.json();
}

// A user's worker is already up when a session begins. One that is still starting injects nothing.
async function start() {
  const command = [process.execPath, "--no-install", process.env.WORKER_SCRIPT, "--daemon"];
  const worker = Bun.spawn(command, { stdout: "inherit", stderr: "inherit", detached: true });
  while (!(await ask("readiness").catch(() => false))) {
    if (worker.exitCode !== null) throw new Error(`its worker ended with status ${worker.exitCode}`);
    await Bun.sleep(50);
  }
  worker.unref();
}

async function settle() {
  for (;;) {
    const { isProcessing, queueDepth } = await ask("processing-status");
    if (!isProcessing && !queueDepth) return;
    await Bun.sleep(100);
  }
}

async function ingest(episodes, dropped) {
  await start();
  const lost = [];
  for (const line of (await Bun.file(episodes).text()).split("\n").filter(Boolean)) {
    const { id, time, text } = JSON.parse(line);
    const shared = { memory_session_id: id, project: PROJECT };
    const at = (moment) => ({ [moment]: time, [`${moment}_epoch`]: Date.parse(time) });
    const session = {
      ...{ ...shared, content_session_id: id, user_prompt: "", status: "completed" },
      ...{ ...at("started_at"), ...at("completed_at") },
    };
    const observation = {
      ...{ ...shared, ...at("created_at"), type: "change", narrative: text },
      title: text.split("\n", 2).join(" "),
      concepts: '["what-changed"]', // Without one, it is never injected.
      ...{ facts: "[]", files_read: "[]", files_modified: "[]" },
      ...{ text: null, subtitle: null, prompt_number: null },
    };
    const { stats } = await ask("import", { sessions: [session], observations: [observation] });
    if (stats.observationsImported !== 1) lost.push(id);
  }
  await Bun.write(dropped, lost.join("\n"));
}

// The user's sessions ran in a folder with the repository's own name.
function adopt(name) {
  const store = new Database(`${process.env.HOME}/.claude-mem/claude-mem.db`);
  const known = store.query("SELECT DISTINCT project FROM observations").values().flat();
  if (!known.includes(name)) {
    if (known.includes(PROJECT)) return store.close(); // A life has left it.
    throw new Error(`the store has no project ${name}. It has: ${known.join(", ")}`);
  }
  const tables = store.query(`SELECT t.name FROM pragma_table_list t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND c.name = 'project'`);
  for (const [table] of name === PROJECT ? [] : tables.values()) {
    store.run(
      `UPDATE "${table}" SET project = iif(project = ?1, ?2, ?1) WHERE project IN (?1, ?2)`,
      [name, PROJECT],
    );
  }
  store.close();
}

const [step, ...given] = process.argv.slice(2);
await { start, settle, ingest, adopt }[step](...given);
