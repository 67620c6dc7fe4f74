"""What frames the canvas: the welcome page, the bars, the docks' layout and the help."""
