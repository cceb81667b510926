//! Finds changed files that look like part of the frozen tests, though they are kept among the code.
//!
//! A change to one could make those tests pass with nothing fixed. Only a person can tell if it is what they test.

use adlc_lifecycle::proof::{Edit, Freeze, Problem, Work};

use crate::syntax::Language;
use crate::testing::mentions;
use crate::testing::side::{Role, TestSide};

/// How the names of helpers start, without `-` and `_`.
const NAMES: [&str; 5] = ["testing", "testutil", "testhelp", "testsupport", "testcase"];
/// What only a test imports.
const FRAMEWORKS: [&str; 7] = [
    "import pytest",
    "from pytest ",
    "import unittest",
    "from unittest ",
    "vitest",
    "@jest/",
    "node:test",
];

pub fn changed(work: &Work, freeze: &Freeze, side: &TestSide) -> Vec<Problem> {
    let tests = side.parts.iter().filter(|(key, part)| {
        part.role != Role::Config
            && freeze.pins.contains_key(*key)
            && Language::of(&part.path).is_some()
    });
    let tests: Vec<_> = tests.map(|(_, part)| part).collect();
    let mut problems = Vec::new();
    for (path, edit) in &work.edits {
        if path.starts_with('.') || side.parts.values().any(|part| part.path == *path) {
            continue;
        }
        let Some(test) = tests
            .iter()
            .find(|test| serves(path, edit, test.edit.texts()[1]))
        else {
            continue;
        };
        let text = format!(
            "{path} was {}, and {} seems to take its checks or its data from there; if so, `adlc freeze {path}` adds it",
            edit.verb(),
            test.path
        );
        problems.push(Problem::new(text).waivable(&format!("helper {path} {}", edit.patch(0))));
    }
    problems
}

/// Whether a test with the text `test` names the file at `path` as its data or as a helper.
fn serves(path: &str, edit: &Edit, test: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let Some((stem, _)) = name.rsplit_once('.') else {
        return false;
    };
    if Language::of(path).is_none() {
        let ends_string = |quote| test.contains(&format!("{name}{quote}"));
        return mentions(test, name) && ['"', '\'', '`'].into_iter().any(ends_string);
    }
    let [before, _] = edit.texts();
    let has_checks = |text: &str| text.contains("assert") || text.contains("expect(");
    let plain_name = stem.replace(['-', '_'], "").to_lowercase();
    let is_helper = NAMES.iter().any(|start| plain_name.starts_with(start))
        || FRAMEWORKS.iter().any(|import| before.contains(import))
        || has_checks(before)
            && !has_checks(test)
            && !test.contains("raises(")
            && !path.ends_with(".go");
    is_helper && mentions(test, stem)
}
