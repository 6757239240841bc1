"""Another harness's table of trials, as people and spreadsheets save one."""
