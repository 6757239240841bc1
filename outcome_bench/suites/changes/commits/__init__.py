"""Real commits as this suite reads them: their files, their two patches and their syntax."""
