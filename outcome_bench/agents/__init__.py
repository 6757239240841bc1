"""The agents under test, and what any of them is given: tools, a memory and a way to answer."""
