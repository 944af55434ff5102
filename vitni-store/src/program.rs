//! Starting a user's program.

use std::{path::Path, process::Command};

/// A command for `program`, which is not told where our key is.
pub fn user_command(program: impl AsRef<Path>) -> Command {
    let program = program.as_ref();
    // `Command` finds only .exe files by itself, and npx and npm are .cmd files.
    #[cfg(windows)]
    let program = which::which(program).unwrap_or_else(|_| program.into());
    let mut command = Command::new(program);
    command.env_remove("VITNI_KEY");
    command
}
