"""What surrounds the workspaces: window, bars, menus and the start page."""
