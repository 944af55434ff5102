//! The proxy for a server that is a command, which speaks on its stdin and stdout.
//!
//! One thread serves each direction and blocks on its reads and writes. That is the quickest way to
//! pass on a small message, and it makes a slow reader slow the writer.

mod family;

use std::{
    io::{self, Read, Write},
    process::{ChildStdin, Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, Receiver},
    },
    thread,
    time::Duration,
};

use pollster::block_on;
use vitni::mcp::{Channel, Relay, Side};

use crate::{
    Gateway,
    frames::{Frame, Lines, as_line, as_one_line},
    gateway::{Core, Passed, Wait, require_recorded},
};
use family::Family;

/// How long the proxy waits for the server or the client once it has been told to stop, or once the
/// server has exited. The official clients send `KILL` two seconds after `TERM`.
const GRACE: Duration = Duration::from_secs(1);

/// What the main thread waits for.
enum Event {
    /// A signal that may end a process was passed on, and this says whether it was `TERM`.
    Signal(bool),
    Exited(io::Result<ExitStatus>),
    OutputEnded,
}

/// Runs `server`, and stands between it and this process's stdin and stdout until it exits.
///
/// When stdin ends, the server's is closed. All that it started is killed when it, or this process,
/// exits. On Unix the signals that end a process are passed on to it.
///
/// # Errors
///
/// If the server cannot be started; or, with the kind `Other`, if receipts are left unrecorded.
pub fn run<Role>(gateway: &Gateway<Role>, mut server: Command) -> io::Result<ExitStatus> {
    let (events, happened) = mpsc::channel();
    let report = move |event| _ = events.send(event);
    let (on_signal, on_exit) = (report.clone(), report.clone());
    let server = server.stdin(Stdio::piped()).stdout(Stdio::piped());
    let (family, mut child) = Family::spawn(server, move |it| on_signal(Event::Signal(it)))?;
    let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    gateway.core.keep_tasks(false);
    let proxy = Arc::new(Proxy {
        core: gateway.core.clone(),
        is_checker: gateway.core.is_checker(),
        server: Mutex::new(child.stdin.take()),
        server_reads: AtomicU64::new(0),
    });

    let (inward, outward) = (Arc::clone(&proxy), Arc::clone(&proxy));
    thread::spawn(move || {
        inward.pump(Side::Client, io::stdin());
        inward.close_server_input();
    });
    thread::spawn(move || {
        outward.pump(Side::Server, output);
        report(Event::OutputEnded);
    });
    thread::spawn(move || on_exit(Event::Exited(child.wait())));

    let status = proxy.wait_for_end(family, &happened);
    require_recorded(&block_on(proxy.core.close(Wait::Here))).and(status)
}

struct Proxy {
    core: Core,
    is_checker: bool,
    server: Mutex<Option<ChildStdin>>,
    /// Counts the starts and the ends of reads, so it is odd while the server's output is awaited.
    server_reads: AtomicU64,
}

impl Proxy {
    /// Waits until the server has exited and its output has been passed on, or cannot be.
    fn wait_for_end(&self, mut family: Family, events: &Receiver<Event>) -> io::Result<ExitStatus> {
        let (mut status, mut has_output) = (None, true);
        let (mut is_signalled, mut is_terminated) = (false, false);
        loop {
            let reads = self.server_reads.load(Ordering::Relaxed);
            let is_ending = is_terminated || status.is_some();
            match events.recv_timeout(if is_ending { GRACE } else { Duration::MAX }) {
                Ok(Event::Signal(is_term)) => {
                    (is_signalled, is_terminated) = (true, is_terminated || is_term)
                }
                Ok(Event::OutputEnded) => has_output = false,
                Ok(Event::Exited(exit)) => {
                    family.kill();
                    status = Some(exit);
                }
                Err(_) => {
                    let is_idle = reads == self.server_reads.load(Ordering::Relaxed);
                    let is_reading = reads % 2 == 1;
                    // A process that the server detached may hold its output open for ever.
                    let is_silent = is_idle && is_reading && status.is_some();
                    let is_unread = is_idle && !is_reading && is_signalled && has_output;
                    if is_terminated {
                        self.core.act(Relay::cancel_all);
                    }
                    if is_silent || is_unread {
                        family.kill();
                        has_output = false;
                    }
                }
            }
            if let Some(status) = status.take_if(|_| !has_output) {
                return status;
            }
        }
    }

    fn pump(self: &Arc<Self>, from: Side, mut input: impl Read) {
        let (mut lines, mut buffer) = (Lines::default(), vec![0; Lines::READ_BYTES]);
        let count =
            || self.server_reads.fetch_add((from == Side::Server).into(), Ordering::Relaxed);
        loop {
            count();
            let read = input.read(&mut buffer);
            count();
            let length = match read {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.unwrap_or(0),
            };
            self.pass(from, lines.push(&buffer[..length]));
            if length == 0 {
                return;
            }
        }
    }

    fn pass(self: &Arc<Self>, from: Side, frames: Vec<Frame>) {
        let channel = Channel::default();
        if from == Side::Server {
            for passed in block_on(self.core.server_sent(frames, &channel, Wait::Here)) {
                passed.onward.into_iter().for_each(|message| self.to_client(message));
                if let Some(line) = passed.back.map(as_line) {
                    self.aside(move |proxy| proxy.to_server(&line));
                }
            }
            return;
        }
        for frame in frames {
            let step = block_on(self.core.client_sent(&frame, &channel, Wait::Here));
            let passed = Passed::new(frame, step);
            passed.back.into_iter().for_each(|message| self.to_client(message));
            passed.onward.into_iter().for_each(|message| self.to_server(&as_line(message)));
        }
    }

    /// If the server has stopped reading, its exit is what ends the proxy.
    fn to_server(&self, line: &[u8]) {
        if let Some(server) = &mut *self.server.lock().unwrap_or_else(PoisonError::into_inner) {
            _ = server.write_all(line);
        }
    }

    /// If the client has gone, the server is told so, and its last results are still journalled.
    fn to_client(self: &Arc<Self>, message: impl Into<Vec<u8>>) {
        let line = if self.is_checker { as_one_line(message) } else { as_line(message) };
        if io::stdout().write_all(&line).is_err() {
            self.aside(Self::close_server_input);
        }
    }

    fn close_server_input(&self) {
        self.server.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// The thread that drains the server must not wait for its input, which may be full.
    fn aside(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) {
        let proxy = Arc::clone(self);
        _ = thread::Builder::new().spawn(move || work(&proxy));
    }
}
