"""What suites on git repositories share. It builds on `corpus`, and knows of arms and lives."""
