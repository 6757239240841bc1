#!/bin/sh
# Usage: install PYTHON VERSION, where PYTHON has py-rattler.
set -e
prefix=/opt/node/prefix
"$1" - "$prefix" "$2" <<'END'
import asyncio, os, sys
from rattler import VirtualPackage, install, solve

async def main(prefix, version):
    machine = VirtualPackage.detect()
    records = await solve(["conda-forge"], [f"nodejs=={version}"], virtual_packages=machine)
    await install(records, prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # The client's threads can crash an interpreter that is shutting down.
END
rm -rf "$prefix/include" "$prefix/share/doc" "$prefix/share/man" "$prefix"/lib/*.a
chmod -R a+rX "$prefix"

# A coding agent may run on a Node.js that is here already. That one stays first for programs,
# and the project's comes first in a login shell.
mkdir -p /opt/node/bin /etc/profile.d
for program in node npm npx; do
    ln -s "$prefix/bin/$program" /opt/node/bin/
    command -v "$program" > /dev/null || ln -s "$prefix/bin/$program" /usr/local/bin/
done
echo 'export PATH=/opt/node/bin:$PATH' > /etc/profile.d/project-node.sh

export PATH=/opt/node/bin:$PATH
case $(npm --version) in
    6.*) npm install --global --prefix "$prefix" --no-audit --no-fund npm@9.9.4 ;; # For workspaces.
esac
