//! The client's transports against a server that misbehaves, or that says more than `rmcp` knows.

use std::sync::{Arc, Mutex};

use axum::routing::post;
use rmcp::{
    model::ProtocolVersion, transport::streamable_http_client::StreamableHttpClientTransportConfig,
};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use vitni::{Action, Performer, mcp::REJECTED_CODE, members::RECEIPT_MEMBER};
use vitni_mcp::http::Proxy;

use crate::rig::{Client, Rig, error_of, listen, request, start};

/// Answers as its `fault` argument says.
#[derive(Clone)]
struct Mock {
    performer: Performer,
    earlier: Arc<Mutex<Option<Value>>>,
}

impl Mock {
    fn reply(&self, request: &str) -> Option<String> {
        let request: Value = serde_json::from_str(request).unwrap();
        let (mut id, arguments) = (request.get("id")?.clone(), &request["params"]["arguments"]);
        // `rmcp` would add `content`, drop `extra`, and so change the hash.
        let mut result = json!({"structuredContent": {"sum": 5}, "extra": 1});
        let signed = self.performer.sign(Action::mcp("add", arguments, &result).unwrap()).unwrap();
        result["_meta"][RECEIPT_MEMBER] = signed.as_str().into();
        match arguments["fault"].as_str() {
            None => {
                let server = json!({"name": "mock", "version": "1"});
                result = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": server});
            }
            Some("alter") => result["structuredContent"]["sum"] = 6.into(),
            Some("strip") => result["_meta"] = json!({}),
            Some("id as a string") => id = id.to_string().into(),
            Some(_) => result = self.earlier.lock().unwrap().get_or_insert(result).clone(),
        }
        Some(json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string())
    }
}

async fn catches_each_fault(rig: &Rig, client: Client) {
    let call = async |fault| client.call_tool(request("add", json!({"fault": fault}))).await;
    assert_eq!(call("replay").await.unwrap().structured_content, Some(json!({"sum": 5})));
    for (fault, reason) in [
        ("alter", "outputs_mismatch"),
        ("strip", "missing_receipt"),
        ("replay", "replayed"),
        ("replay for other arguments", "inputs_mismatch"),
    ] {
        let error = error_of(call(fault).await);
        assert_eq!((error.code.0, error.data), (REJECTED_CODE, Some(json!({"reason": reason}))));
    }
    call("id as a string").await.unwrap();
    assert_eq!(rig.journal("checked").len(), 2);
}

fn mock(rig: &Rig) -> Mock {
    Mock { performer: rig.performer.clone(), earlier: Arc::default() }
}

#[tokio::test]
async fn the_client_catches_each_fault_over_pipes() {
    let (rig, (near, far)) = (Rig::new(), tokio::io::duplex(64));
    let (mock, (input, mut output)) = (mock(&rig), tokio::io::split(far));
    tokio::spawn(async move {
        let mut lines = BufReader::new(input).lines();
        while let Some(line) = lines.next_line().await.unwrap() {
            if let Some(reply) = mock.reply(&line) {
                output.write_all(format!("{reply}\r\n").as_bytes()).await.unwrap();
            }
        }
    });
    let transport = rig.checker().pipes(tokio::io::split(near));
    catches_each_fault(&rig, start(transport, ProtocolVersion::V_2025_11_25).await).await;
}

#[tokio::test]
async fn the_client_catches_each_fault_over_http() {
    for (kind, before, after) in
        [("application/json", "", ""), ("text/event-stream", "data: ", "\n\n")]
    {
        let (rig, (listener, url)) = (Rig::new(), listen().await);
        let mock = mock(&rig);
        let handler = post(async move |body: String| {
            let reply = mock.reply(&body).map(|reply| [before, &reply, after].concat());
            ([("content-type", kind)], reply.unwrap_or_default())
        });
        tokio::spawn(
            axum::serve(listener, axum::Router::new().route("/mcp", handler)).into_future(),
        );
        let transport =
            rig.checker().http(StreamableHttpClientTransportConfig::with_uri(url)).unwrap();
        catches_each_fault(&rig, start(transport, ProtocolVersion::V_2025_11_25).await).await;
    }
}

#[test]
fn a_proxy_refuses_to_be_its_own_upstream() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let error = Proxy::new(&Rig::new().signer(), &url).unwrap().run(listener).unwrap_err();
    assert!(error.to_string().contains("own address"));
}
