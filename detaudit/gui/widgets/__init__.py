"""Small widgets that all workspaces are built from."""
