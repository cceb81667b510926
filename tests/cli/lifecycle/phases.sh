#!/bin/sh
# The walk-through of release 1.0, from P0 to the packet.
git init -q -b main
export ADLC_AGENT=claude-code    # who answers when a gate needs a model
adlc init -a claude-code -y
echo /check >> .gitignore

adlc ticket create --id T1 --title "Free shipping from 50" --scope 'src/**' --rail 'tests/**' --write \
  --body "In src/shipping.rs, fee(total: u32) -> u32 is 0 from a total of 50 on, and otherwise 5."
adlc coldstart T1
adlc run p0 --ticket T1

mkdir -p .adlc/specs
cat > .adlc/specs/T1.md <<'END'
# Free shipping
## Acceptance criteria
- A total of 50 ships free, and one of 49 costs 5: verified by tests/shipping.rs
END
adlc premortem .adlc/specs/T1.md --record --ticket T1
adlc spec-lint .adlc/specs/T1.md --record --ticket T1
adlc gate-manifest record spec-approval --ticket T1 --files .adlc/specs/T1.md --data '{"verdict": "approved"}'
adlc run p1 --ticket T1

adlc merge-forecast --record
adlc model-router
adlc run p2

mkdir src tests
echo 'fn fee(_total: u32) -> u32 { todo!() }' > src/shipping.rs
echo 'include!("../src/shipping.rs"); #[test] fn edges() { assert_eq!((fee(49), fee(50)), (5, 0)); }' > tests/shipping.rs
TEST='rustc --test -o check tests/shipping.rs && ./check'
sh -c "$TEST" || adlc gate-manifest record rails-red --ticket T1 --files tests/shipping.rs
git add --all && git commit -q -m "Lay the rails for free shipping"
adlc ticket start T1 --enforce
adlc gate-manifest record rails-frozen --ticket T1 --files tests/shipping.rs

git switch -q -c free-shipping
echo 'fn fee(total: u32) -> u32 { if total >= 50 { 0 } else { 5 } }' > src/shipping.rs
git commit -q -am "Ship free from 50"
adlc hollow-test --test-cmd "$TEST" --record
adlc run p3

sh -c "$TEST" > .adlc/build.log 2>&1
adlc gate-manifest record p4-build --ticket T1
adlc rails-guard --record
adlc flail-detector .adlc/build.log --record
adlc run p4

adlc prosecute
adlc rails-guard-ci --base main
adlc run p5

adlc run p6 --out .adlc/T1-packet.md || true
