//! The harness's command line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use vitni_conformance::{DEFAULT_TIMEOUT, Implementation, Scorecard, load_folder, run};

/// Runs conformance vectors against vitni implementations, and exits 1 unless all pass.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// An implementation, such as 'node cli.js'. Repeat it to compare several
    #[arg(long = "impl", value_name = "COMMAND LINE", required = true)]
    implementations: Vec<Implementation>,

    /// How long one answer may take before the process is killed
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,

    /// A folder of vector files
    #[arg(value_name = "FOLDER", required = true)]
    folders: Vec<PathBuf>,
}

fn main() -> ExitCode {
    match run_and_print(Arguments::parse()) {
        Ok(report) if report.is_success() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run_and_print(arguments: Arguments) -> Result<Scorecard> {
    let mut vectors = Vec::new();
    for folder in &arguments.folders {
        vectors.extend(load_folder(folder)?);
    }
    let timeout = Duration::from_secs(arguments.timeout);
    let implementations: Vec<_> = arguments
        .implementations
        .into_iter()
        .map(|implementation| implementation.timeout(timeout))
        .collect();

    let report = run(&vectors, &implementations)?;
    writeln!(io::stdout(), "{report}")?;
    Ok(report)
}
