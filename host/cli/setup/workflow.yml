# Fails a pull request that changes a frozen file. Make `rails-guard` a required check of the main branch.
name: adlc rails guard

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  pull_request_review:
    types: [submitted, dismissed]

permissions:
  contents: read
  pull-requests: read

jobs:
  rails-guard:
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, so that nothing in the branch has a say in what is installed.
      - name: Install adlc
        run: cargo install --locked adlc-agents-cli@VERSION
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Check the rails
        env:
          BASE_REF: ${{ github.event.pull_request.base.ref }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          GH_TOKEN: ${{ github.token }}
        run: |
          ADLC_PR_REVIEWS=$(gh api --paginate "repos/$GITHUB_REPOSITORY/pulls/$PULL_REQUEST/reviews" \
            --jq '.[] | {user: {login: .user.login}, state, commit_id}' | jq --slurp --compact-output .)
          export ADLC_PR_REVIEWS
          adlc rails-guard-ci
