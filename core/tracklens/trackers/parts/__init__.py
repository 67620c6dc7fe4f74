"""The `parts` tracker. docs/parts.md maps its equations to these modules."""
