"""The frozen records that all parts share."""
