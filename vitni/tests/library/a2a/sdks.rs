//! The checker accepts what agents on the official SDKs send.
//!
//! Each agent in `tests/a2a-agents` reads a JSON-RPC request from a line of stdin, and prints
//! `{"events": […]}` as its SDK serves them. Before that it may print `{"sign": [message, output]}`,
//! and then reads the output's metadata. The text of the message says how to answer.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use vitni::{Reason, Timestamp, a2a::Job};

use super::Rig;

/// Sends a request, and gives the events of the reply.
fn exchange(rig: &Rig, agent: &mut Child, request: &Value) -> Vec<Value> {
    let (stdin, stdout) = (agent.stdin.as_mut().unwrap(), agent.stdout.as_mut().unwrap());
    writeln!(stdin, "{request}").unwrap();
    for line in BufReader::new(stdout).lines() {
        let mut line: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if let Value::Array(events) = line["events"].take() {
            return events;
        }
        let job = Job::new("write", &line["sign"][0], Timestamp::now()).unwrap();
        let signed = rig.signed(&job, line["sign"][1]["parts"].take());
        writeln!(stdin, "{}", signed["metadata"]).unwrap();
    }
    panic!("the agent ended");
}

fn converse(program: &str, script: &str, version: &str) {
    let script = format!("{}/tests/a2a-agents/{script}", env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(program);
    command.args([&script, version]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let (mut agent, mut rig) = (command.spawn().unwrap(), Rig::new());
    let (methods, role) = match version {
        "0.3" => (["message/send", "message/stream"], "user"),
        _ => (["SendMessage", "SendStreamingMessage"], "ROLE_USER"),
    };
    let parts = json!([
        {"text": "A report"},
        {"data": {"rows": [1, 2.5]}},
        {"raw": "+/8=", "filename": "a.bin", "mediaType": "application/octet-stream"},
        {"url": "urn:a"},
    ]);
    let mut task_id = Value::Null;
    for method in methods {
        // An agent that asks signs both an artifact and its question. The next message goes on
        // with the same task.
        for (way, receipts) in
            [("message", 1), ("whole", 1), ("chunks", 1), ("ask", 2), ("go on", 1)]
        {
            rig.message = json!({"messageId": format!("{method} {way}"), "role": role, "parts": [{"text": way}]});
            if version == "0.3" {
                rig.message["kind"] = "message".into();
                rig.message["parts"][0]["kind"] = "text".into();
            }
            if way == "go on" {
                rig.message["taskId"] = task_id.as_str().unwrap().into();
            }
            let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": rig.message}});
            let events = exchange(&rig, &mut agent, &request);
            let first = &events[0]["result"];
            task_id = first.get("task").unwrap_or(first)["id"].clone();

            let sent = json!(events).to_string();
            let forged: Vec<_> = serde_json::from_str(&sent.replace("A report", "Forged")).unwrap();
            assert_eq!(rig.check_stream(&forged), Err(Reason::OutputsMismatch), "{sent}");

            let accepted = rig.accept(&events).unwrap_or_else(|error| panic!("{error}: {sent}"));
            let found: Vec<_> = accepted.iter().map(|it| json!(it.parts)).collect();
            // Protocol Buffers make a double of every number.
            let [found, wanted] = [found, vec![parts.clone(); receipts]]
                .map(|all| vitni::json::canonical(&json!(all)).unwrap());
            assert_eq!(found, wanted, "{sent}");
        }
    }
    drop(agent.stdin.take());
    assert!(agent.wait().unwrap().success());
}

#[test]
#[ignore = "needs a Python with tests/a2a-agents/requirements.txt in A2A_PYTHON"]
fn the_python_sdk_is_understood() {
    let python = env::var("A2A_PYTHON").expect("A2A_PYTHON is set");
    ["1.0", "0.3"].into_iter().for_each(|version| converse(&python, "agent.py", version));
}

#[test]
#[ignore = "needs Node, and npm ci"]
fn the_javascript_sdk_is_understood() {
    ["1.0", "0.3"].into_iter().for_each(|version| converse("node", "agent.mjs", version));
}
