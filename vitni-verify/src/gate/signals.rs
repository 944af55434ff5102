//! Passes signals to a child while waiting for it, and ends as it did.

use vitni::gate::Ending;

pub(super) use system::Relay;

/// Ends this process with a command's exit status or signal.
pub(super) fn exit_as(ending: Ending) -> ! {
    std::process::exit(match ending {
        Ending::Code(code) => code,
        Ending::Signal(signal) => {
            system::raise(signal);
            128 + signal
        }
    })
}

#[cfg(unix)]
mod system {
    use std::{fs::File, io, os::unix::process::ExitStatusExt, process::Child};

    use rustix::process::{Pid, Signal, getpgrp, kill_process};
    use signal_hook::{consts::signal::*, iterator::Signals, low_level};
    use vitni::gate::Ending;

    pub(crate) struct Relay(Signals);

    impl Relay {
        /// Call it before starting the child, so that no signal falls between.
        pub(crate) fn new() -> io::Result<Self> {
            Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]).map(Self)
        }

        /// How the child ended, and whether it had been asked to stop.
        pub(crate) fn wait(&mut self, child: &mut Child) -> io::Result<(Ending, bool)> {
            let mut was_stopped = false;
            let stops = |signal| matches!(signal, SIGHUP | SIGINT | SIGQUIT | SIGTERM);
            // One thread both signals and reaps, so no other process can have taken the id.
            let status = loop {
                if let Some(status) = child.try_wait()? {
                    break status;
                }
                for signal in self.0.wait().filter(|signal| *signal != SIGCHLD) {
                    was_stopped |= stops(signal);
                    if let Some(signal) =
                        Signal::from_named_raw(signal).filter(|_| !is_typed(signal))
                    {
                        _ = kill_process(Pid::from_child(child), signal);
                    }
                }
            };
            let ending = status.code().map(Ending::Code);
            let ending = ending.unwrap_or(Ending::Signal(status.signal().unwrap_or_default()));
            Ok((ending, was_stopped || self.0.pending().any(stops)))
        }
    }

    /// A terminal sends these to the child too, and many programs take a second as "stop at once".
    fn is_typed(signal: i32) -> bool {
        let foreground = || rustix::termios::tcgetpgrp(File::open("/dev/tty").ok()?).ok();
        matches!(signal, SIGINT | SIGQUIT) && foreground() == Some(getpgrp())
    }

    /// Only the signals that leave no core dump, which would hold the key.
    pub(super) fn raise(signal: i32) {
        if matches!(signal, SIGHUP | SIGINT | SIGTERM) {
            _ = low_level::emulate_default_handler(signal);
        }
    }
}

/// The console gives Ctrl-C to the child itself.
#[cfg(not(unix))]
mod system {
    use std::{io, process::Child};

    use vitni::gate::Ending;

    pub(crate) struct Relay;

    impl Relay {
        pub(crate) fn new() -> io::Result<Self> {
            Ok(Self)
        }

        pub(crate) fn wait(&mut self, child: &mut Child) -> io::Result<(Ending, bool)> {
            Ok((Ending::Code(child.wait()?.code().unwrap_or(1)), false))
        }
    }

    pub(super) fn raise(_: i32) {}
}
