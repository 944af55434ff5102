//! Decides whether each answer is right.

use anyhow::Result;
use serde_json::Value;

use crate::excerpt::{excerpt, first_difference};
use crate::implementation::{Implementation, Response};
use crate::report::Scorecard;
use crate::vector::Vector;

const BATCH_ROW: &str = "verify, as a batch of one";

/// Runs every vector against every implementation.
///
/// # Errors
///
/// If an implementation cannot be started. A wrong answer is not an error: it is in the report.
pub fn run(vectors: &[Vector], implementations: &[Implementation]) -> Result<Scorecard> {
    let mut report = Scorecard::new(implementations);
    for vector in vectors {
        // With no anchor, the first acceptable answer is the one that all the others must match.
        let mut expected = vector.expected.clone();
        let mut mismatch = "wrong output".to_owned();

        for (column, implementation) in implementations.iter().enumerate() {
            let outcome = implementation.ask(&vector.command, &vector.stdin)?;
            let verdict = judge(&outcome, expected.as_deref(), &mismatch);
            if expected.is_none() && verdict.is_ok() {
                expected = Some(outcome.stdout);
                mismatch = format!("disagrees with #{}", column + 1);
            }
            report.record(&vector.command, &vector.name, column, verdict);

            if vector.also_in_batch {
                let question = [br#"{"questions":["#, &vector.stdin[..], b"]}"].concat();
                let outcome = implementation.ask("verify-batch", &question)?;
                let results = expected.as_deref().map(results_of_one);
                let verdict = judge(&outcome, results.as_deref(), &mismatch);
                report.record(BATCH_ROW, &vector.name, column, verdict);
            }
        }
    }
    Ok(report)
}

fn results_of_one(line: &[u8]) -> Vec<u8> {
    [br#"{"results":["#, line.trim_ascii_end(), b"]}\n"].concat()
}

fn judge(outcome: &Response, expected: Option<&[u8]>, mismatch: &str) -> Result<(), String> {
    let problem = match (&outcome.bad_ending, expected) {
        (Some(ending), _) => ending,
        (None, Some(expected)) if outcome.stdout != expected => mismatch,
        (None, None) if !is_an_answer(&outcome.stdout) => "no answer",
        (None, _) => return Ok(()),
    };
    Err(describe(problem, outcome, expected))
}

fn is_an_answer(stdout: &[u8]) -> bool {
    stdout
        .strip_suffix(b"\n")
        .filter(|line| !line.contains(&b'\n'))
        .and_then(|line| serde_json::from_slice::<Value>(line).ok())
        .is_some_and(|answer| answer.get("error").is_none())
}

fn describe(problem: &str, outcome: &Response, expected: Option<&[u8]>) -> String {
    let focus = expected.map_or(0, |expected| first_difference(expected, &outcome.stdout));
    let expected = match expected {
        Some(expected) => excerpt(expected, focus),
        None => "one line of JSON that is not an error".to_owned(),
    };
    let found = excerpt(&outcome.stdout, focus);
    let mut text = format!("{problem}\n  expected: {expected}\n  found:    {found}");
    if !outcome.stderr.is_empty() {
        text += &format!("\n  stderr:   {}", excerpt(&outcome.stderr, 0));
    }
    text
}
