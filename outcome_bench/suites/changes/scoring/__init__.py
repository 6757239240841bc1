"""From an agent's checkout to right or wrong: its patch is taken out and the tests are run."""
