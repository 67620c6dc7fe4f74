"""SiamFC, SINT, and the tracker that joins them."""
