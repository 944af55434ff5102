//! An action that is under way, in whichever protocol it was requested.

use alloc::{
    string::{String, ToString},
    sync::Arc,
};
use core::{mem, str::FromStr};
use spin::{Mutex, MutexGuard};

use crate::{
    encoding::{
        Hash, ParseError, Timestamp,
        json::{self, Document, Json, Sparse},
    },
    receipt::{Cost, Ext, MAX_CHILDREN, Method, Parent, Status, content::ContentHash},
    sign::{Action, SignedReceipt, seal::Seal},
};

/// The member of a request's `_meta` or `metadata` that names its cause. It is this
/// implementation's own.
pub const PARENT_MEMBER: &str = "dev.vitni/parent";

/// An action that is under way. Whoever carries it out reports here what only they know.
///
/// Clones share one report. A cost goes into the next receipt for the action and into no later
/// one, so that an audit counts it once.
#[derive(Clone, Debug)]
pub struct Work(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    method: Method,
    inputs: ContentHash,
    report: Mutex<Reported>,
}

/// What is known of the action so far.
#[derive(Debug)]
pub(crate) struct Reported {
    pub(crate) parent: Option<Parent>,
    /// The hash of the authorization token that came with the request.
    pub(crate) token: Option<Hash>,
    /// What else came with the request: a challenge, a trace and a person's answers.
    pub(crate) ext: Ext,
    pub(crate) requester: Option<String>,
    since: Timestamp,
    pub(crate) tokens: u64,
    /// `None` until a cost is reported, since a tool's price applies only then.
    pub(crate) usd_micros: Option<u64>,
    pub(crate) rail_ref: Option<String>,
    pub(crate) status: Option<Status>,
    pub(crate) started: Option<Seal>,
}

/// A name often comes from the request, whose sender must not be able to make the receipt too large
/// to sign.
fn short_name(name: String) -> String {
    if name.len() > MAX_NAME_BYTES { Hash::of(name).to_string() } else { name }
}

impl Work {
    #[doc(hidden)]
    pub fn new(
        method: Method,
        inputs: ContentHash,
        parent: Option<Parent>,
        now: Timestamp,
    ) -> Self {
        let report = Reported {
            parent,
            token: None,
            ext: Ext::default(),
            requester: None,
            since: now,
            tokens: 0,
            usd_micros: None,
            rail_ref: None,
            status: None,
            started: None,
        };
        Self(Arc::new(Shared { method, inputs, report: Mutex::new(report) }))
    }

    /// The tool or skill.
    pub fn method(&self) -> &Method {
        &self.0.method
    }

    /// The hash of the request.
    pub fn inputs(&self) -> ContentHash {
        self.0.inputs
    }

    /// Adds to the model tokens that it cost.
    pub fn add_tokens(&self, tokens: u64) -> &Self {
        self.report(|report| report.tokens = report.tokens.saturating_add(tokens))
    }

    /// Adds to the money that it cost, in millionths of a US dollar.
    pub fn add_usd_micros(&self, usd_micros: u64) -> &Self {
        self.report(|report| {
            report.usd_micros = Some(report.usd_micros.unwrap_or(0).saturating_add(usd_micros));
        })
    }

    /// Names the payment for it. A reference of over 4,096 bytes is signed as its hash.
    pub fn set_rail_ref(&self, reference: impl Into<String>) -> &Self {
        let reference = short_name(reference.into());
        self.report(|report| report.rail_ref = Some(reference))
    }

    /// Says how it ended, in place of what its result or error implies.
    pub fn set_status(&self, status: Status) -> &Self {
        self.report(|report| report.status = Some(status))
    }

    /// Says how it ended, unless whoever carries it out has said so.
    #[doc(hidden)]
    pub fn imply_status(&self, status: Status) -> &Self {
        self.report(|report| _ = report.status.get_or_insert(status))
    }

    /// Whether it has had a cost that is in no receipt yet.
    #[doc(hidden)]
    pub fn has_new_cost(&self) -> bool {
        let report = self.known();
        report.tokens > 0 || report.usd_micros > Some(0)
    }

    /// Says who asked. An id of over 4,096 bytes is signed as its hash.
    pub fn set_requester(&self, id: impl Into<String>) -> &Self {
        let id = short_name(id.into());
        self.report(|report| report.requester = Some(id))
    }

    /// The *started* action, to sign and journal before delegating. Hand the receipt to
    /// [`set_started`](Self::set_started).
    pub fn start(&self) -> Action {
        self.known().describe(Action::started(self.0.method.clone(), self.0.inputs))
    }

    /// Records the started receipt, which delegated calls name as their parent.
    pub fn set_started(&self, started: SignedReceipt) -> &Self {
        self.report(|report| report.started = Some(started.into()))
    }

    /// The started receipt, if there is one.
    pub fn started(&self) -> Option<SignedReceipt> {
        self.known().started.as_ref()?.receipt()
    }

    /// Lists a receipt that came back from a delegated call. The first [`MAX_CHILDREN`] are kept.
    pub fn add_child(&self, id: Hash) -> &Self {
        self.report(|report| {
            let children = &mut report.ext.children;
            children.extend((children.len() < MAX_CHILDREN).then_some(id));
        })
    }

    /// Whether it has had a cost or has delegated, which an audit would miss without its receipt.
    pub(crate) fn has_spent(&self) -> bool {
        let (has_cost, report) = (self.has_new_cost(), self.known());
        has_cost || report.rail_ref.is_some() || report.started.is_some()
    }

    /// The action as it ended: with the status that was reported, or else `implied`.
    #[doc(hidden)]
    pub fn end(&self, outputs: ContentHash, implied: Status, now: Timestamp) -> Action {
        let mut report = self.known();
        let wall_ms = now.since(mem::replace(&mut report.since, now)).as_millis() as u64;
        let usd_micros = report.usd_micros.as_mut().map_or(0, mem::take);
        let cost = Cost::new(mem::take(&mut report.tokens), usd_micros, wall_ms);
        let action = Action::from_hashes(self.0.method.clone(), self.0.inputs, outputs)
            .cost(Cost { rail_ref: report.rail_ref.clone(), ..cost })
            .status(report.status.unwrap_or(implied));
        let (mut action, children) = (report.describe(action), report.ext.children.clone());
        match report.started.as_ref().and_then(|started| started.contents().as_parent.clone()) {
            Some(started) => action = action.finishes(started, children),
            None => action.ext.children = children,
        }
        action
    }

    pub(crate) fn known(&self) -> MutexGuard<'_, Reported> {
        self.0.report.lock()
    }

    fn report(&self, change: impl FnOnce(&mut Reported)) -> &Self {
        change(&mut self.known());
        self
    }
}

impl Reported {
    /// Adds who asked and why.
    pub(crate) fn describe(&self, mut action: Action) -> Action {
        action.ext.answers = self.ext.answers;
        action.ext.challenge.clone_from(&self.ext.challenge);
        action.ext.traceparent.clone_from(&self.ext.traceparent);
        let action = self.parent.iter().cloned().fold(action, Action::parent);
        let action = self.token.into_iter().fold(action, Action::action_ref);
        self.requester.iter().fold(action, Action::requester)
    }
}

const NOT_A_PARENT: ParseError = ParseError(
    "dev.vitni/parent is not an object with a receipt_id hash and a performer_id string",
);

impl Parent {
    /// The value of [`PARENT_MEMBER`] that names this parent, as JSON text.
    pub fn to_json(&self) -> String {
        json::infallible_text(&Sparse(&[
            ("performer_id", json::if_some(&self.performer_id)),
            ("receipt_id", Some(&self.receipt_id)),
        ]))
    }

    /// The parent that a request's `_meta` or `metadata` names.
    pub(crate) fn named_in(holder: Option<Json>) -> Result<Option<Self>, ParseError> {
        holder.and_then(|holder| holder.present(PARENT_MEMBER)).map(Self::read).transpose()
    }

    fn read(parent: Json) -> Result<Self, ParseError> {
        let id = parent.get("receipt_id").and_then(|id| id.as_str()?.parse().ok());
        let name = |id: Json| id.as_str().filter(|id| id.len() <= MAX_NAME_BYTES).map(String::from);
        let performer_id = parent.present("performer_id").map(|id| name(id).ok_or(NOT_A_PARENT));
        Ok(Self { receipt_id: id.ok_or(NOT_A_PARENT)?, performer_id: performer_id.transpose()? })
    }
}

/// Reads what [`Parent::to_json`] writes.
impl FromStr for Parent {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::read((&Document::parse(text.as_bytes()).map_err(|_| NOT_A_PARENT)?).into())
    }
}

/// The longest name that is taken from a request. With no limit, a requester could make the receipt
/// too large to sign, and so act without leaving one.
pub(crate) const MAX_NAME_BYTES: usize = 4096;
