//! `hook install` and `hook remove`.

use std::{
    env, fs,
    io::ErrorKind,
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

const MAX_SETTINGS_BYTES: usize = 16 << 20;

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
    let edited = edit(&file, |settings| settings.add(agent, &command))?;

    let parent = folder.parent().unwrap_or(&folder);
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    // Content folders are private, which the folder of a key and a journal should be too.
    ContentDir::create(&folder)?;
    trust_key(&agent.name(), &key, &keys)?;
    Journal::open(&journal)?;
    keep.then(|| ContentDir::create(&content)).transpose()?;
    edited.iter().try_for_each(|text| save(&file, text))?;

    let state = if edited.is_some() { "is now" } else { "was already" };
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
    let edited = edit(&file, |settings| {
        settings.remove();
        Ok(())
    })?;
    let Some(text) = edited else {
        return output::print(format_args!("There is no hook of ours in {}.\n", file.display()));
    };
    save(&file, &text)?;
    let file = file.display();
    output::print(format_args!("Removed the hook from {file}. The key and the journal stay.\n"))
}

/// The text of a settings file after `change`, or None if that is the text that the file has.
fn edit(
    file: &Path,
    change: impl FnOnce(&Settings) -> anyhow::Result<()>,
) -> anyhow::Result<Option<String>> {
    let edit = || {
        let original = match vitni_store::read_text(file, MAX_SETTINGS_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => String::from_utf8(text?.to_vec())?,
        };
        let settings = Settings::parse(&original)?;
        change(&settings)?;
        anyhow::Ok(Some(settings.to_string()).filter(|text| *text != original))
    };
    edit().with_context(|| format!("cannot edit the settings {}", file.display()))
}

/// Replaces a settings file in one step.
fn save(file: &Path, text: &str) -> anyhow::Result<()> {
    // People link their settings to a repository of dotfiles, and the link has to survive.
    let file = fs::canonicalize(file).unwrap_or_else(|_| file.into());
    (file.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| vitni_store::replace_file(&file, text.as_bytes()))
        .with_context(|| format!("cannot write the settings {}", file.display()))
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
