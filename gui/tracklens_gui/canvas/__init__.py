"""The video with its boxes: zooming, panning, drawing and dragging."""
