//! The extension in which a run or an acceptance signs its place in the journal.

use alloc::{string::String, vec::Vec};

use super::{ACCEPT_METHOD, definition::is_name};
use crate::{
    encoding::{
        Hash,
        json::{self, Canonical, Document, Node, Object, Writer},
        words::words,
    },
    receipt::{Binding, Receipt},
};

pub(super) const EXTENSION: &str = "dev.vitni/order";

words! {
    /// What a receipt says of a check.
    pub enum Kind {
        /// It was run.
        Run = "run",
        /// Its definition was accepted, or that was taken back.
        Acceptance = "acceptance",
    }
}

/// What a receipt is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Subject {
    pub(super) kind: Kind,
    pub(super) check: String,
}

/// An earlier receipt of the same performer. Its subject tells what is blocked if it goes missing.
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
    /// Its other receipts that none had named yet. So a check's last receipt cannot be taken from
    /// the middle of the journal, and runs that were made side by side are joined again.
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
            method if method.as_str() == ACCEPT_METHOD => Kind::Acceptance,
            method if method.binding() == Binding::Local && method.name() == check => Kind::Run,
            _ => return None,
        };
        let link = |link: Node| {
            let (kind, check) = (Kind::from_word(&link.get_str("kind")?)?, name(link)?);
            Some(Link { id: hash(link.get("id")?)?, subject: Subject { kind, check } })
        };
        Some(Self {
            subject: Subject { kind, check },
            previous: order.present("previous").map_or(Some(None), |id| hash(id).map(Some))?,
            after: order.get("after")?.items().map(link).collect::<Option<_>>()?,
            journal: hash(order.get("journal")?)?,
        })
    }

    /// Every receipt that this one names.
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

impl Canonical for Order {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        Object(&[
            ("after", &self.after),
            ("check", &self.subject.check),
            ("journal", &self.journal),
            ("previous", &self.previous),
        ])
        .write(writer)
    }
}

impl Canonical for Link {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        let Subject { kind, check } = &self.subject;
        Object(&[("check", check), ("id", &self.id), ("kind", kind)]).write(writer)
    }
}
