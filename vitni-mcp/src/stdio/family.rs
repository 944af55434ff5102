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
        /// Calls `on_stop` each time that it has passed on a signal which may end a process, and
        /// says whether that was `TERM`.
        pub(in crate::stdio) fn spawn(
            server: &mut Command,
            on_stop: impl Fn(bool) + Send + 'static,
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
                    if ![Signal::USR1, Signal::USR2].contains(&signal) {
                        on_stop(signal == Signal::TERM);
                    }
                }
            });
            Ok((family, child))
        }

        pub(in crate::stdio) fn kill(&mut self) {
            _ = kill_process_group(self.group, Signal::KILL);
        }
    }

    impl Drop for Family {
        fn drop(&mut self) {
            self.signals.close();
            // A signal has to end us from here on, or a key service that hangs could hold us.
            for signal in [SIGHUP, SIGINT, SIGTERM] {
                let always = std::sync::Arc::new(true.into());
                _ = signal_hook::flag::register_conditional_default(signal, always);
            }
            self.kill();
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
        job: Option<Job>,
    }

    impl Family {
        pub(in crate::stdio) fn spawn(
            server: &mut Command,
            _on_stop: impl Fn(bool),
        ) -> io::Result<(Self, Child)> {
            let job =
                Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
            let child = server.spawn()?;
            // This fails for a server that has exited already, whose output is still wanted.
            _ = job.assign_process(child.as_raw_handle() as isize);
            Ok((Self { job: Some(job) }, child))
        }

        pub(in crate::stdio) fn kill(&mut self) {
            self.job.take();
        }
    }
}
