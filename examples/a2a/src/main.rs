//! Two A2A agents on loopback. An editor delegates to a poet, and each streams a signed artifact.
//!
//! ```sh
//! cargo run --manifest-path examples/a2a/Cargo.toml -- a2a-demo
//! vitni-verify audit a2a-demo/receipts.jsonl --keys a2a-demo/keys.json
//! ```

mod agent;
mod client;

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result};
use vitni::Keyring;

use agent::Agent;
use client::Remote;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder =
        PathBuf::from(env::args_os().nth(1).context("name a new folder for the receipts")?);
    fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let (journal, mut keys) = (folder.join("receipts.jsonl"), Keyring::new());

    let poet = Agent::new("poet", None).serve().await?;
    let poet = Remote::meet("poet", &poet, &mut keys, &journal).await?;
    let editor = Agent::new("editor", Some(poet)).serve().await?;
    let editor = Remote::meet("editor", &editor, &mut keys, &journal).await?;
    fs::write(folder.join("keys.json"), keys.to_json())?;

    let (lines, _) = editor.ask("receipts", None).await?;
    println!("{}", lines.join("\n"));
    println!(
        "\nNow run: vitni-verify audit {0}/receipts.jsonl --keys {0}/keys.json",
        folder.display()
    );
    Ok(())
}
