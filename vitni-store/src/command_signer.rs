//! Signing through another program, which alone has the private key.

use std::{
    ffi::OsString,
    fmt,
    io::{self, BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
    sync::{
        Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use base64ct::{Base64, Base64Unpadded, Encoding};
use vitni::{PublicKey, Signature, Signer, SignerError};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The longest signature takes 96 characters.
const MAX_REPLY_BYTES: u64 = 1024;

/// A [`Signer`] that asks a long-lived helper program, such as one that talks to an HSM.
///
/// The helper reads each message as a line of base64, and answers with its signature as a line of
/// base64: 64 bytes, or for ES256 also DER. Its stderr is this process's. A helper that exits, hangs
/// or gives a wrong answer fails that signature and is ended; the next signature starts it anew.
///
/// ```no_run
/// use vitni::Performer;
/// use vitni_store::{CommandSigner, read_public_key};
///
/// let public = read_public_key("srv.pub")?;
/// let signer = CommandSigner::start("./sign-with-hsm", public.public_key())?;
/// let performer = Performer::new(public.id(), public.kid(), signer);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CommandSigner {
    command: OsString,
    public_key: PublicKey,
    timeout: Duration,
    /// The helper if it runs, and when one was last given up on for its silence.
    helper: Mutex<(Option<Helper>, Option<Instant>)>,
}

/// Neither the command nor the helper's answer is quoted, since either might hold a secret.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the signer command cannot be started: {0}")]
    Start(io::Error),
    #[error("the signer command ended without an answer")]
    Ended,
    #[error("the signer command did not answer within {0:?}")]
    Silent(Duration),
    #[error("the signer command's answer is not a line with a signature in base64")]
    Garbled,
    #[error("the signer command's signature does not verify with the public key")]
    WrongKey,
}

impl CommandSigner {
    /// Starts `command` in the system's shell: `sh`, or `cmd` on Windows.
    ///
    /// # Errors
    ///
    /// If the shell cannot be started. A command that it cannot run fails the first signature.
    pub fn start(command: impl Into<OsString>, public_key: PublicKey) -> io::Result<Self> {
        let command = command.into();
        let helper = Mutex::new((Some(Helper::start(&command)?), None));
        Ok(Self { command, public_key, timeout: TIMEOUT, helper })
    }

    /// How long the helper has for each signature. The default is 10 s.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn ask(&self, helper: &Helper, message: &[u8]) -> Result<Signature, Failure> {
        helper.requests.send(Base64::encode_string(message) + "\n").map_err(|_| Failure::Ended)?;
        let reply = helper.replies.recv_timeout(self.timeout).map_err(|error| match error {
            RecvTimeoutError::Timeout => Failure::Silent(self.timeout),
            RecvTimeoutError::Disconnected => Failure::Ended,
        })?;
        let digits = String::from_utf8_lossy(&reply).replace('-', "+").replace('_', "/");
        let bytes = Base64Unpadded::decode_vec(digits.trim().trim_end_matches('='));
        let bytes = bytes.map_err(|_| Failure::Garbled)?;
        // A raw signature can look like DER, so the reading that verifies is the right one. This
        // check also catches a helper whose answers have fallen out of step with its requests.
        let readings = [Signature::from_raw(&bytes), Signature::from_der(&bytes)];
        let failure =
            if readings.iter().any(Result::is_ok) { Failure::WrongKey } else { Failure::Garbled };
        readings
            .into_iter()
            .flatten()
            .find(|it| self.public_key.verifies(message, it))
            .ok_or(failure)
    }
}

impl Signer for CommandSigner {
    fn public_key(&self) -> PublicKey {
        self.public_key
    }

    fn may_block(&self) -> bool {
        true
    }

    fn sign(&self, message: &[u8]) -> Result<Signature, SignerError> {
        let asked = Instant::now();
        let (slot, given_up) = &mut *self.helper.lock().unwrap_or_else(PoisonError::into_inner);
        // Otherwise each signature in the queue would wait out a hanging helper in turn.
        if *given_up > Some(asked) {
            return Err(Failure::Silent(self.timeout).into());
        }
        loop {
            let start = || Helper::start(&self.command).map_err(Failure::Start);
            let mut helper = slot.take().map_or_else(start, Ok)?;
            match self.ask(&helper, message) {
                Ok(signature) => {
                    helper.has_signed = true;
                    *slot = Some(helper);
                    return Ok(signature);
                }
                // A helper may have ended while it was idle, as when its session expired.
                Err(Failure::Ended) if helper.has_signed => {}
                Err(failure) => {
                    *given_up = matches!(failure, Failure::Silent(_)).then(Instant::now);
                    return Err(failure.into());
                }
            }
        }
    }
}

impl fmt::Debug for CommandSigner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandSigner")
            .field("public_key", &self.public_key)
            .finish_non_exhaustive()
    }
}

/// A running helper. A thread does its reading and writing, since either can block for ever.
struct Helper {
    child: Child,
    has_signed: bool,
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
}

impl Helper {
    fn start(command: &OsString) -> io::Result<Self> {
        let mut child = shell(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let ((requests, asked), (answer, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        let helper = Self { child, has_signed: false, requests, replies };
        thread::Builder::new().name("vitni signer".into()).spawn(move || {
            asked.iter().try_for_each(|request| {
                let mut reply = Vec::new();
                stdin.write_all(request.as_bytes()).ok()?;
                let length =
                    (&mut stdout).take(MAX_REPLY_BYTES).read_until(b'\n', &mut reply).ok()?;
                answer.send(Some(reply).filter(|_| length > 0)?).ok()
            })
        })?;
        Ok(helper)
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A process group of its own lets the helper be ended along with whatever it started. It also
/// keeps Ctrl-C from ending the helper before the last receipts are signed.
#[cfg(unix)]
fn shell(command: &OsString) -> Command {
    let mut shell = Command::new("/bin/sh");
    std::os::unix::process::CommandExt::process_group(shell.arg("-c").arg(command), 0);
    shell
}

#[cfg(windows)]
fn shell(command: &OsString) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), command);
    shell
}
