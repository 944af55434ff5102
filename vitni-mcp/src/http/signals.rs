//! The signals that stop an HTTP proxy.

use std::io;

#[cfg(unix)]
pub(super) struct Signals([tokio::signal::unix::Signal; 4]);

#[cfg(unix)]
impl Signals {
    pub(super) fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind as Kind, signal};
        let kinds = [Kind::terminate(), Kind::interrupt(), Kind::quit(), Kind::hangup()];
        let [terminate, interrupt, quit, hang_up] = kinds.map(signal);
        Ok(Self([terminate?, interrupt?, quit?, hang_up?]))
    }

    /// Waits for a signal to stop, and says whether it asks for open calls to finish first.
    pub(super) async fn next(&mut self) -> bool {
        let [terminate, interrupt, quit, hang_up] = &mut self.0;
        // Under `nohup`, stderr is no terminal, and the proxy is meant to outlast a hang-up.
        let is_on_terminal = io::IsTerminal::is_terminal(&io::stderr());
        tokio::select! {
            _ = terminate.recv() => true,
            _ = interrupt.recv() => false,
            _ = quit.recv() => false,
            _ = hang_up.recv(), if is_on_terminal => false,
        }
    }
}

#[cfg(windows)]
use tokio::signal::windows;

#[cfg(windows)]
pub(super) struct Signals(
    windows::CtrlC,
    windows::CtrlBreak,
    windows::CtrlClose,
    windows::CtrlShutdown,
);

#[cfg(windows)]
impl Signals {
    pub(super) fn new() -> io::Result<Self> {
        use windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?))
    }

    /// Waits for a signal to stop, and says whether it asks for open calls to finish first. Windows
    /// leaves too little time for that when the console closes or the system shuts down.
    pub(super) async fn next(&mut self) -> bool {
        tokio::select! {
            _ = self.0.recv() => false,
            _ = self.1.recv() => true,
            _ = self.2.recv() => false,
            _ = self.3.recv() => false,
        }
    }
}
