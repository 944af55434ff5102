//! The log's side of [c2sp.org/tlog-witness](https://c2sp.org/tlog-witness), apart from HTTP.

use std::{io, path::Path, thread};

use vitni::{
    log::{
        Checkpoint, LogError, Trust,
        syntax::{self, MAX_SIGNATURES},
    },
    text::Quoted,
};

use super::{
    COSIGNED, durable,
    history::History,
    request::AddCheckpoint,
    tiles::{self, Tiles},
    tree::Subtrees,
};
use crate::StoreError;

/// How often a witness is asked. The first answer may only give the witness's size, and someone
/// else who submits the same log may then change that size.
const ATTEMPTS: usize = 4;

/// The way to reach a witness.
pub trait WitnessEndpoint: Sync {
    /// Posts `body` to the witness's `add-checkpoint`, and returns the reply's status and body.
    ///
    /// # Errors
    ///
    /// If no whole reply arrives.
    fn add_checkpoint(&self, body: &str) -> io::Result<(u16, Vec<u8>)>;
}

/// What [`submit`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Submitted {
    /// The checkpoint that was sent, with every co-signature that it now has.
    pub checkpoint: Checkpoint,
    /// For each witness, in order, whether it co-signed.
    pub outcomes: Vec<Result<(), SubmitError>>,
}

/// Why one witness's co-signature was not obtained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SubmitError {
    /// The witness did not answer.
    #[error(transparent)]
    Unreachable(io::Error),
    /// The witness has co-signed a larger checkpoint of this log.
    #[error("it has co-signed size {size}, so this copy of the log is behind or was rolled back")]
    Ahead {
        /// The size that the witness remembers.
        size: u64,
    },
    /// The witness answered with a status other than 200.
    #[error("it answered {status}{}: {}", meaning(*status), Quoted(body))]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The text that came with the status.
        body: String,
    },
    /// The witness's reply is malformed, or has a bad signature.
    #[error("its reply cannot be used: {0}")]
    BadReply(LogError),
    /// The reply has no signature by a witness in the trust file.
    #[error("its reply has no signature by a witness in the trust file")]
    Untrusted,
    /// The log's tiles cannot be read.
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn meaning(status: u16) -> &'static str {
    match status {
        403 => ", so it does not trust the log's key",
        404 => ", so it does not know the log, or the URL is not a witness's",
        422 => ", so the log does not extend what it co-signed before",
        _ => "",
    }
}

/// Sends a log's checkpoint to all the witnesses at once, and stores the co-signatures that `trust`
/// verifies. Appends go on meanwhile, and a witness that fails does not affect the others.
///
/// # Errors
///
/// If the log cannot be read, or the co-signatures cannot be stored.
pub fn submit(
    folder: impl AsRef<Path>,
    trust: &Trust,
    witnesses: &[impl WitnessEndpoint],
) -> Result<Submitted, StoreError> {
    let folder = folder.as_ref();
    // Opening the log first means that a folder that is no log gets no lock file.
    Tiles::open(folder)?;
    let _lock = durable::lock_cosigned(folder)?;
    let head = tiles::published(folder)?;
    // The witnesses most likely remember the last checkpoint that was co-signed.
    let last = History::last(&folder.join(COSIGNED))?.filter(|last| last.size() <= head.size());
    let old_size = last.as_ref().map_or(0, Checkpoint::size);
    let replies: Vec<_> = thread::scope(|scope| {
        let ask = |witness| {
            let tiles = Tiles::new(folder, head.clone());
            scope.spawn(move || ask(witness, tiles, old_size, trust))
        };
        let asking: Vec<_> = witnesses.iter().map(ask).collect();
        asking.into_iter().map(|it| it.join().expect("asking a witness does not panic")).collect()
    });

    let before = last.filter(|last| last.body() == head.body()).unwrap_or(head);
    let mut checkpoint = before.clone();
    let outcomes = replies.into_iter().map(|reply| merge(&mut checkpoint, &reply?)).collect();
    if checkpoint != before {
        store(folder, &checkpoint)?;
    }
    Ok(Submitted { checkpoint, outcomes })
}

/// Returns the checkpoint with only this witness's lines, which have been verified.
fn ask(
    witness: &impl WitnessEndpoint,
    mut tiles: Tiles,
    mut old_size: u64,
    trust: &Trust,
) -> Result<Checkpoint, SubmitError> {
    let head = tiles.head.clone();
    let own: Vec<_> = head.lines().filter(|line| line.name == head.origin()).collect();
    let mut attempts = 1..;
    loop {
        let proof = tiles.consistency_proof(old_size, head.size())?;
        let request = AddCheckpoint { old_size, proof, checkpoint: head.with_lines(&own) };
        let (status, body) =
            witness.add_checkpoint(&request.to_string()).map_err(SubmitError::Unreachable)?;
        let body = String::from_utf8_lossy(&body);
        match (status, syntax::decimal(body.trim())) {
            (200, _) => return verified(&head, &body, trust),
            (409, Some(size)) if size > head.size() => return Err(SubmitError::Ahead { size }),
            (409, Some(size)) if attempts.next() < Some(ATTEMPTS) => old_size = size,
            _ => return Err(SubmitError::Refused { status, body: body.trim().into() }),
        }
    }
}

fn verified(head: &Checkpoint, reply: &str, trust: &Trust) -> Result<Checkpoint, SubmitError> {
    let signed = Checkpoint::parse(format!("{}\n{reply}", head.body()).as_bytes());
    let signed = signed.map_err(SubmitError::BadReply)?;
    let [_, lines] = trust.verified_lines(&signed).map_err(SubmitError::BadReply)?;
    if lines.is_empty() { Err(SubmitError::Untrusted) } else { Ok(head.with_lines(&lines)) }
}

/// Adds the lines of keys that have not signed yet. An earlier line stays, since it proves more.
fn merge(checkpoint: &mut Checkpoint, reply: &Checkpoint) -> Result<(), SubmitError> {
    for line in reply.lines() {
        if !checkpoint.lines().any(|old| (old.name, old.key_id) == (line.name, line.key_id)) {
            if checkpoint.lines().count() == MAX_SIGNATURES {
                let problem = "the checkpoint has no room for another signature";
                return Err(SubmitError::BadReply(LogError::Malformed(problem)));
            }
            checkpoint.add(&line);
        }
    }
    Ok(())
}

/// Records a co-signed checkpoint, and also publishes it unless an append has overtaken it.
fn store(folder: &Path, checkpoint: &Checkpoint) -> Result<(), StoreError> {
    let _lock = durable::lock(folder)?;
    if tiles::published(folder)?.body() == checkpoint.body() {
        return durable::publish(folder, checkpoint, COSIGNED);
    }
    History::append(&folder.join(COSIGNED), checkpoint)
}
