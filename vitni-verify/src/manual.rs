//! Shell completions and man pages, made from the same definition as `--help`.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Context;

use crate::{cli::example, exit::Exit};

#[derive(clap::Args)]
#[command(after_help = example("source <(vitni-verify completions bash)"))]
pub(crate) struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub(crate) fn completions(
    args: CompletionsArgs,
    mut parser: clap::Command,
) -> anyhow::Result<Exit> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut parser, "vitni-verify", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify man --out ~/.local/share/man/man1"))]
pub(crate) struct ManArgs {
    /// Write a page for every command into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn man(args: ManArgs, parser: clap::Command) -> anyhow::Result<Exit> {
    match args.out {
        None => clap_mangen::Man::new(parser).render(&mut io::stdout())?,
        Some(folder) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(parser, &folder))
            .with_context(|| format!("cannot write man pages to {}", folder.display()))?,
    }
    Ok(Exit::Success)
}
