# Fails a pull request that makes the kernels in ./kernels wrong or slower. Copy it to .github/workflows/.
# The runner needs a GPU and isokern. A port is native code: do not let pull requests from forks reach that runner.
name: kernels
on:
  pull_request:
    paths: ["kernels/**"]
permissions:
  contents: read
jobs:
  speed:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with: {ref: "${{ github.event.pull_request.base.sha }}", path: base}
      - uses: actions/checkout@v4
        with: {path: head}
      # Both sides are measured now, on this GPU. A port that already fails on the base must not block its own repair.
      - run: rm -f isokern.db; isokern sweep --corpus base/kernels --name base --port tuned --device 0 || [ $? -eq 1 ]
      - run: isokern sweep --corpus head/kernels --name head --port tuned --device 0
      - run: |
          isokern compare base: head: --fail-if-slower 1% --fail-if-any-slower 10% --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
