//! Bounds what all of a proxy's connections hold together.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use bytes::Bytes;

use crate::frames::Frame;

/// Past this, new requests are turned away. They can be sent again, since no tool has run.
const MAX_FOR_REQUESTS: usize = 512 << 20;
/// Past this, responses are given up too.
const MAX_FOR_RESPONSES: usize = 1 << 30;
/// What a request's connections and headers count as.
const REQUEST_OVERHEAD: usize = 32 << 10;

/// How many bytes of messages are held. Clones share the count.
#[derive(Clone, Default)]
pub(crate) struct Memory(Arc<AtomicUsize>);

/// There is no room for a message.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Full {
    #[error("the message would take over {0} MiB once it is parsed")]
    Always(usize),
    #[error("the proxy holds over {0} MiB of messages at present")]
    AtPresent(usize),
}

/// What one message takes of the [`Memory`], until this is dropped.
pub(crate) struct Share {
    memory: Memory,
    bytes: usize,
    overhead: usize,
    limit: usize,
}

impl Memory {
    pub(crate) fn for_request(&self) -> Share {
        Share {
            memory: self.clone(),
            bytes: 0,
            overhead: REQUEST_OVERHEAD,
            limit: MAX_FOR_REQUESTS,
        }
    }

    /// Whether no request is under way, apart from streams that have no end of their own.
    pub(super) fn is_empty(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 0
    }

    pub(super) fn for_response(&self) -> Share {
        Share { memory: self.clone(), bytes: 0, overhead: 0, limit: MAX_FOR_RESPONSES }
    }
}

impl Share {
    /// Says how long the message now is.
    pub(crate) fn resize(&mut self, length: usize) -> Result<(), Full> {
        let bytes = self.overhead + length;
        let resized =
            |total: usize| Some(total - self.bytes + bytes).filter(|it| *it <= self.limit);
        let total = self.memory.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, resized);
        let full = if bytes > self.limit { Full::Always } else { Full::AtPresent };
        total.map(|_| self.bytes = bytes).map_err(|_| full(self.limit >> 20))
    }

    /// Makes sure that there is room to parse a message. Messages are parsed one at a time, so the
    /// room need not be kept.
    pub(super) fn fit_parsed(&mut self, message: &Frame) -> Result<(), Full> {
        if message.held() > REQUEST_OVERHEAD {
            self.resize(message.parsed_size())?;
            self.resize(message.held())?;
        }
        Ok(())
    }

    /// Bytes to send, which keep the share until the client has taken them.
    pub(super) fn holding(mut self, bytes: Vec<u8>) -> Bytes {
        // They are in memory already, so they are counted even past the limit.
        self.memory.0.fetch_add(bytes.len().saturating_sub(self.bytes), Ordering::Relaxed);
        self.bytes = self.bytes.max(bytes.len());
        Bytes::from_owner(Held { bytes, _share: self })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.memory.0.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

struct Held {
    bytes: Vec<u8>,
    _share: Share,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_have_room_when_requests_have_none() {
        let memory = Memory::default();
        let mut requests: Vec<_> = (0..16_385).map(|_| memory.for_request()).collect();
        let admitted = requests.iter_mut().map(|share| share.resize(0)).filter(Result::is_ok);
        assert_eq!(admitted.count(), 16_384);

        let mut response = memory.for_response();
        assert!(response.resize((512 << 20) + 1).is_err());
        response.resize(512 << 20).unwrap();
        let unsent = response.holding(Vec::new());
        drop(requests);
        assert!(memory.for_request().resize(0).is_err());
        drop(unsent);
        assert!(memory.for_request().resize(0).is_ok());
    }
}
