#!/bin/sh
# Usage: install DAY OPTION, in the folder of a package.json.
install() {
    npm install --include=dev --include=optional --ignore-scripts --no-package-lock --no-audit \
        --no-fund --no-update-notifier --loglevel=error "$@" > "$HOME/log" 2>&1
}
# A mirror may date a version by the day on which it was copied.
install --before "$1" "$2" || { grep -qE 'ETARGET|ENOVERSIONS' "$HOME/log" && install "$2"; } || {
    cat "$HOME/log"
    exit 1
}
exec node "$(dirname "$0")/disown.cjs"
