//! Receipts for the Model Context Protocol, as a state machine with no I/O.
//!
//! SDKs change a call on both sides of a tool's handler, so receipts are made and verified on the
//! JSON-RPC messages themselves. A [`Relay`] is shown every message in both directions, and answers
//! each with a [`Step`]: what to sign, what to journal, and what to pass on. A real server
//! [posts](Step::post) each step to an [`Outbox`], which sees to the order and to failures. This
//! example signs in line.
//!
//! ```
//! use vitni::mcp::{Channel, Checking, Forward, Relay, Seal, Signing};
//! use vitni::{Keyring, Performer, SigningKey, Stamp, Timestamp, Verifier};
//!
//! let call = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ping"}}"#;
//! let reply = br#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#;
//! let (channel, now) = (Channel::default(), Timestamp::now());
//! let performer = Performer::new("srv", "ed-1", SigningKey::generate());
//! let mut keys = Keyring::new();
//! keys.trust(&performer)?;
//!
//! // Beside the server.
//! let mut signer = Relay::signing(Signing::new(&keys, Stamp::now().nonce));
//! let _ = signer.client_sent(call, &channel, now);
//! let step = signer.server_sent(reply, &channel, now);
//! let signed = performer.complete(step.drafts[0].prepare(&performer)?)?;
//! let reply = step.finish(&[Seal::new(&signed)]).instead_of(reply.into()).unwrap();
//!
//! // Beside the client.
//! let mut checker = Relay::checking(Checking::new(Verifier::new(keys), "srv"));
//! let _ = checker.client_sent(call, &channel, now);
//! let step = checker.server_sent(&reply, &channel, now);
//! assert_eq!(step.accepted[0].verified.id, signed.id());
//! assert_eq!(step.finish(&[]), Forward::Unchanged);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod call;
mod channel;
mod check;
mod endings;
mod envelope;
mod message;
mod outline;
mod recent;
mod relay;
mod replies;
mod report;
mod requests;
mod secrets;
mod sign;
mod step;
mod tasks;
mod unknown_key;

pub use crate::{
    gateway::{Accepted, Checking, Draft, Errand, Outbox, Parcel},
    sign::seal::Seal,
};
pub use channel::{Channel, Side};
pub use message::{RequestId, internal_error};
pub use outline::Outline;
pub use relay::Relay;
pub use sign::Signing;
pub use step::{Forward, Step};

/// The longest message that is relayed.
pub const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// The capability under which a server advertises its keys.
pub const KEYS_CAPABILITY: &str = "dev.vitni/keys";

/// The member of `_meta` to which a signer moves a receipt that a result had already.
pub const UPSTREAM_MEMBER: &str = "dev.vitni/upstream";

/// The member of a result's `_meta`, or of an error's `data`, in which a server tells the signer
/// what a call cost. It is this implementation's own.
pub const REPORT_MEMBER: &str = "dev.vitni/report";

/// The JSON-RPC error code with which a checker replaces a reply that it rejects. The error's
/// `data.reason` is a [`Reason`](crate::Reason).
pub const REJECTED_CODE: i32 = -31001;
