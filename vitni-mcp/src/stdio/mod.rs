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
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use pollster::block_on;
use vitni::{
    Timestamp,
    mcp::{Channel, Side},
};

use crate::{
    Gateway,
    channels::connection,
    frames::{Frame, Lines, as_line},
    gateway::{Core, Wait},
};
use family::Family;

/// How long to wait for more output once the server has exited. A process that it detached may hold
/// the pipe open forever.
const LINGER: Duration = Duration::from_secs(1);

/// How long after `TERM` the open calls are journalled as undelivered, if the server has not gone.
/// The official clients send `KILL` after two seconds, and then nothing could be.
const GRACE: Duration = Duration::from_secs(1);

/// Runs `server`, and stands between it and this process's stdin and stdout until it exits.
///
/// When stdin ends, the server's is closed. All that it started is killed when it, or this process,
/// exits. On Unix the signals that end a process are passed on to it.
///
/// # Errors
///
/// If the server cannot be started.
pub fn run<Role>(gateway: &Gateway<Role>, mut server: Command) -> io::Result<ExitStatus> {
    let core = gateway.core.clone();
    let on_term = move || {
        thread::sleep(GRACE);
        let _delay = core.delay_close();
        let step = core.relay().cancel_all(Timestamp::now());
        block_on(core.settle(step, Wait::Here));
    };
    let server = server.stdin(Stdio::piped()).stdout(Stdio::piped());
    let (family, mut child) = Family::spawn(server, on_term)?;
    let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let proxy = Arc::new(Proxy {
        core: gateway.core.clone(),
        channel: connection(),
        server: Mutex::new(child.stdin.take()),
        server_reads: AtomicU64::new(0),
    });

    let inward = Arc::clone(&proxy);
    thread::spawn(move || {
        inward.pump(Side::Client, io::stdin());
        inward.close_server_input();
    });
    let (outward, (is_running, has_ended)) = (Arc::clone(&proxy), mpsc::channel::<()>());
    thread::spawn(move || {
        outward.pump(Side::Server, output);
        drop(is_running);
    });

    let status = child.wait();
    drop(family);
    let mut reads = 0;
    while has_ended.recv_timeout(LINGER) == Err(RecvTimeoutError::Timeout) {
        let now = proxy.server_reads.load(Ordering::Relaxed);
        if now % 2 == 1 && now == reads {
            break;
        }
        reads = now;
    }
    block_on(proxy.core.close(None, Wait::Here));
    status
}

struct Proxy {
    core: Core,
    channel: Channel,
    server: Mutex<Option<ChildStdin>>,
    /// Counts the starts and the ends of reads, so it is odd while the server's output is awaited.
    server_reads: AtomicU64,
}

impl Proxy {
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
        for passed in block_on(self.core.pass_all(from, frames, &self.channel, Wait::Here)) {
            let (onward, back) = (passed.onward.map(as_line), passed.back.map(as_line));
            if from == Side::Client {
                back.into_iter().for_each(|line| self.to_client(line));
                onward.into_iter().for_each(|line| self.to_server(&line));
            } else {
                onward.into_iter().for_each(|line| self.to_client(line));
                back.into_iter().for_each(|line| self.aside(move |proxy| proxy.to_server(&line)));
            }
        }
    }

    /// If the server has stopped reading, its exit is what ends the proxy.
    fn to_server(&self, line: &[u8]) {
        if let Some(server) = &mut *self.server.lock().unwrap_or_else(PoisonError::into_inner) {
            _ = server.write_all(line);
        }
    }

    /// If the client has gone, the server is told so, and its last results are still journalled.
    fn to_client(self: &Arc<Self>, mut line: Vec<u8>) {
        // In JSON a carriage return is white space, but some clients end a line there, and would
        // find messages inside the one that was checked.
        if self.core.is_checker() {
            let inside = line.len().saturating_sub(2);
            let returns: Vec<_> = memchr::memchr_iter(b'\r', &line[..inside]).collect();
            returns.into_iter().for_each(|at| line[at] = b' ');
        }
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
