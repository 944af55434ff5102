//! Running the real program.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

/// The release build of `vitni-verify` that `VITNI_VERIFY` names.
pub fn vitni_verify() -> PathBuf {
    env::var_os("VITNI_VERIFY").expect("scripts/bench sets VITNI_VERIFY").into()
}

/// Runs a command to its end, with its output thrown away, and fails if it does.
pub fn run(command: &mut Command) {
    let status =
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("the program starts");
    assert!(status.success(), "{command:?} ended with {status}");
}

/// A command that may use only the first `cores` processors. This needs Linux's `taskset`.
pub fn on_cores(cores: usize, program: &Path) -> Command {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", &format!("0-{}", cores - 1)]).arg(program);
    command
}

/// Runs a command to its end, and returns its time and the most memory that it held, in bytes.
/// This needs Linux's `/proc`. The high-water mark is read every 5 ms.
pub fn measure(command: &mut Command) -> (Duration, u64) {
    let start = Instant::now();
    let mut child =
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the program starts");
    let mut peak = 0;
    loop {
        let status =
            fs::read_to_string(format!("/proc/{}/status", child.id())).expect("there is a /proc");
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak = peak.max(kilobytes.unwrap_or(0_u64) * 1024);
        if let Some(status) = child.try_wait().expect("the program can be waited for") {
            assert!(status.success(), "{command:?} ended with {status}");
            return (start.elapsed(), peak);
        }
        thread::sleep(Duration::from_millis(5));
    }
}
