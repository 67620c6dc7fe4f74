#!/bin/sh
# Adds this bundle, where it lies, to the user's menu and opens .tracklens files with it. --remove undoes that.
set -eu
bundle=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/tracklens.desktop
type=$data/mime/packages/tracklens.xml
icon=$data/icons/hicolor/scalable/apps/tracklens.svg

mkdir -p "${entry%/*}" "${type%/*}" "${icon%/*}"
if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$type" "$icon"
else
    # Inside a desktop entry's quotes, \ " ` and $ are escaped twice over, and % is doubled.
    program=$(printf %s "$bundle/tracklens" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { grep -v '^Exec=' "$bundle/tracklens.desktop" && printf 'Exec="%s" %%f\n' "$program"; } >"$entry"
    cp "$bundle/tracklens-mime.xml" "$type"
    cp "$bundle/tracklens.svg" "$icon"
    echo "Added tracklens to the applications menu."
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "${entry%/*}"; fi
