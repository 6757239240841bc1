"""Task sets, task files, and the clusters of related tasks."""
