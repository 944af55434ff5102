//! The server and all that it starts, such as the real server behind `npx`.

#[cfg(unix)]
pub(super) use unix::Family;
#[cfg(windows)]
pub(super) use windows::Family;

#[cfg(unix)]
mod unix {
    use std::{
        io,
        os::unix::process::CommandExt,
        process::{Child, Command, Stdio},
        thread,
    };

    use rustix::process::{Pid, Signal, kill_process_group};
    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2},
        iterator::{Handle, Signals},
    };

    /// Waits for its stdin to end, which it does when we die, even by SIGKILL; then ends its group.
    const GUARD: &str =
        "trap '' HUP INT QUIT TERM USR1 USR2; read _; kill 0; sleep 1; kill -s KILL 0";

    /// A process group, which gets our signals and is killed when this is dropped.
    pub(in crate::stdio) struct Family {
        group: Pid,
        guard: Option<Child>,
        signals: Handle,
    }

    impl Family {
        /// Runs `on_term` on a thread of its own each time that it has passed on `TERM`.
        pub(in crate::stdio) fn spawn(
            server: &mut Command,
            on_term: impl Fn() + Clone + Send + 'static,
        ) -> io::Result<(Self, Child)> {
            let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
            // Where there is no shell, a server outlives a killed proxy only if it ignores the end
            // of its stdin.
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", GUARD])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let guard = shell.process_group(0).spawn().ok();
            let leader = guard.as_ref().map(Pid::from_child);
            let child = server.process_group(Pid::as_raw(leader)).spawn()?;
            let group = leader.unwrap_or_else(|| Pid::from_child(&child));

            let family = Self { group, guard, signals: signals.handle() };
            thread::spawn(move || {
                for signal in signals.forever().filter_map(Signal::from_named_raw) {
                    _ = kill_process_group(group, signal);
                    if signal == Signal::TERM {
                        _ = thread::Builder::new().spawn(on_term.clone());
                    }
                }
            });
            Ok((family, child))
        }
    }

    impl Drop for Family {
        fn drop(&mut self) {
            self.signals.close();
            // With the server gone, a signal has to end us, or a client that does not read could
            // hold us forever.
            for signal in [SIGHUP, SIGINT, SIGTERM] {
                let always = std::sync::Arc::new(true.into());
                _ = signal_hook::flag::register_conditional_default(signal, always);
            }
            _ = kill_process_group(self.group, Signal::KILL);
            _ = self.guard.as_mut().map(Child::wait);
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::{
        io,
        os::windows::io::AsRawHandle,
        process::{Child, Command},
    };

    use win32job::{ExtendedLimitInfo, Job};

    /// A job, which the system ends when this is dropped or we die. The console sends its signals
    /// to every process on it, so there are none to pass on.
    pub(in crate::stdio) struct Family {
        _job: Job,
    }

    impl Family {
        pub(in crate::stdio) fn spawn(
            server: &mut Command,
            _on_term: impl Fn(),
        ) -> io::Result<(Self, Child)> {
            let job =
                Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
            let child = server.spawn()?;
            // This fails for a server that has exited already, whose output is still wanted.
            _ = job.assign_process(child.as_raw_handle() as isize);
            Ok((Self { _job: job }, child))
        }
    }
}
