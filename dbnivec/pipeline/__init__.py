"""What both papers' stages share."""
