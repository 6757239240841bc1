# Fails a pull request that makes a memory worse at finding evidence. It needs no model and no key.
# Save it as .github/workflows/memory-gate.yml, with memory-gate.toml at the top of the repository.
name: memory gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        env:
          # A repository variable: a wheel, or git+URL@COMMIT. Pin it, as the baseline was.
          SOURCE: ${{ vars.OUTCOME_BENCH_SOURCE }}
        run: pip install "${SOURCE:?Set the repository variable OUTCOME_BENCH_SOURCE}"
      - name: Measure
        run: outcome-bench run --config memory-gate.toml --out runs/candidate
      - name: Compare
        run: >
          outcome-bench compare memory-baseline.json runs/candidate
          --fail-if-worse --markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: memory-report
          path: runs/candidate/report.html
