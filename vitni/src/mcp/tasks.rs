//! Calls that go on as tasks, and the records by which a task outlives the process.

use alloc::{borrow::Cow, boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::{fmt, time::Duration};
use spin::Mutex;

use super::{
    Parcel, Relay, Seal, Step,
    call::{Call, State},
    recent::Recent,
};
use crate::{
    encoding::{
        Hash, Timestamp,
        json::{self, Document, Node, Object, Raw},
    },
    receipt::{Cost, Parent, Receipt, Status, content::ContentHash, read},
    sign::{Action, SignedReceipt, Stamp, Work, work::MAX_NAME_BYTES},
};

/// How many tasks are held in memory. Past that the oldest is given up.
const MAX_TASKS: usize = 100_000;

/// The same if records are kept. The oldest is then only forgotten, since it can be read again.
const MAX_CACHED: usize = 10_000;

/// How long the record of a task is kept, unless the server keeps the task for longer.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Session ids can be credentials, so a task is known by hashes: its session's, and its own name.
type TaskKey = (Hash, Hash);

type ReadRecord = Box<dyn Fn(&Hash) -> Option<Vec<u8>> + Send + Sync>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    key: TaskKey,
    expires: Timestamp,
    /// Counts the saves, so that replicas that share the records can tell which copy is newer.
    revision: u64,
}

impl Task {
    /// Tells the task from every other call, and stays the same when its record is read again.
    pub(super) fn serial(self) -> u64 {
        let hash = Hash::of(format!("{} {}", self.key.1, self.expires));
        u64::from_le_bytes(hash.digest().as_chunks().0[0])
    }
}

pub(super) struct Tasks {
    pub(super) calls: Recent<TaskKey, Arc<Call>>,
    /// Set if records are kept.
    read_record: Option<ReadRecord>,
}

impl Default for Tasks {
    fn default() -> Self {
        Self { calls: Recent::new(MAX_TASKS), read_record: None }
    }
}

impl fmt::Debug for Tasks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.calls.fmt(f)
    }
}

pub(super) fn key_of(session: &str, id: &str) -> TaskKey {
    let session = Hash::of(session);
    (session, Hash::of([session.digest(), id.as_bytes()].concat()))
}

/// The id of the task that a result hands over, and the object that has the task's state.
pub(super) fn handed_over(result: Node<'_>) -> Option<(Cow<'_, str>, Node<'_>)> {
    let is_flat = result.get_str("resultType").is_some_and(|kind| kind == "task");
    let state = if is_flat { result } else { result.get("task")? };
    Some((state.get_str("taskId")?, state))
}

/// Has a task's record stored, but not ahead of the task's receipt. After a crash, the record would
/// otherwise say that a cost was charged which is in no receipt.
fn store(state: &State, name: Hash, record: Option<String>, step: &mut Step) {
    step.files.push(Parcel::Task(name, record));
    step.records_follow.extend(state.last_receipt.clone().map(|receipt| (name, receipt)));
}

impl Relay {
    /// Lets tasks outlive this relay. Its steps then hold a [`Parcel::Task`] whenever a task
    /// changes, and `read` gives back the stored record of that name.
    pub fn keep_tasks(&mut self, read: impl Fn(&Hash) -> Option<Vec<u8>> + Send + Sync + 'static) {
        self.tasks.read_record = Some(Box::new(read));
    }

    /// Ends the task of a stored record, and has the record removed, if its time is up.
    pub fn expire_task(&mut self, record: &[u8], now: Timestamp) -> Step {
        let mut step = Step::dropping();
        let call = self.read_call(record);
        if let Some(call) = call.filter(|it| it.state().task.is_some_and(|it| it.expires <= now)) {
            self.drop_task(&call, now, &mut step);
        }
        step
    }

    pub(super) fn begin_task(
        &mut self,
        call: &Arc<Call>,
        (session, id): (&str, &str),
        state: Node,
        now: Timestamp,
        step: &mut Step,
    ) {
        if id.len() > MAX_NAME_BYTES {
            // No request for its result would be let through.
            step.warnings.push(format!("the task of {} has too long an id", call.tool()));
            return self.give_up(call, now, step);
        } else if call.state().task.is_some() {
            return;
        }
        let millis = ["ttlMs", "ttl"].iter().find_map(|name| state.get(name)?.raw().parse().ok());
        let lifetime = LIFETIME.max(Duration::from_millis(millis.unwrap_or(0)));
        let expires = now.checked_add(lifetime).or(now.checked_add(LIFETIME)).unwrap_or(now);
        let key = key_of(session, id);
        // A server that restarted may use an id again, and the earlier task is then gone.
        if let Some(earlier) = self.task(key, now, step) {
            self.drop_task(&earlier, now, step);
        }
        call.state().task = Some(Task { key, expires, revision: 0 });
        self.hold_task(key, Arc::clone(call), now, step);
        self.save_task(call, step);
    }

    fn hold_task(&mut self, key: TaskKey, call: Arc<Call>, now: Timestamp, step: &mut Step) {
        self.tasks.calls.remove(&key);
        if let Some(oldest) = self.tasks.calls.insert(key, call) {
            self.drop_task(&oldest, now, step);
        }
        if self.tasks.read_record.is_some()
            && self.tasks.calls.len() > MAX_CACHED
            && let Some(&oldest) = self.tasks.calls.oldest()
        {
            self.tasks.calls.remove(&oldest);
        }
    }

    /// The call that began a task, as its record has it if another process has saved a newer one.
    pub(super) fn task(
        &mut self,
        key: TaskKey,
        now: Timestamp,
        step: &mut Step,
    ) -> Option<Arc<Call>> {
        let held = self.tasks.calls.get(&key).cloned();
        let record = self.tasks.read_record.as_ref().and_then(|read| read(&key.1));
        let Some(stored) = record.and_then(|record| self.read_call(&record)) else {
            return held;
        };
        if let Some(own) = &held {
            let revision = |call: &Call| call.state().task.map(|task| task.revision);
            // Two servers that share a journal may each have a task with this id.
            if own.sent != stored.sent || revision(own) >= revision(&stored) {
                return held;
            }
        }
        let stored = Arc::new(stored);
        self.hold_task(key, Arc::clone(&stored), now, step);
        Some(stored)
    }

    pub(super) fn drop_tasks_of(&mut self, session: Option<&str>, now: Timestamp, step: &mut Step) {
        let (least, session) = (Hash::from_digest([0; 32]), session.map(Hash::of));
        let is_wanted = |key: &TaskKey| session.is_none_or(|session| session == key.0);
        for key in self.tasks.calls.keys_from(&(session.unwrap_or(least), least), is_wanted) {
            self.task(key, now, step).inspect(|call| self.drop_task(call, now, step));
        }
    }

    fn drop_task(&mut self, call: &Call, now: Timestamp, step: &mut Step) {
        let Some(Task { key, .. }) = call.state().task.take() else { return };
        self.tasks.calls.remove(&key);
        self.give_up(call, now, step);
        if self.tasks.read_record.is_some() {
            store(&call.state(), key.1, None, step);
        }
    }

    /// A record holds hashes and no content, as a journal does. What is known of the call is
    /// written as the payload of a receipt, which is never signed.
    pub(super) fn save_task(&mut self, call: &Call, step: &mut Step) {
        if self.tasks.read_record.is_none() || call.state().task.is_none() {
            return;
        }
        call.store_request(step);
        let (mut state, known) = (call.state(), call.work.known());
        let Some(task) = &mut state.task else { return };
        task.revision = task.revision.saturating_add(1);
        let Task { key: (session, name), expires, revision } = *task;
        let cost = Cost::new(known.tokens, known.usd_micros.unwrap_or(0), 0);
        let action = Action::from_hashes(call.work.method().clone(), call.work.inputs(), name);
        let mut action = (known.describe(action).status(known.status.unwrap_or(Status::Ok)))
            .cost(Cost { rail_ref: known.rail_ref.clone(), ..cost });
        action.ext.children.clone_from(&known.ext.children);
        let Ok(so_far) = action.payload("", &Stamp { ts: call.sent, nonce: [0; 32] }) else {
            return;
        };
        let started = known.started.as_ref().and_then(|seal| seal.contents().signed.clone());
        let record = json::infallible_text(&Object(&[
            ("call", &Raw(&so_far)),
            ("expires", &expires),
            ("fault", &call.fault),
            ("has_cost", &known.usd_micros.is_some()),
            ("has_ended", &state.has_ended),
            ("has_result", &state.has_result),
            ("last_answers", &state.last_answers),
            ("revision", &revision),
            ("session", &session),
            ("started", &started),
            ("started_proof", &known.started.as_ref().and_then(|it| it.contents().proof.clone())),
        ]));
        store(&state, name, Some(record), step);
    }

    /// Reads what [`save_task`](Self::save_task) wrote.
    fn read_call(&self, record: &[u8]) -> Option<Call> {
        let record = Document::parse(record).ok()?;
        let record = record.root();
        let flag = |name| record.get(name).is_some_and(Node::is_true);
        let so_far =
            read::receipt(&Document::parse(record.get("call")?.raw().as_bytes()).ok()?).ok()?;
        let task = Task {
            key: (record.get_str("session")?.parse().ok()?, so_far.outputs_hash),
            expires: record.get_str("expires")?.parse().ok()?,
            revision: record.get("revision")?.raw().parse().ok()?,
        };
        let inputs = ContentHash { hash: so_far.inputs_hash, exact: so_far.ext.exact_inputs };
        let work = Work::new(so_far.method, inputs, so_far.parent, so_far.ts);
        {
            let mut known = work.known();
            (known.token, known.requester) = (so_far.action_ref, so_far.requester_id);
            (known.tokens, known.rail_ref) = (so_far.cost.tokens.to_u64()?, so_far.cost.rail_ref);
            known.usd_micros = so_far.cost.usd_micros.to_u64().filter(|_| flag("has_cost"));
            known.status = Some(so_far.status).filter(|status| *status != Status::Ok);
            known.ext = so_far.ext;
            known.started = record.get_str("started").and_then(|signed| {
                let as_parent = Parent::from(&Receipt::read_unverified(&signed).ok()?);
                let seal = Seal::from(SignedReceipt { jws: signed.into(), as_parent });
                seal.contents().proof = record.get_str("started_proof").map(String::from);
                Some(seal)
            });
        }
        let state = State {
            has_ended: flag("has_ended"),
            has_result: flag("has_result"),
            last_answers: record.get_str("last_answers").and_then(|hash| hash.parse().ok()),
            task: Some(task),
            ..State::default()
        };
        Some(Call {
            serial: task.serial(),
            work,
            sent: so_far.ts,
            fault: record.get_str("fault").map(String::from),
            is_kept: self.is_keeping,
            state: Mutex::new(state),
        })
    }
}
