"""What people wrote about their changes, in commit messages and changelogs."""
