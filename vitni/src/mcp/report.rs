//! What a server with no vitni library tells the signer about a call: its cost, requester, status
//! and children.

use alloc::{borrow::Cow, format, string::String, vec::Vec};

use super::{REPORT_MEMBER, Step, call::Call, message::without};
use crate::{
    encoding::{
        Hash,
        json::{self, Edit, Node},
        text::Quoted,
    },
    receipt::{Amount, Cause, MAX_CHILDREN, RECEIPT_MEMBER, Receipt, Status},
    sign::{Work, work::MAX_NAME_BYTES},
};

/// A report, and where in its message it is.
pub(super) struct Reported<'a> {
    report: Node<'a>,
    /// The result or the error.
    outcome: Node<'a>,
    /// The object that has the report as a member, and the names that lead to it from `outcome`.
    holder: Node<'a>,
    path: &'static [&'static str],
}

impl<'a> Reported<'a> {
    pub(super) fn in_result(result: Node<'a>) -> Option<Self> {
        Self::at(result, &["_meta"])
    }

    pub(super) fn in_error(error: Node<'a>) -> Option<Self> {
        Self::at(error, &["data"]).or_else(|| Self::at(error, &["data", "_meta"]))
    }

    fn at(outcome: Node<'a>, path: &'static [&'static str]) -> Option<Self> {
        let holder = path.iter().try_fold(outcome, |object, name| object.get(name))?;
        Some(Self { report: holder.get(REPORT_MEMBER)?, outcome, holder, path })
    }

    /// The edit that takes the report out of its message.
    pub(super) fn removal(&self) -> Option<Edit> {
        Edit::nested(self.outcome, self.path, without(self.holder, |name| name == REPORT_MEMBER))
    }

    /// Records each member that is sound, and warns of the others. `implied` is the status that the
    /// call would have without a report.
    pub(super) fn apply(&self, call: &Call, implied: Status, step: &mut Step) {
        let mut warn = |what: &str, why: &str| {
            let tool = call.tool();
            step.warnings.push(format!("ignored {what} in the {REPORT_MEMBER} of {tool}: {why}"));
        };
        if self.holder.get(RECEIPT_MEMBER).is_some() {
            let why =
                "it lies beside a receipt, and so may be a third party's; take that receipt out";
            return warn("everything", why);
        } else if !self.report.is_object() && !self.report.is_null() {
            return warn("everything", "it is not an object");
        }
        // A report has seven members, so a longer one needs no warning for each.
        for (name, value) in self.report.members().filter(|(_, value)| !value.is_null()).take(16) {
            if let Err(why) = apply_member(&call.work, &name, value) {
                warn(&format!("{}", Quoted(&name)), why);
            }
        }
        match status(self.report, implied) {
            Ok(Some(status)) => _ = call.work.set_status(status),
            Ok(None) => {}
            Err(why) => warn(r#""status" and "reason""#, why),
        }
    }
}

fn apply_member(work: &Work, name: &str, value: Node) -> Result<(), &'static str> {
    match name {
        "tokens" => _ = work.add_tokens(amount(value)?),
        "usd_micros" => _ = work.add_usd_micros(amount(value)?),
        "rail_ref" => _ = work.set_rail_ref(text(value)?),
        "requester_id" => _ = work.set_requester(text(value)?),
        "children" if value.is_array() => {
            let ids: Vec<_> = value.items().take(MAX_CHILDREN).map(child).collect();
            ids.iter().flatten().for_each(|id| _ = work.add_child(*id));
            if ids.contains(&None) {
                return Err("an item is neither a signed receipt nor a receipt's id");
            }
        }
        "children" => return Err("it is not an array"),
        "status" | "reason" => {}
        _ => return Err("there is no such member"),
    }
    Ok(())
}

/// A number may be written as `150.0` or `1e3`, which is how some languages print a whole one.
fn amount(value: Node) -> Result<u64, &'static str> {
    let read = |digits: &str| digits.parse::<Amount>().ok()?.to_u64();
    let amount = match value.as_str() {
        Some(digits) => read(&digits),
        None => read(value.raw()).or_else(|| read(&json::canonical(value).ok()?)),
    };
    amount.ok_or("it is not a whole number from 0 to 2^64 - 1")
}

fn text(value: Node) -> Result<String, &'static str> {
    let text = value.as_str().filter(|text| text.len() <= MAX_NAME_BYTES);
    text.map(Cow::into_owned).ok_or("it is not a string of at most 4,096 bytes")
}

fn child(item: Node) -> Option<Hash> {
    let text = item.as_str()?;
    text.parse().ok().or_else(|| Some(Receipt::read_unverified(&text).ok()?.id))
}

/// The status that takes the place of `implied`. That is never `OK`, so no report hides an error.
fn status(report: Node, implied: Status) -> Result<Option<Status>, &'static str> {
    let word = |name| report.present(name).map(|it| it.as_str().unwrap_or_default());
    let (status, reason) = (word("status"), word("reason"));
    let cause =
        reason.map(|word| Cause::from_word(&word).ok_or("the reason is not the protocol's"));
    match (status.as_deref(), cause.transpose()?) {
        (None, None) => Ok(None),
        (Some("OK"), None) if implied == Status::Ok => Ok(None),
        (Some("OK"), None) => Err("an error cannot be reported as OK"),
        (status, cause) => {
            let status = status.unwrap_or(implied.as_str());
            let status = Status::from_parts(status, cause.or(implied.cause()));
            status.map(Some).ok_or("give PARTIAL, FAILED or REJECTED with a reason, or OK alone")
        }
    }
}
