"""From options to trials that are ready to run, in a new run or in one that has begun."""
