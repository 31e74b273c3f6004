"""The tone system `best`: networks over each syllable's contours."""
