"""What a repository has committed for coding agents: instructions, settings, skills and servers."""
