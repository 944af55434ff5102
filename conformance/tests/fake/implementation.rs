//! `fake-implementation BEHAVIOUR COMMAND`: answers with its own input, or has the named fault.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [behaviour, command] = arguments.as_slice() else {
        return Err(io::Error::other("expected a behaviour and a command"));
    };
    match behaviour.as_str() {
        "right" => println!("{}", answer(command)?),
        "wrong-bytes" => println!("{}", answer(command)?.replace("yes", "no")),
        "wrong-in-batch" if command == "verify-batch" => println!(r#"{{"results":[]}}"#),
        "wrong-in-batch" => println!("{}", answer(command)?),
        "no-newline" => print!("{}", answer(command)?),
        "exits-3" => {
            println!("{}", answer(command)?);
            eprint!("\x1b[31mtrouble");
            return Ok(ExitCode::from(3));
        }
        "silent" => {}
        "ignores-stdin" => println!("{{}}"),
        "logs-before-reading" => {
            eprint!("{}", "x".repeat(1 << 20));
            println!("{}", answer(command)?);
        }
        "writes-for-ever" => loop {
            io::stdout().write_all(&[b'\n'; 1 << 16])?;
        },
        "hangs" => thread::sleep(Duration::from_secs(3600)),
        _ => return Err(io::Error::other("no such behaviour")),
    }
    Ok(ExitCode::SUCCESS)
}

fn answer(command: &str) -> io::Result<String> {
    let input = io::read_to_string(io::stdin())?;
    Ok(match command {
        "verify-batch" => input.replacen("questions", "results", 1),
        _ => input,
    })
}
