"""Charts as plain descriptions, and the matplotlib code that draws them. No statistics."""
