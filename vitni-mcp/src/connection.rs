//! A gateway's face for an SDK other than `rmcp`, whose messages the caller moves.

use std::{
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

use vitni::{
    Action, Hash,
    mcp::{Channel, RequestId, Seal, Side},
    signing::{SignedReceipt, Work},
};

use crate::{
    Gateway, channels,
    frames::Frame,
    gateway::{Core, Wait},
};

impl<Role> Gateway<Role> {
    /// A connection that is a session of its own, such as one over stdio.
    pub fn connection(&self) -> Connection {
        Connection { core: self.core.clone(), channel: channels::connection(), requests: None }
    }

    /// A connection for one request and its reply. `header` looks up an HTTP header by its name in
    /// lower case, which gives the session, the bearer token and the trace.
    pub fn exchange<'a>(&self, header: impl Fn(&str) -> Option<&'a [u8]>) -> Connection {
        let (channel, requests) = (channels::exchange(header), Some(Mutex::default()));
        Connection { core: self.core.clone(), channel, requests }
    }
}

/// Takes the JSON-RPC messages of any SDK, and gives what to pass on in their place.
///
/// Its futures need no runtime, so a caller that may block can run them with any `block_on`. They
/// are ready at once unless they wait for the disk or for a key that is elsewhere. Dropping a future
/// loses no receipt, and dropping the connection [closes](Self::close) it.
#[derive(Debug)]
pub struct Connection {
    core: Core,
    channel: Channel,
    /// The requests of an exchange. A whole session needs no list, since they all end with it.
    requests: Option<Mutex<Vec<RequestId>>>,
}

/// What became of one message on a [`Connection`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Relayed {
    /// What to pass on in place of the message, if anything.
    pub onward: Option<Vec<u8>>,
    /// An answer to send back to where the message came from.
    pub back: Option<String>,
    /// The tool calls that the message began, to which the tools report their costs.
    pub calls: Vec<Work>,
    /// The ids of the receipts in the message that a checker accepted.
    pub accepted: Vec<Hash>,
}

impl Connection {
    /// Takes a message from the client.
    pub async fn client_sent(&self, message: Vec<u8>) -> Relayed {
        let frame = Frame::of(message);
        self.core.retry_failed(Wait::Elsewhere).await;
        let shown = self.core.show(Side::Client, &frame, &self.channel);
        // The requests are noted before the wait, so that `close` ends them if this future is dropped.
        self.requests().iter_mut().for_each(|open| open.extend_from_slice(&shown.opened));
        let mut step = self.core.settle_client(shown, &self.channel, Wait::Elsewhere).await;
        let (back, calls) = (step.reply.take(), mem::take(&mut step.calls));
        Relayed { onward: frame.forwarded(step.finish(&[])), back, calls, accepted: Vec::new() }
    }

    /// Takes a message from the server.
    pub async fn server_sent(&self, message: Vec<u8>) -> Relayed {
        let (frame, mut accepted) = (Frame::of(message), Vec::new());
        let step = self.core.post(|relay, now| {
            let step = frame.shown_to(relay, Side::Server, &self.channel, now);
            accepted.extend(step.accepted.iter().map(|it| it.verified.id));
            step
        });
        let mut step = self.core.settle(step, Wait::Elsewhere).await;
        let back = step.reply.take();
        Relayed { onward: frame.forwarded(step.finish(&[])), back, calls: Vec::new(), accepted }
    }

    /// The started receipt of `work`, which the calls that it delegates name as their parent. The
    /// first time, that is signed and journalled. `None` means that it cannot be at present.
    pub async fn start(&self, work: &Work) -> Option<SignedReceipt> {
        let step = self.core.post(|relay, now| relay.start(work, now));
        let has_started = self.core.settle(step, Wait::Elsewhere).await.has_started();
        work.started().filter(|_| has_started)
    }

    /// Why no new action should begin, if receipts cannot be recorded at present.
    pub async fn refusal(&self) -> Option<String> {
        self.core.retry_failed(Wait::Elsewhere).await;
        self.core.state().refusal()
    }

    /// Signs and journals an action that is no MCP call, in the gateway's chain of receipts. The
    /// gateway has the action once this returns, whether or not the future is awaited.
    ///
    /// `None` means that the receipt is not signed yet, and will be tried again. With no journal, a
    /// receipt that the caller does not `pass_on` is given as a warning, so that it is not lost.
    pub fn sign(
        &self,
        action: Action,
        pass_on: bool,
    ) -> impl Future<Output = Option<SignedReceipt>> + use<> {
        let (core, seal) = (self.core.clone(), Seal::default());
        let step = core.post(|relay, now| relay.sign(action, &seal, pass_on, now));
        core.run_errands(Wait::Elsewhere);
        async move {
            _ = core.settle(step, Wait::Elsewhere).await;
            seal.receipt()
        }
    }

    /// Records the calls that are still open as undelivered, without waiting for the disk.
    pub fn close(&self) {
        let Self { core, channel, .. } = self;
        match self.requests().as_deref_mut().map(mem::take) {
            None => _ = core.post(|relay, now| relay.close(Some(&channel.session), now)),
            Some(requests) if requests.is_empty() => return,
            Some(requests) => {
                for id in requests {
                    _ = core.post(|relay, now| relay.abandon(&id, "", channel, now));
                }
            }
        }
        core.run_errands(Wait::Elsewhere);
    }

    fn requests(&self) -> Option<MutexGuard<'_, Vec<RequestId>>> {
        Some(self.requests.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}
