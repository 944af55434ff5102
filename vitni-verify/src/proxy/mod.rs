//! `proxy sign` and `proxy check`: receipts for MCP servers and clients that know nothing of them.

mod check;
mod fetched;
mod own_keys;
mod serve;
mod sign;
mod watch;

use crate::{cli::example, exit::Exit};

const EXAMPLE: &str = "vitni-verify proxy sign --key srv.key --journal srv.jsonl -- ./mcp-server";
const CHECK_EXAMPLE: &str = "vitni-verify proxy check --keys keys.json --performer srv --listen 8081 --upstream https://example.com/mcp";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a receipt to every tool result of an MCP server
    #[command(after_help = example(EXAMPLE))]
    Sign(sign::Args),
    /// Let only the tool results whose receipts verify reach an MCP client
    #[command(after_help = example(CHECK_EXAMPLE))]
    Check(check::Args),
}

pub(crate) fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Sign(arguments) => sign::run(arguments),
        Command::Check(arguments) => check::run(arguments),
    }
}
