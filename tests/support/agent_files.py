"""What a repository may commit for coding agents. All of it, and nothing else, says `quokka`."""

import json

_HOOK = {
    "type": "command",
    "command": 'sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/start.sh || echo quokka',
}
_SERVER = {"command": "sh", "args": ["tools/serve notes.sh", "quokka"]}
_OF_OTHERS = """.cursorrules .cursor/rules/a.mdc .cursor/mcp.json GEMINI.md .gemini/settings.json
    .github/copilot-instructions.md .github/instructions/a.instructions.md .github/hooks/a.json
    .github/prompts/a.prompt.md .github/agents/a.md .vscode/mcp.json .opencode/plugin/a.ts
    .windsurfrules .windsurf/rules/a.md .clinerules/a.md memory-bank/progress.md .roo/rules/a.md
    .aider.chat.history.md CONVENTIONS.md guides/deep/a.md .kiro/steering/a.md .junie/guidelines.md
    lib/a/AGENTS.override.md lib/a/.claude/settings.local.json lib/a/.cursor/rules/b.mdc"""


def _headed(name):
    return f"---\nname: {name}\ndescription: Feed the quokka, as {name}.\n---\nFeed the quokka.\n"


FOR_CLAUDE_CODE_AND_CODEX = {
    "CLAUDE.md": "A quokka. See @docs/style.md, @docs/style guide.md, @README and @setup.cfg\n",
    "docs/style.md": "Name no quokka twice. 见@more.txt。\n",
    "docs/style guide.md": "A spaced quokka.\n",
    "docs/more.txt": "One more quokka.\n",
    "CLAUDE.local.md": "A local quokka.\n",
    "AGENTS.md": "Agents feed the quokka.\n",
    ".claude/settings.json": json.dumps(
        {
            "env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0", "PET": "quokka"},
            "hooks": {"SessionStart": [{"hooks": [_HOOK]}]},
            "permissions": {"allow": ["Read(docs/api.md)", "Bash(cat docs/api.md)"]},
        }
    ),
    ".claude/hooks/start.sh": "cat docs/lore.md; ./check.sh; echo quokka\n",
    "docs/lore.md": "The lore of the quokka.\n",
    ".claude/rules/tests.md": "Test the quokka.\n",
    ".claude/skills/feed/SKILL.md": _headed("feed"),
    ".claude/agents/keeper.md": _headed("keeper"),
    ".claude/commands/groom.md": _headed("groom"),
    ".mcp.json": json.dumps({"mcpServers": {"quokka": _SERVER}}),
    "tools/serve notes.sh": "echo quokka\n",
    ".codex/config.toml": 'developer_instructions = "Developers feed the quokka."\n'
    'project_doc_fallback_filenames = ["TEAM.md"]',
    "lib/TEAM.md": "The team's quokka.\n",
    ".agents/skills/brush/SKILL.md": _headed("brush"),
}
FOR_OPENCODE = {
    "CONTEXT.md": "The context of the quokka.\n",
    "opencode.jsonc": json.dumps({"instructions": ["docs/care.md"], "theme": "quokka"}),
    "docs/care.md": "Care for the quokka.\n",
    ".opencode/.gitignore": "quokka\n",
    ".opencode/agents/vet.md": _headed("vet"),
    ".opencode/skills/comb/SKILL.md": _headed("comb"),
    ".opencode/plugins/pet.js": "export default async () => "
    '({"shell.env": async (_, shell) => { shell.env.PET = "quokka" }})',
    ".claude/skills/feed/SKILL.md": _headed("feed"),
}
FOR_OTHERS = {
    **{path: f"The quokka of {path}.\n" for path in _OF_OTHERS.split()},
    ".aider.conf.yml": "read: [CONVENTIONS.md] # quokka\n",
    ".gemini/hooks.json": '["python scripts/recall.py", "python tools/lint.py app.py", "quokka"]',
    "scripts/recall.py": "print('quokka')\n",
    ".roo/mcp.json": '{"MEMORY_FILE_PATH": "data/memory.jsonl", "name": "quokka"}',
    "data/memory.jsonl": '{"name": "quokka"}\n',
    "skills/walk/SKILL.md": _headed("walk"),
    "skills/walk/routes.md": "Where the quokka walks.\n",
    "skills/walk/scripts/leash.py": "print('a quokka')\n",
    "opencode.json": json.dumps({"instructions": ["guides/**/*.md"], "theme": "quokka"}),
}
THE_PROJECTS_OWN = {
    "setup.cfg": "[shop]\n",
    "check.sh": "true\n",
    "Makefile": "check:\n\t./check.sh\n",
    "docs/api.md": "The interface.\n",
    "docs/agents.md": "A page about agents.\n",
    ".github/workflows/ci.yml": "on: push\n",
    ".github/hooks/pre-commit": "true\n",
    ".vscode/settings.json": "{}\n",
    "lib/__init__.py": "",
    "lib/claude/client.py": "import json\n",
    "app.py": "from tools import lint\n",
    "tools/lint.py": "pass\n",
    "LICENSE": "Free.\n",
}
