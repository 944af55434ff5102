//! The commands that run the bare verification steps.

use alloc::{
    borrow::Cow,
    format,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};

use super::{
    Answer, Command, ErrorCode, Input, MAX_QUESTIONS, Outcome, Reply, input::missing, invalid,
    parse, print_object,
};
use crate::{
    encoding::json::{Node, Raw},
    verify::{
        bare::{self, Policy, Question, Registry},
        bulk,
    },
};

pub(super) fn verify(input: Input) -> Reply {
    Ok(answer_each(&[input.0], &mut LastRegistry::default()).swap_remove(0))
}

pub(super) fn verify_batch(input: Input) -> Reply {
    let questions = input.optional_array("questions")?.ok_or_else(|| missing("questions"))?;
    let questions: Vec<_> = questions.items().take(MAX_QUESTIONS + 1).collect();
    if questions.len() > MAX_QUESTIONS {
        return Err(Answer::error(
            ErrorCode::BatchTooLarge,
            format_args!("there are over {MAX_QUESTIONS} questions"),
        ));
    }
    let answers =
        bulk::in_batches(&questions, |batch| answer_each(batch, &mut LastRegistry::default()));
    let results: Vec<_> = answers.iter().map(|answer| Raw(&answer.line)).collect();
    let line = print_object(&[("results", &results)])?.line;

    let outcome = answers.iter().map(|answer| answer.outcome).max().unwrap_or(Outcome::Unchecked);
    let cause = match answers.iter().position(|answer| answer.outcome == outcome) {
        Some(index) => {
            answers[index].cause.as_ref().map(|cause| format!("question {index}: {cause}"))
        }
        None => Some("there are no questions".into()),
    };
    Ok(Answer { line, outcome, cause })
}

pub(super) fn verify_chain(input: Input) -> Reply {
    let receipts = input.optional_array("receipts")?.into_iter().flat_map(Node::items);
    let receipts: Vec<_> = receipts
        .map(Node::as_str)
        .collect::<Option<_>>()
        .ok_or_else(|| invalid("receipts is not an array of strings"))?;
    let verdict = bare::verify_chain(&receipts, &registry(input)?, &policy(input)?);

    let reason = verdict.as_ref().map_or_else(|rejection| rejection.reason(), |_| "ok");
    let line = print_object(&[
        ("chain_len", &receipts.len()),
        ("reason", &reason),
        ("valid", &verdict.is_ok()),
    ])?
    .line;
    let outcome = match verdict {
        Ok(_) => Outcome::Success,
        Err(bare::ChainRejection::Empty) => Outcome::Unchecked,
        Err(_) => Outcome::Rejected,
    };
    Ok(Answer { line, outcome, cause: verdict.err().map(|rejection| rejection.to_string()) })
}

/// A question whose members have the right types.
struct Typed<'a> {
    signed: Cow<'a, str>,
    registry: Arc<Registry>,
    policy: Policy<'a>,
}

/// The text of the previous question's `keys`, and the registry that was parsed from that text.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct LastRegistry(Option<(Option<String>, Arc<Registry>)>);

impl LastRegistry {
    /// Runs `verify`, for a caller that asks again and again with the same keys.
    pub fn verify(&mut self, stdin: &[u8]) -> Answer {
        match parse(Command::Verify, stdin) {
            Ok(input) => answer_each(&[input.root()], self).swap_remove(0),
            Err(answer) => answer,
        }
    }
}

fn answer_each(questions: &[Node], last: &mut LastRegistry) -> Vec<Answer> {
    let typed: Vec<_> = questions.iter().map(|question| read_question(*question, last)).collect();
    let asked: Vec<_> = (typed.iter().flatten())
        .map(|Typed { signed, registry, policy }| Question { signed, keys: &**registry, policy })
        .collect();
    let mut verdicts = bare::run(&asked).into_iter().map(|judged| match judged {
        Ok(_) => verdict("ok", Outcome::Success, None),
        Err(rejection) => {
            verdict(rejection.reason().as_str(), Outcome::Rejected, Some(rejection.to_string()))
        }
    });
    typed.into_iter().filter_map(|typed| typed.map_or_else(Some, |_| verdicts.next())).collect()
}

fn verdict(reason: &str, outcome: Outcome, cause: Option<String>) -> Answer {
    let valid = if outcome == Outcome::Success { "true" } else { "false" };
    Answer {
        line: ["{\"reason\":\"", reason, "\",\"valid\":", valid, "}"].concat(),
        outcome,
        cause,
    }
}

fn read_question<'a>(question: Node<'a>, last: &mut LastRegistry) -> Result<Typed<'a>, Answer> {
    if !question.is_object() {
        return Err(invalid("the question is not an object"));
    }
    let input = Input(question);
    // Each question carries the registry, and in a batch the registries are nearly always equal.
    let keys = question.get("keys").map(Node::raw);
    let registry = match &mut last.0 {
        Some((same, registry)) if same.as_deref() == keys => registry.clone(),
        last => last.insert((keys.map(Into::into), Arc::new(registry(input)?))).1.clone(),
    };
    Ok(Typed {
        signed: input.optional_string("signed_receipt")?.unwrap_or_default(),
        registry,
        policy: policy(input)?,
    })
}

fn registry(input: Input) -> Result<Registry, Answer> {
    let keys = input.0.present("keys").map(Registry::read).transpose();
    Ok(keys.map_err(|error| invalid(format_args!("in keys: {error}")))?.unwrap_or_default())
}

fn policy(input: Input) -> Result<Policy, Answer> {
    let Some(policy) = input.optional_object("policy")? else { return Ok(Policy::default()) };
    Ok(Policy {
        binding: policy.optional_string("expected_binding")?,
        method: policy.optional_string("expected_method")?,
    })
}
