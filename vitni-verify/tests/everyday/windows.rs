//! The commands that start programs. Their other tests need a Unix shell.
#![cfg(windows)]

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
};

use crate::{Folder, Ran};

/// A command that has a batch file called `tool` on its `PATH`, as npm has `npx`.
fn with_tool(folder: &Folder, script: &str, words: &str) -> Command {
    fs::create_dir_all(folder.path("bin")).unwrap();
    folder.write("bin/tool.cmd", format!("@echo off\n{script}\n").replace('\n', "\r\n"));
    let mut command = folder.command(words);
    command.env("PATH", folder.path("bin"));
    command
}

fn start_proxy(folder: &Folder, script: &str) -> Child {
    let mut proxy = with_tool(folder, script, "proxy sign --journal journal -- tool");
    proxy.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn the_gate_follows_a_batch_file_s_runs() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("src/deep")).unwrap();
    folder.write("src/deep/a.txt", "a");
    folder.write(
        "vitni.toml",
        "[check.unit]\r\ncommand = ['tool']\r\ninputs = ['src/**']\r\nperformer = 'srv'\r\n",
    );
    Ran::of(&mut with_tool(&folder, "exit /b 0", "run unit")).expect(0, "");
    folder.run("gate").expect(0, "READY");
    folder.write("src/deep/a.txt", "b");
    folder.run("gate").expect(3, "src/deep/a.txt");
    Ran::of(&mut with_tool(&folder, "exit /b 7", "run unit")).expect(7, "");
    folder.run("gate").expect(1, "REJECTED");
}

#[test]
fn the_proxy_signs_for_a_batch_file() {
    let folder = Folder::new();
    let reply = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#;
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add"}}"#;
    let mut proxy = start_proxy(&folder, &format!("set /p request=\necho {reply}"));
    writeln!(proxy.stdin.take().unwrap(), "{call}").unwrap();
    folder.write("reply", proxy.wait_with_output().unwrap().stdout);
    assert_eq!(folder.reasons("reply journal --method mcp:add --status OK"), ["ok"; 2]);
}

#[test]
fn a_server_ends_when_its_proxy_is_killed() {
    let folder = Folder::new();
    let mut proxy = start_proxy(&folder, "echo {}\n:again\ngoto again");
    let first = BufReader::new(proxy.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "{}");
    proxy.kill().unwrap();
    assert!(!proxy.wait().unwrap().success());
    // The server shares this pipe, so it ends only when the server does.
    proxy.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
}
