"""The ways in which a fix could reach an agent: the history, the image, or a later text."""
