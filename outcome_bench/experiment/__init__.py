"""What each command does: from options to a design, a run, a report or an entry of a ledger."""
