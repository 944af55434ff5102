use alloc::{borrow::Cow, string::String, vec::Vec};
use core::time::Duration;

use super::compare::Expected;
use crate::{
    encoding::{Hash, Timestamp},
    log::{LogError, Proof, ProofStore},
    receipt::{
        Binding, Cause, Method, Status,
        content::{Content, ContentHash, ContentStore},
    },
    sign::token_hash,
    verify::bare::Policy,
};

/// What a receipt has to say in order to be the one that you wanted.
///
/// A good signature shows only that some trusted performer signed something. Name all that you
/// know: whatever you leave out is not compared. The verdict lists the checks that ran.
///
/// ```
/// # use serde_json::json;
/// let (arguments, result) = (json!({"a": 2, "b": 3}), json!({"content": []}));
/// let expect = vitni::Expect::mcp("add").performer("srv-demo").inputs(&arguments).outputs(&result);
/// ```
#[must_use]
pub struct Expect<'a> {
    pub(super) policy: Policy<'a>,
    pub(super) performer_id: Option<Cow<'a, str>>,
    pub(super) inputs: Option<Expected<'a>>,
    pub(super) outputs: Option<Expected<'a>>,
    pub(super) store: Option<&'a dyn ContentStore>,
    pub(super) already_rounded: bool,
    pub(super) token: Option<Hash>,
    pub(super) status: Option<ExpectedStatus<'a>>,
    pub(super) max_age: Option<(Duration, Clock)>,
    pub(super) requires_log: bool,
    pub(super) requires_trust: bool,
    pub(super) proofs: Vec<Result<Proof, LogError>>,
    pub(super) proof_stores: Vec<&'a dyn ProofStore>,
    pub(super) is_for_companions: bool,
}

/// What [`Expect::status`] takes. Callers convert into it, and never name it.
#[allow(unreachable_pub)]
pub struct ExpectedStatus<'a> {
    pub(super) word: Cow<'a, str>,
    pub(super) cause: Option<Cause>,
}

impl From<Status> for ExpectedStatus<'_> {
    fn from(status: Status) -> Self {
        Self { word: status.as_str().into(), cause: status.cause() }
    }
}

impl<'a, T: Into<Cow<'a, str>>> From<T> for ExpectedStatus<'a> {
    fn from(word: T) -> Self {
        Self { word: word.into(), cause: None }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Clock {
    Fixed(Timestamp),
    #[cfg(feature = "std")]
    System,
}

impl Clock {
    pub(super) fn read(self) -> Timestamp {
        match self {
            Self::Fixed(now) => now,
            #[cfg(feature = "std")]
            Self::System => Timestamp::now(),
        }
    }
}

impl<'a> Expect<'a> {
    /// Any well-formed receipt from any trusted performer.
    pub fn any() -> Self {
        Self {
            policy: Policy::default(),
            performer_id: None,
            inputs: None,
            outputs: None,
            store: None,
            already_rounded: false,
            token: None,
            status: None,
            max_age: None,
            requires_log: false,
            requires_trust: false,
            proofs: Vec::new(),
            proof_stores: Vec::new(),
            is_for_companions: false,
        }
    }

    /// A receipt for a call of this MCP tool.
    pub fn mcp(tool: &str) -> Self {
        Self::method(&Method::new(Binding::Mcp, tool))
    }

    /// A receipt for this A2A skill.
    pub fn a2a(skill: &str) -> Self {
        Self::method(&Method::new(Binding::A2a, skill))
    }

    /// A receipt for this local program.
    pub fn local(name: &str) -> Self {
        Self::method(&Method::new(Binding::Local, name))
    }

    /// A receipt for this method.
    pub fn method(method: &Method) -> Self {
        Self {
            policy: Policy { binding: None, method: Some(String::from(method.as_str()).into()) },
            ..Self::any()
        }
    }

    /// Expects this performer to have signed. Otherwise any performer in the keyring can answer for
    /// any other.
    pub fn performer(self, id: impl Into<Cow<'a, str>>) -> Self {
        Self { performer_id: Some(id.into()), ..self }
    }

    /// Expects these inputs, hashed as the receipt's binding says.
    pub fn inputs(self, inputs: impl Into<Content<'a>>) -> Self {
        Self { inputs: Some(Expected::content(inputs.into())), ..self }
    }

    /// Expects inputs that were hashed earlier, such as when the request was sent.
    pub fn inputs_hash(self, hash: impl Into<ContentHash>) -> Self {
        Self { inputs: Some(Expected::Hash(hash.into())), ..self }
    }

    /// Expects these outputs, hashed in any form that the receipt's binding allows.
    pub fn outputs(self, outputs: impl Into<Content<'a>>) -> Self {
        Self { outputs: Some(Expected::content(outputs.into())), ..self }
    }

    /// Expects outputs that were hashed elsewhere, such as a stream's.
    pub fn outputs_hash(self, hash: impl Into<ContentHash>) -> Self {
        Self { outputs: Some(Expected::Hash(hash.into())), ..self }
    }

    /// Also compares whatever `store` holds under the receipt's own hashes.
    pub fn content_in(self, store: &'a dyn ContentStore) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Says that the content passed through JavaScript values, whose long integers are rounded
    /// already. The exact digits that a receipt signs are then not compared, and a caveat says so.
    pub fn already_rounded(self) -> Self {
        Self { already_rounded: true, ..self }
    }

    /// Expects the receipt to name this authorization token, by its [hash](token_hash).
    pub fn token(self, token: impl AsRef<[u8]>) -> Self {
        Self { token: Some(token_hash(token)), ..self }
    }

    /// Expects this [`Status`] and its cause, or one of [`Status::WORDS`] with any cause.
    ///
    /// ```
    /// # use vitni::{Expect, Status};
    /// let succeeded = Expect::mcp("add").status(Status::Ok);
    /// let failed_somehow = Expect::mcp("add").status("FAILED");
    /// ```
    pub fn status(self, status: impl Into<ExpectedStatus<'a>>) -> Self {
        Self { status: Some(status.into()), ..self }
    }

    /// Expects the receipt to be dated at most this long before it is verified, and at most five
    /// minutes after.
    #[cfg(feature = "std")]
    pub fn max_age(self, max_age: Duration) -> Self {
        Self { max_age: Some((max_age, Clock::System)), ..self }
    }

    /// Expects the receipt to be dated at most this long before `now`, and at most five minutes
    /// after.
    pub fn max_age_at(self, max_age: Duration, now: Timestamp) -> Self {
        Self { max_age: Some((max_age, Clock::Fixed(now))), ..self }
    }

    /// Demands proof that a log holds the receipt.
    pub fn require_log(self) -> Self {
        Self { requires_log: true, ..self }
    }

    /// Checks the text of this `.tlog-proof` file. If there are several proofs, counting any that
    /// came with the receipt, one good proof is enough. A verifier that [trusts no
    /// log](crate::Verifier::trusting_logs) rejects the receipt, since it cannot check a proof.
    pub fn proof(self, proof: impl AsRef<[u8]>) -> Self {
        Self { requires_trust: true, ..self.offered_proof(proof) }
    }

    /// Like [`proof`](Self::proof), for a proof that you did not ask for. A verifier that trusts no
    /// log leaves this proof unchecked, and says so in a caveat.
    pub fn offered_proof(mut self, proof: impl AsRef<[u8]>) -> Self {
        self.proofs.push(Proof::parse(proof.as_ref()));
        self
    }

    /// Also looks for a proof in `store`. A receipt that the store lacks stays at level L1.
    pub fn proofs_in(mut self, store: &'a dyn ProofStore) -> Self {
        self.proof_stores.push(store);
        self
    }

    /// The expectations that also apply to a started receipt or an ancestor: kept content and
    /// proofs.
    pub(crate) fn for_companions(&self) -> Self {
        Self {
            store: self.store,
            requires_log: self.requires_log,
            proofs: self.proofs.clone(),
            proof_stores: self.proof_stores.clone(),
            is_for_companions: true,
            ..Self::any()
        }
    }
}

impl core::fmt::Debug for Expect<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut debug = f.debug_struct("Expect");
        debug
            .field("method", &self.policy.method)
            .field("performer_id", &self.performer_id)
            .finish_non_exhaustive()
    }
}
