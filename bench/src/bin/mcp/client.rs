//! A client that does as little as it can, so that the time is the server's and the proxy's.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
"#;

pub struct Client {
    child: Child,
    input: Box<dyn Write>,
    output: BufReader<Box<dyn Read>>,
    /// Empty over stdio.
    pub url: String,
    calls: u64,
    reply: Vec<u8>,
}

fn command(line: &[&str]) -> Command {
    let mut command = Command::new(line[0]);
    command.args(&line[1..]);
    command
}

impl Client {
    pub fn stdio(line: &[&str]) -> Self {
        let mut child = command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let mut client = Self::new(child, Box::new(input), Box::new(output), String::new());
        client.input.write_all(INITIALIZE.as_bytes()).unwrap();
        client.output.skip_until(b'\n').unwrap();
        client
    }

    pub fn http(line: &[&str]) -> Self {
        let mut child = command(line).stderr(Stdio::piped()).spawn().unwrap();
        let greeting =
            BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let url = greeting.rsplit(' ').next().unwrap();
        let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
        stream.set_nodelay(true).unwrap();
        Self::new(child, Box::new(stream.try_clone().unwrap()), Box::new(stream), url.into())
    }

    fn new(child: Child, input: Box<dyn Write>, output: Box<dyn Read>, url: String) -> Self {
        let output = BufReader::with_capacity(1 << 20, output);
        Self { child, input, output, url, calls: 0, reply: Vec::new() }
    }

    /// Makes `count` calls at once, and waits for their results of about `bytes` each.
    pub fn call(&mut self, count: usize, tool: &str, bytes: usize) {
        let requests: String = (0..count).map(|_| self.request(tool, bytes)).collect();
        self.input.write_all(requests.as_bytes()).unwrap();
        for _ in 0..count {
            self.read_reply();
            assert!(
                self.reply.len() > bytes && !self.reply[..50].windows(5).any(|it| it == b"error")
            );
        }
    }

    pub fn got_a_receipt(&self) -> bool {
        String::from_utf8_lossy(&self.reply).contains(vitni::members::RECEIPT_MEMBER)
    }

    fn request(&mut self, tool: &str, bytes: usize) -> String {
        self.calls += 1;
        let params = format!(r#"{{"name":"{tool}","arguments":{{"bytes":{bytes}}}}}"#);
        let body = format!(
            r#"{{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{params}}}"#,
            self.calls
        );
        if self.url.is_empty() {
            return body + "\n";
        }
        let head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n\
            accept: application/json, text/event-stream\r\nmcp-protocol-version: 2025-11-25";
        format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    }

    fn read_reply(&mut self) {
        self.reply.clear();
        if self.url.is_empty() {
            self.output.read_until(b'\n', &mut self.reply).unwrap();
            return;
        }
        let head =
            (&mut self.output).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let length =
            head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).last();
        (&mut self.output).take(length.unwrap()).read_to_end(&mut self.reply).unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
