//! The check `spec`: a feature has criteria that can be checked, and a person has approved them.

use adlc_base::{Result, text};
use adlc_lifecycle::proof::{Outcome, Problem, Proof};

use crate::criteria::{self, Criterion, Status};
use crate::testing::{Case, Results, mentions};

fn criteria_of(proof: &Proof) -> Result<Option<Vec<Criterion>>> {
    Ok(proof
        .spec()?
        .map(|spec| criteria::of(spec.text.unwrap_or_default().trim_start_matches('\u{feff}'))))
}

/// What keeps the spec from being approved.
pub fn faults(proof: &Proof) -> Result<Vec<Problem>> {
    let file = proof.spec_file();
    let texts = match criteria_of(proof)? {
        None => vec![format!("a feature needs a spec, and there is no {file}")],
        Some(criteria) if criteria.is_empty() => vec![format!(
            "{file} has no list under a heading such as \"Acceptance criteria\""
        )],
        Some(criteria) => {
            let wishes = criteria
                .iter()
                .filter(|criterion| criterion.status == Status::Wish);
            wishes
                .map(|wish| format!("{file}:{}: {}", wish.line, wish.reason))
                .collect()
        }
    };
    Ok(texts.into_iter().map(Problem::new).collect())
}

pub fn spec(proof: &Proof) -> Result<Outcome> {
    let mut problems = faults(proof)?;
    if !proof.is_approved() {
        problems.push(Problem::new("no person has run `adlc approve` on the spec as it is; a `spec-approval` recorded by hand does not count"));
    }
    let notes: Vec<String> = criteria_of(proof)?
        .iter()
        .flatten()
        .map(|criterion| text::excerpt(&criterion.text, 300))
        .collect();
    Ok(Outcome {
        notes,
        ..Outcome::new(proof.spec_file(), problems)
    })
}

/// The tests that criteria name, and that do not exist or have not passed.
pub fn unmet(proof: &Proof, results: &Results) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for criterion in criteria_of(proof)?.unwrap_or_default() {
        let mut texts = Vec::from_iter(criterion.missing_test(proof.work.project));
        for name in criterion
            .test_names()
            .into_iter()
            .filter(|_| texts.is_empty() && results.is_detailed)
            .collect::<Vec<_>>()
        {
            if !results
                .named(Case::Passed)
                .any(|passed| mentions(passed, name))
            {
                texts.push(format!(
                    "it names the test `{name}`, which did not run and pass"
                ));
            }
        }
        problems.extend(texts.iter().map(|text| {
            Problem::new(format!("{}:{}: {text}", proof.spec_file(), criterion.line)).waivable(text)
        }));
    }
    Ok(problems)
}
