//! Passes signals to a child while waiting for it, and ends this process as the child ended.

use std::process::ExitStatus;

use crate::Ending;

pub(super) use system::Relay;

pub(super) fn ending(status: ExitStatus) -> Ending {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ending::Signal(signal);
    }
    Ending::Code(status.code().unwrap_or(1))
}

impl Ending {
    /// Ends this process with the same exit status or signal, as a wrapper of a command should.
    pub fn exit(self) -> ! {
        std::process::exit(match self {
            Self::Code(code) => code,
            Self::Signal(signal) => {
                system::raise(signal);
                128 + signal
            }
        })
    }
}

#[cfg(unix)]
mod system {
    use std::{
        fs::File,
        io,
        process::{Child, ExitStatus},
    };

    use rustix::process::{Pid, Signal, getpgrp, kill_process};
    use signal_hook::{consts::signal::*, iterator::Signals, low_level};

    pub(crate) struct Relay(Signals);

    impl Relay {
        /// Call this before starting the child, so that no signal falls between.
        pub(crate) fn new() -> io::Result<Self> {
            Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]).map(Self)
        }

        /// How the child ended, and whether it had been asked to stop.
        pub(crate) fn wait(&mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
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
            Ok((status, was_stopped || self.0.pending().any(stops)))
        }
    }

    /// A terminal sends typed signals to the child too, and many programs take a second signal to
    /// mean "stop at once".
    fn is_typed(signal: i32) -> bool {
        let foreground = || rustix::termios::tcgetpgrp(File::open("/dev/tty").ok()?).ok();
        matches!(signal, SIGINT | SIGQUIT) && foreground() == Some(getpgrp())
    }

    /// Raises only the signals that leave no core dump, since a dump would hold the key.
    pub(super) fn raise(signal: i32) {
        if matches!(signal, SIGHUP | SIGINT | SIGTERM) {
            _ = low_level::emulate_default_handler(signal);
        }
    }
}

/// The console gives Ctrl-C to the child itself.
#[cfg(not(unix))]
mod system {
    use std::{
        io,
        process::{Child, ExitStatus},
    };

    pub(crate) struct Relay;

    impl Relay {
        pub(crate) fn new() -> io::Result<Self> {
            Ok(Self)
        }

        pub(crate) fn wait(&mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
            Ok((child.wait()?, false))
        }
    }

    pub(super) fn raise(_: i32) {}
}
