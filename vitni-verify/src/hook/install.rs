//! `hook install` and `hook remove`.

use std::{
    env, fs,
    path::{self, MAIN_SEPARATOR, Path, PathBuf},
};

use anyhow::Context;
use vitni::{Performer, SigningKey};
use vitni_store::{ContentDir, Journal, KeyringFile};

use super::{
    agents::{self, CodingAgent},
    settings::{KEY_FILE, Settings},
};
use crate::{
    cli::example,
    output::{self, escape::shell_word},
};

#[derive(clap::Args)]
pub(super) struct Target {
    #[arg(value_enum, ignore_case = true)]
    agent: CodingAgent,
    /// The agent's settings file [default: your own, which applies in every project]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify hook install claude-code --keep"))]
pub(super) struct InstallArgs {
    #[command(flatten)]
    target: Target,
    /// Also keep what each tool was asked and returned, which may include secrets
    #[arg(long)]
    keep: bool,
    /// The folder for the key and the journal [default: ~/.local/share/vitni/AGENT]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Target {
    fn settings_file(&self) -> anyhow::Result<PathBuf> {
        self.settings.clone().map_or_else(|| self.agent.settings_file(), Ok)
    }
}

pub(super) fn install(InstallArgs { target, keep, dir }: InstallArgs) -> anyhow::Result<()> {
    let (agent, file) = (target.agent, target.settings_file()?);
    let folder = path::absolute(match dir {
        Some(folder) => folder,
        None => agents::folder("XDG_DATA_HOME", ".local/share")?.join("vitni").join(agent.name()),
    })?;
    let [key, keys, journal, content] =
        [KEY_FILE, "keys.json", "journal.jsonl", "content"].map(|name| folder.join(name));

    let (program, journal_word) = (word(&env::current_exe()?)?, word(&journal)?);
    let mut command = format!("{program} hook --key {} --journal {journal_word}", word(&key)?);
    let mut list = format!("vitni-verify list {journal_word} --keys {} --from 48h", word(&keys)?);
    if keep {
        command += &format!(" --keep {}", word(&content)?);
        list += &format!(" --content {}", word(&content)?);
    }
    // The settings are edited first and saved last, so that a failure leaves no hook without a key.
    let settings = Settings::read(&file)?;
    settings.add(agent, &command)?;

    let parent = folder.parent().unwrap_or(&folder);
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    // Content folders are private, which the folder of a key and a journal should be too.
    ContentDir::create(&folder)?;
    trust_key(&agent.name(), &key, &keys)?;
    Journal::open(&journal)?;
    keep.then(|| ContentDir::create(&content)).transpose()?;
    settings.save()?;

    let state = if settings.is_changed() { "is now" } else { "was already" };
    let kept = match keep {
        true => "What each tool was asked and returned is kept there too, secrets included.",
        false => {
            "Only hashes are recorded. To see what was asked and returned, install again with --keep."
        }
    };
    let (file, folder, activation) = (file.display(), folder.display(), agent.activation());
    output::print(format_args!(
        "\
The hook {state} in {file}.
{activation}
The key and the journal are in {folder}.
{kept}
An agent that runs as you can read that key, and so could rewrite its own journal.

To see what the agent did yesterday and today:
  {list}
"
    ))
}

pub(super) fn remove(target: &Target) -> anyhow::Result<()> {
    let file = target.settings_file()?;
    let settings = Settings::read(&file)?;
    settings.remove();
    settings.save()?;
    output::print(match settings.is_changed() {
        true => {
            format!("Removed the hook from {}. The key and the journal stay.\n", file.display())
        }
        false => format!("There is no hook of ours in {}.\n", file.display()),
    })
}

/// Makes the key unless an earlier install did, and sees that the keyring lists it.
fn trust_key(id: &str, key: &Path, keys: &Path) -> anyhow::Result<()> {
    let mut file = KeyringFile::lock_or_create(keys)?;
    if !key.exists() {
        let secret = SigningKey::generate();
        vitni_store::create_key(
            key,
            &Performer::new(id, secret.public_key().default_kid(), secret),
        )?;
    }
    let performer = vitni_store::read_key(key)?;
    if file.keyring.get(performer.id(), performer.kid()).is_none() {
        file.keyring.trust(&performer)?;
        file.save()?;
    }
    Ok(())
}

/// A path as one word of a command. With `/`, a plain Windows path needs no quotes in any shell.
fn word(path: &Path) -> anyhow::Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
    Ok(shell_word(&text.replace(MAIN_SEPARATOR, "/")))
}
