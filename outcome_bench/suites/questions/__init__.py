"""What suites that ask about a history share: families of questions, mined and verified."""
