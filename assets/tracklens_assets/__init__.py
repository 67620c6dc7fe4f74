"""Files that tracklens ships: trained weights and icons."""
