"""Runs units on an existing Dask cluster, whose workers share no file system with the controller."""
