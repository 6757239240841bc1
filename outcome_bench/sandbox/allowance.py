"""What a container may use, and whose doing it is when that runs out.

A command, or a patch, that uses up the agent's allowance has met a limit that every arm has. If the
machine or a plugin leaves it less than that, the trial is lost.
"""

import re
from typing import Literal, NamedTuple, Self

Exhausted = Literal["memory", "processes"]


class Allowance(NamedTuple):
    memory: int = 2 << 30
    processes: int = 256
    """Threads count too."""
    scratch: int = 512 << 20
    """The size of /tmp."""

    def plus(self, other: "Allowance | None") -> "Allowance":
        return Allowance(*map(sum, zip(self, other, strict=True))) if other else self


AGENTS = Allowance()

_MARK = 999  # Without privileges the number can only rise, and an engine may start it above 0.
MARK_AS_PLUGIN = f"echo {_MARK} > /proc/self/oom_score_adj"
"""For a shell. All that it starts inherits the mark, whatever becomes of its parent or variables."""

_CGROUP, _NOTES = "/sys/fs/cgroup", "/dev/shm/.allowance"
# The files of cgroup v2, then those of v1. A shell reads them without starting a process.
REPORT = f"""cd {_CGROUP}
for file in memory.events pids.events memory/memory.oom_control pids/pids.events \\
    memory/memory.failcnt memory/memory.memsw.failcnt {_NOTES}
do while read -r line; do echo "${{file##*/}} $line"; done < $file; done"""


def watch(plugin: Allowance) -> str:
    """A bash script for a container that has room for a plugin, and so no longer limits its agent.

    It kills what the agent starts beyond its allowance, and notes who went over. A cgroup for each
    would do that exactly, but a container without privileges cannot make one.
    """
    return f"""cd {_CGROUP}; shopt -s nullglob
exec 9<> <(:) 8>> {_NOTES}
while read -r name size _; do  # The engine's pages may be of another size than this machine's.
    [ $name = KernelPageSize: ] && page=$((size * 1024)) && break
done < /proc/self/smaps
while read -r -t 0.1 -u 9; [ $? -gt 128 ]; do
    for file in {{,memory/}}memory.sta[t]; do
        while read -r name bytes; do case $name in anon | rss) used=$bytes; break; esac; done < $file
    done
    for file in {{,pids/}}pids.curren[t]; do read -r tasks < $file; done
    ((used > {AGENTS.memory} || tasks > {min(AGENTS.processes, plugin.processes)})) || continue
    largest=0 most=0 sum=0 theirs=0 ours=()
    for process in /proc/[0-9]*; do
        read -r mark < $process/oom_score_adj && read -r _ pages shared _ < $process/statm || continue
        threads=($process/task/*) size=$(((pages - shared) * page)) pid=${{process##*/}}
        if ((mark == {_MARK})); then
            ((used -= size, theirs += ${{#threads[@]}}))
        elif ((pid != $$)); then
            ours[pid]=${{#threads[@]}}
            ((sum += size, size > most)) && most=$size largest=$pid
        fi
    done
    ((theirs > {plugin.processes} && !noted++)) && echo plugin-processes 1 >&8
    # `used` counts a plugin's process that is just ending, and `sum` counts shared pages twice.
    (((used < sum ? used : sum) > {AGENTS.memory})) && echo agent-memory 1 >&8 && kill -9 $largest
    tasks=0
    for pid in ${{!ours[@]}}; do (((tasks += ours[pid]) > {AGENTS.processes})) && kill -9 $pid; done
done"""


class Strain(NamedTuple):
    """What has happened in a container so far."""

    kills: int = 0
    """By the kernel, for lack of memory."""
    was_full: bool = False
    """Whether the container's own memory ran out, as opposed to the machine's."""
    refused_processes: int = 0
    agent_went_over: int = 0
    plugin_had_too_many: bool = False

    @classmethod
    def read(cls, report: str) -> Self:
        def total(name: str) -> int:
            return sum(map(int, re.findall(rf"(?m)^{name} (\d+)$", report)))

        return cls(
            kills=total(r"\S+ oom_kill"),
            was_full=bool(total(r"(?:memory\.events oom|\S+failcnt)")),
            refused_processes=total(r"pids\.events max"),
            agent_went_over=total(r"\S+ agent-memory"),
            plugin_had_too_many=bool(total(r"\S+ plugin-processes")),
        )

    def fault(self, plugin: Allowance | None) -> str | None:
        """Why the trial is lost, if it is."""
        if self.kills and not self.was_full:
            return "the machine ran out of memory, and killed a process. Lower --jobs"
        if plugin and self.kills:  # The watch stops an agent long before the kernel has to.
            return (
                f"the plugin used more than its {plugin.memory / (1 << 30):g} GB of memory, and a "
                "process was killed. If it needs more, set `gigabytes` under [plugin]"
            )
        if plugin and self.refused_processes and self.plugin_had_too_many:
            return f"the plugin started over {plugin.processes} processes and threads"
        return None

    def since(self, earlier: "Strain") -> Exhausted | None:
        if self.kills + self.agent_went_over > earlier.kills + earlier.agent_went_over:
            return "memory"
        return "processes" if self.refused_processes > earlier.refused_processes else None
