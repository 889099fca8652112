#!/bin/sh
# Run from inside the frozen app's folder. Adds it to this user's menu and opens .detaudit files
# with it. The folder itself stays where it is.
set -eu
app=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}

mkdir -p "$data/applications" "$data/mime/packages" "$data/icons/hicolor/scalable/apps"
cp "$app/detaudit.svg" "$data/icons/hicolor/scalable/apps/"
cp "$app/detaudit-mime.xml" "$data/mime/packages/"
{
    grep -v '^Exec=' "$app/detaudit.desktop"
    printf 'Exec="%s/detaudit" %%f\n' "$app"
} > "$data/applications/detaudit.desktop"
update-mime-database "$data/mime" || echo "Install shared-mime-info to open projects by double-click."
update-desktop-database "$data/applications" 2> /dev/null || true
echo "detaudit is in your applications menu."
