//! The extension in which a run or an acceptance signs its place in the journal.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vitni::{
    Hash, Receipt,
    json::{Document, Node},
    members::Binding,
};

use super::{ACCEPT_METHOD, definition::is_name};

pub(super) const EXTENSION: &str = "dev.vitni/order";

/// What a receipt says of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordKind {
    /// The check was run.
    Run,
    /// The check's definition was accepted, or an acceptance was taken back.
    Acceptance,
}

impl fmt::Display for RecordKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a receipt is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Subject {
    pub(super) kind: RecordKind,
    pub(super) check: String,
}

/// An earlier receipt of the same performer. If that receipt goes missing, the subject says which
/// check to block.
#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) id: Hash,
    pub(super) subject: Subject,
}

#[derive(Clone, Debug)]
pub(super) struct Order {
    pub(super) subject: Subject,
    /// The performer's previous receipt on this subject.
    pub(super) previous: Option<Hash>,
    /// The performer's earlier receipts that no later receipt links to. Listing them here means that
    /// deleting one is noticed, and it joins runs that were made side by side.
    pub(super) after: Vec<Link>,
    /// The digest of the journal as the signer found it, faults included.
    pub(super) journal: Hash,
}

impl Order {
    /// None for a receipt that is neither a run nor an acceptance.
    pub(super) fn read(receipt: &Receipt) -> Option<Self> {
        let document = Document::parse(receipt.ext.other.get(EXTENSION)?.as_bytes()).ok()?;
        let order = document.root();
        let check = name(order)?;
        let kind = match &receipt.method {
            method if method.as_str() == ACCEPT_METHOD => RecordKind::Acceptance,
            method if method.binding() == Binding::Local && method.name() == check => {
                RecordKind::Run
            }
            _ => return None,
        };
        let link = |link: Node| {
            let (kind, check) = (serde_json::from_str(link.get("kind")?.raw()).ok()?, name(link)?);
            Some(Link { id: hash(link.get("id")?)?, subject: Subject { kind, check } })
        };
        Some(Self {
            subject: Subject { kind, check },
            previous: order.present("previous").map_or(Some(None), |id| hash(id).map(Some))?,
            after: order.get("after")?.items().map(link).collect::<Option<_>>()?,
            journal: hash(order.get("journal")?)?,
        })
    }

    /// The value of the extension.
    pub(super) fn to_json(&self) -> Value {
        let link = |Link { id, subject }: &Link| json!({"check": subject.check, "id": id, "kind": subject.kind});
        json!({
            "after": self.after.iter().map(link).collect::<Vec<_>>(),
            "check": self.subject.check,
            "journal": self.journal,
            "previous": self.previous,
        })
    }

    /// Every receipt that this order names.
    pub(super) fn links(&self) -> impl Iterator<Item = (Hash, &Subject)> {
        let previous = self.previous.map(|id| (id, &self.subject));
        previous.into_iter().chain(self.after.iter().map(|link| (link.id, &link.subject)))
    }
}

fn name(object: Node) -> Option<String> {
    object.get_str("check").filter(|name| is_name(name)).map(Into::into)
}

fn hash(text: Node) -> Option<Hash> {
    text.as_str()?.parse().ok()
}
