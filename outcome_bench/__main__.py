from outcome_bench.cli.main import main

main()
