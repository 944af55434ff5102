//! Reads what a receipt has to say.

use core::time::Duration;

use super::{Given, Options, Result, invalid, items, string};
use crate::{
    encoding::Timestamp,
    receipt::{Method, Status},
    verify::Expect,
};

/// The options that [`expect`] reads.
pub const EXPECT_NAMES: &[&str] = &[
    "method",
    "performerId",
    "inputs",
    "outputs",
    "token",
    "status",
    "maxAgeMs",
    "proofs",
    "requireLog",
];

/// What a receipt has to say. `now` is the host's clock.
pub fn expect<'a>(
    options: Options<'a>,
    [inputs, outputs]: [Option<&'a Given>; 2],
    now: Timestamp,
) -> Result<Expect<'a>> {
    options.refuse_nulls(&[
        "method",
        "performerId",
        "token",
        "status",
        "maxAgeMs",
        "requireLog",
    ])?;
    let method = options.parsed::<Method>("method")?;
    let mut expect = method.as_ref().map_or_else(Expect::any, Expect::method);
    if let Some(id) = options.string("performerId")? {
        expect = expect.performer(id);
    }
    if let Some(inputs) = inputs {
        expect = expect.inputs(inputs.content());
    }
    if let Some(outputs) = outputs {
        expect = expect.outputs(outputs.content());
    }
    if [inputs, outputs].iter().any(|given| matches!(given, Some(Given::JavaScript(_)))) {
        expect = expect.already_rounded();
    }
    if let Some(token) = options.string("token")? {
        expect = expect.token(&*token);
    }
    if let Some(status) = options.string("status")? {
        if !Status::WORDS.contains(&&*status) {
            return Err(invalid(format_args!("status is not one of {}", Status::WORDS.join(", "))));
        }
        expect = expect.status(status);
    }
    if let Some(millis) = options.parsed("maxAgeMs")? {
        expect = expect.max_age_at(Duration::from_millis(millis), now);
    }
    if let Some(proofs) = options.get("proofs") {
        for proof in items("proofs", proofs)? {
            expect = expect.proof(&*string("a proof", proof)?);
        }
    }
    Ok(if options.flag("requireLog")? { expect.require_log() } else { expect })
}
