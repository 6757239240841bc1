#!/bin/sh
# apt-get for a Debian that is newer than the image's, from the same mirror. It installs nothing:
# Go and its libraries need no other package, and so are only unpacked.
set -e
state=/opt/go/apt
if [ ! -d $state ]; then
    mkdir -p $state/lists/partial
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | head -n 1)
    printf '%s %s trixie main\n' deb "$mirror" deb-src "$mirror" > $state/sources.list
fi
exec apt-get -o Dir::Etc::SourceList=$state/sources.list -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists=$state/lists -o Dir::State::Status=/dev/null -o APT::Sandbox::User=root \
    -o Acquire::Languages=none -o Acquire::GzipIndexes=true -o Acquire::Retries=3 -qq "$@"
