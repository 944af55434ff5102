//! Reads an action to sign.

use alloc::vec::Vec;

use super::{Given, Options, Result, invalid, options};
use crate::{
    encoding::{Hash, json::Node},
    receipt::{Cause, Cost, LogPolicy, Method, Parent, Receipt, Status, content::ContentHash},
    sign::Action,
};

/// The options that [`action`] reads.
pub const ACTION_NAMES: &[&str] = &[
    "method",
    "inputs",
    "outputs",
    "cost",
    "status",
    "reason",
    "requesterId",
    "token",
    "parent",
    "logPolicy",
    "ext",
    "started",
    "finishes",
    "children",
    "corrects",
    "ts",
];

/// An action to sign. The options `inputs` and `outputs` say in which [form](Given::read) those are.
pub fn action(options: Options, inputs: &[u8], outputs: &[u8]) -> Result<Action> {
    let mut action = hashed(options, inputs, outputs)?;
    if let Some(given) = options.get("cost") {
        action = action
            .cost(cost(options.inner(given, &["tokens", "usdMicros", "wallMs", "railRef"])?)?);
    }
    if let Some(status) = status(options)? {
        action = action.status(status);
    }
    if let Some(id) = options.string("requesterId")? {
        action = action.requester(id);
    }
    if let Some(token) = options.string("token")? {
        action = action.token(&*token);
    }
    if let Some(policy) = options.word("logPolicy", LogPolicy::from_word)? {
        action = action.log_policy(policy);
    }
    if let Some(ext) = options.get("ext") {
        if !ext.is_object() {
            return Err(invalid("ext is not an object"));
        }
        action =
            ext.members().try_fold(action, |action, (name, value)| action.ext(&name, value))?;
    }
    if let Some(id) = options.parsed("corrects")? {
        action = action.corrects(id);
    }
    linked(action, options)
}

fn hashed(options: Options, inputs: &[u8], outputs: &[u8]) -> Result<Action> {
    let missing = |name| invalid(format_args!("{name} is missing"));
    let method: Method = options.parsed("method")?.ok_or_else(|| missing("method"))?;
    let inputs = Given::read(options, "inputs", inputs)?.ok_or_else(|| missing("inputs"))?;
    let inputs = ContentHash::of_inputs(method.binding(), inputs.content())?;
    match (options.flag("started")?, Given::read(options, "outputs", outputs)?) {
        (false, Some(outputs)) => Ok(Action::with_outputs(method, inputs, outputs.content())?),
        (false, None) => Err(missing("outputs")),
        (true, None) => Ok(Action::started(method, inputs)),
        (true, Some(_)) => Err(invalid("a started action has no outputs")),
    }
}

fn linked(action: Action, options: Options) -> Result<Action> {
    match ["parent", "finishes", "children"].map(|name| options.get(name)) {
        [None, None, None] => Ok(action),
        [Some(cause), None, None] => Ok(action.parent(parent(cause)?)),
        [None, Some(started), _] => Ok(action.finishes(parent(started)?, children(options)?)),
        _ => Err(invalid("give either parent, or finishes with any children")),
    }
}

/// The ids of the receipts in the option `children`.
pub(super) fn children(options: Options) -> Result<Vec<Hash>> {
    let given = options.get("children").map(|it| options::items("children", it)).transpose()?;
    let id = |child| receipt_id("children", &options::string("a child", child)?);
    given.into_iter().flatten().map(id).collect()
}

/// The id in `text`, which is a signed receipt or the id itself. `name` is what an error calls it.
pub fn receipt_id(name: &str, text: &str) -> Result<Hash> {
    let id = text.parse().ok().or_else(|| Some(Receipt::read_unverified(text.trim()).ok()?.id));
    id.ok_or_else(|| invalid(format_args!("{name} takes a signed receipt or its id")))
}

/// A signed receipt, or `{receipt_id, performer_id}`.
fn parent(given: Node) -> Result<Parent> {
    if let Some(signed) = given.as_str() {
        let receipt = Receipt::read_unverified(&signed)
            .map_err(|fault| invalid(format_args!("the parent is no receipt: {fault}")))?;
        return Ok((&receipt).into());
    }
    match (given.get("receipt_id"), given.get_str("performer_id")) {
        (Some(id), Some(performer_id)) => Ok(Parent {
            receipt_id: options::parsed("the parent's receipt_id", id)?,
            performer_id: Some(performer_id.into()),
        }),
        _ => Err(invalid("a parent is a signed receipt, or {receipt_id, performer_id}")),
    }
}

fn cost(cost: Options) -> Result<Cost> {
    let amount = |name| cost.parsed(name).map(Option::unwrap_or_default);
    Ok(Cost {
        tokens: amount("tokens")?,
        usd_micros: amount("usdMicros")?,
        wall_ms: amount("wallMs")?,
        rail_ref: cost.string("railRef")?.map(Into::into),
    })
}

/// The outcome in the options `status` and `reason`, if either is given.
pub fn status(options: Options) -> Result<Option<Status>> {
    match (options.string("status")?, options.word("reason", Cause::from_word)?) {
        (None, None) => Ok(None),
        (status, reason) => match Status::from_parts(&status.unwrap_or_default(), reason) {
            None => {
                Err(invalid("status is OK with no reason, or PARTIAL, FAILED or REJECTED with one"))
            }
            status => Ok(status),
        },
    }
}
