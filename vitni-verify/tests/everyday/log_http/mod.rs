//! `log fetch`, `log submit` and `log witness`, over HTTP on this machine.

mod fetching;
mod kills;
mod limits;
mod peers;
mod site;
mod witnessing;

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    thread,
};

use crate::{Folder, log::with_log};

/// A process that is killed when this is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Starts a server that ends its first line on stderr with its URL, and returns that URL.
fn serve(command: &mut Command) -> (Running, String) {
    let mut server = Running(command.stderr(Stdio::piped()).spawn().unwrap());
    let (mut stderr, mut line) = (BufReader::new(server.0.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut line).unwrap();
    thread::spawn(move || io::copy(&mut stderr, &mut io::sink()));
    let url = line.find("http").map(|start| line[start..].trim().into());
    (server, url.unwrap_or_else(|| panic!("the server said {line:?}")))
}

/// With a log, and the key `w.key` of a witness whose vkey is in `trust`.
fn with_witness() -> Folder {
    let folder = with_log();
    folder
        .write("trust", folder.read("trust") + &folder.ok("log witness-key --name w --out w.key"));
    folder
}

fn start_witness(folder: &Folder) -> (Running, String) {
    serve(&mut folder.command("log witness --listen 0 --key w.key --trust trust --state state"))
}

/// Sends one request, such as `GET /`, and returns the whole reply.
fn exchange(url: &str, request: &str, body: &str) -> io::Result<String> {
    let (mut stream, mut reply) = (TcpStream::connect(&url["http://".len()..])?, String::new());
    let length = body.len();
    write!(
        stream,
        "{request} HTTP/1.1\r\nhost: w\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
    )?;
    stream.read_to_string(&mut reply).map(|_| reply)
}
