# Keeps a WriteBench leaderboard on GitHub Pages. docs/upkeep.md says how to set it up.
name: Leaderboard

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      first_run:
        description: Start with no stored workspace, and pay for everything
        type: boolean
        default: false

permissions:
  contents: write # for the draft release that holds the workspace
  pages: write
  id-token: write

concurrency: # two at once would each pay for the same calls
  group: leaderboard
  cancel-in-progress: false

env:
  BUDGET_USD: "10"
  STATE: writebench-state # a draft release: it does not expire, and only collaborators see it

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    env:
      GH_TOKEN: ${{ github.token }}
      OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        run: pip install -r requirements.txt

      - name: Restore the workspace
        id: restore
        env:
          FIRST_RUN: ${{ inputs.first_run }}
        run: |
          if [ "$FIRST_RUN" = true ] && ! gh release view "$STATE" >/dev/null 2>&1; then
            gh release create "$STATE" --draft --title "WriteBench workspace" --notes "Never publish this release."
          fi
          assets=$(gh release view "$STATE" --json assets --jq '.assets[].name') || assets=""
          newest=$(grep '^workspace-.*\.zip$' <<<"$assets" | sort | tail -n 1) || true
          if grep -qx unsaved.txt <<<"$assets"; then
            echo "::error::The last run did not save its workspace, so its calls would be paid for again. To accept that, delete unsaved.txt from the release $STATE."
            exit 1
          elif [ -n "$newest" ]; then
            gh release download "$STATE" --pattern "$newest" --dir "$RUNNER_TEMP"
            unzip -q "$RUNNER_TEMP/$newest" '.writebench/*'
          elif [ "$FIRST_RUN" != true ]; then
            echo "::error::No stored workspace was found, so every call would be paid for again. Upload a backup to the release $STATE, or start this workflow by hand with first_run."
            exit 1
          fi
          writebench run --dry-run
          echo "Run $GITHUB_RUN_ID is spending." >"$RUNNER_TEMP/unsaved.txt"
          gh release upload "$STATE" "$RUNNER_TEMP/unsaved.txt"

      - name: Run under the budget
        id: run
        # It is stopped in good order, with time left to save. Status 3 and 124 mean that work is left over.
        run: |
          status=0
          timeout --foreground 5h writebench run --yes --no-wait --budget "$BUDGET_USD" || status=$?
          case $status in
            0) ;;
            3 | 124) echo "::warning::The run is not complete. The next one goes on from here." ;;
            *) exit "$status" ;;
          esac

      - name: Save the workspace
        if: always() && steps.restore.outcome == 'success'
        run: |
          archive="$RUNNER_TEMP/workspace-$(date -u +%Y%m%dT%H%M%S%3N).zip"
          writebench backup "$archive"
          gh release upload "$STATE" "$archive"
          gh release delete-asset "$STATE" unsaved.txt --yes
          gh release view "$STATE" --json assets --jq '.assets[].name' | grep '^workspace-' | sort | head -n -7 |
            while read -r old; do gh release delete-asset "$STATE" "$old" --yes; done

      - name: Write the report
        run: writebench report --out site

      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
