//! Real `rmcp` servers and clients, on both transports and both revisions of the protocol.

mod closing;
mod faults;
mod rig;
mod tools;

use std::fs;

use rig::{REVISIONS, Rig, Route, TOKEN, error_of, every_way, request};
use rmcp::{model::*, service::PeerRequestOptions};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tools::IN_FLIGHT;
use vitni::{Cause, Expect, Hash, Status, keys::ImportedKey};
use vitni_mcp::Gateway;
use vitni_store::{ContentDir, Journal};

const PIPES: (Route, ProtocolVersion) = (Route::Pipes, ProtocolVersion::V_2026_07_28);

#[tokio::test]
async fn every_outcome_is_signed_journalled_and_verified() {
    for way in every_way() {
        let rig = Rig::new();
        let client = rig.connect(way.clone()).await;
        let capabilities = serde_json::to_vec(&client.peer_info().unwrap().capabilities).unwrap();
        assert_eq!(
            ImportedKey::read_all(&capabilities, "srv").unwrap()[0].public_key,
            rig.performer.public_key()
        );

        let arguments = json!({"id": 9007199254740993_u64, "x": 1e-7});
        let echoed = client.call_tool(request("echo", arguments.clone())).await.unwrap();
        assert_eq!(echoed.content[0].as_text().unwrap().text, arguments.to_string());
        let reshaped = client.call_tool(CallToolRequestParams::new("reshaped")).await.unwrap();
        assert_eq!(reshaped.structured_content.is_some(), way.1 == ProtocolVersion::V_2026_07_28);
        assert_eq!(reshaped.meta.unwrap()["own"], true);
        client.call_tool(request("fail", json!({}))).await.unwrap();
        assert_eq!(error_of(client.call_tool(request("unknown", json!({}))).await).code.0, -32602);

        let (signed, checked) = (rig.journal("signed"), rig.journal("checked"));
        let statuses: Vec<_> = signed.iter().map(|receipt| receipt.status).collect();
        let failures =
            [Status::Failed(Cause::UpstreamError), Status::Rejected(Cause::InvalidInput)];
        assert_eq!(statuses, [[Status::Ok; 2], failures].concat(), "{way:?}");
        assert!(checked.iter().map(|it| it.id).eq(signed[..3].iter().map(|it| it.id)));
        assert_eq!(signed[0].action_ref, (way.0 != Route::Pipes).then(|| Hash::of(TOKEN)));
    }
}

#[tokio::test]
async fn a_tool_reports_its_cost_and_status() {
    let rig = Rig::new();
    rig.connect(PIPES).await.call_tool(request("pay", json!({}))).await.unwrap();
    let receipt = rig.journal("checked").remove(0).into_receipt();
    assert_eq!(
        [receipt.cost.tokens.to_u64(), receipt.cost.usd_micros.to_u64()],
        [Some(7), Some(150)]
    );
    assert_eq!([receipt.cost.rail_ref.unwrap(), receipt.requester_id.unwrap()], ["pay-1", "app"]);
    assert_eq!(receipt.status, Status::Partial(Cause::RateLimited));
}

#[tokio::test]
async fn a_call_or_result_that_holds_a_secret_is_withheld() {
    let rig = Rig::new();
    let signer = rig.signer().withholding("hunter2").on_warning(|_| {});
    let client = rig.connect_to(signer, PIPES).await;
    for secret in ["hunter2", &rig.performer.to_key_file()] {
        let error = error_of(client.call_tool(request("echo", json!({"text": secret}))).await);
        assert!(error.message.contains("private key"));
    }
    let read = async |uri: &str| client.read_resource(ReadResourceRequestParams::new(uri)).await;
    for uri in ["file:hunter2", "broken:hunter2"] {
        assert!(read(uri).await.unwrap_err().to_string().contains("private key"));
    }
    assert_eq!(read("file:other").await.unwrap().contents.len(), 1);
    let client = rig.connect_to(rig.signer().withholding("paid").on_warning(|_| {}), PIPES).await;
    let error = error_of(client.call_tool(request("pay", json!({}))).await);
    assert!(error.message.contains("private key"));
}

#[tokio::test]
async fn a_cancelled_call_is_journalled_as_undelivered() {
    for way in every_way() {
        let rig = Rig::new();
        let client = rig.connect(way.clone()).await;
        let call = ClientRequest::CallToolRequest(Request::new(request("wait", json!({}))));
        let handle = client.send_cancellable_request(call, PeerRequestOptions::no_options()).await;
        rig.tools.is_waiting.notified().await;
        handle.unwrap().cancel(None).await.unwrap();
        assert_eq!(
            rig.first_receipt().await.status,
            Status::Failed(Cause::DeliveryFail),
            "{way:?}"
        );
    }
}

#[tokio::test]
async fn a_tool_that_panics_leaves_a_receipt() {
    let rig = Rig::new();
    error_of(rig.connect(PIPES).await.call_tool(request("panic", json!({}))).await);
    assert_eq!(rig.first_receipt().await.status, Status::Failed(Cause::DeliveryFail));
}

#[tokio::test]
async fn a_call_that_asks_for_input_has_one_receipt_at_its_end() {
    for way in every_way().filter(|way| way.1 == ProtocolVersion::V_2026_07_28) {
        let rig = Rig::new();
        rig.connect(way).await.call_tool(request("ask", json!({}))).await.unwrap();
        assert_eq!([rig.journal("signed").len(), rig.journal("checked").len()], [1, 1]);
    }
}

#[tokio::test]
async fn a_task_gives_the_same_receipt_each_time() {
    for way in every_way() {
        let rig = Rig::new();
        let client = rig.connect(way.clone()).await;
        let handle = client.peer().call_tool_once(request("task", json!({"n": 1}))).await.unwrap();
        let CallToolResponse::Task(handle) = handle else { panic!("{handle:?}") };
        let mut results = Vec::new();
        while results.len() < 2 {
            let state = client.get_task(GetTaskParams::new(&handle.task.task_id)).await.unwrap();
            if let TaskPayload::Completed { result } = state.task.payload {
                results.push(Value::from(result));
            }
        }
        assert_eq!(results[0], results[1]);
        let verified =
            rig.verifier.verify_attached(&results[0], &Expect::mcp("task").inputs(r#"{"n":1}"#));
        let tokens = if way.0 == Route::HttpProxy { 0 } else { 9 };
        assert_eq!(verified.unwrap().cost.tokens.to_u64(), Some(tokens));
        assert_eq!([rig.journal("signed").len(), rig.journal("checked").len()], [1, 1]);
    }
}

#[test]
fn a_task_that_is_open_when_an_http_server_stops_is_journalled() {
    let (rig, runtime) =
        (Rig::new(), tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    runtime.block_on(async {
        let client = rig.connect((Route::Http, ProtocolVersion::V_2026_07_28)).await;
        client.peer().call_tool_once(request("task", json!({}))).await.unwrap();
    });
    drop(runtime);
    assert_eq!(rig.journal("signed")[0].status, Status::Failed(Cause::DeliveryFail));
}

#[tokio::test]
async fn two_hundred_calls_in_flight_each_get_their_own_receipt() {
    for way in every_way() {
        let rig = Rig::new();
        let client = rig.connect(way).await;
        let call = |n| {
            let peer = client.peer().clone();
            async move { peer.call_tool(request("crowd", json!({"n": n}))).await.unwrap() }
        };
        (0..IN_FLIGHT).map(call).collect::<JoinSet<_>>().join_all().await;
        assert_eq!([rig.journal("signed").len(), rig.journal("checked").len()], [IN_FLIGHT; 2]);
    }
}

#[tokio::test]
async fn a_result_of_twenty_megabytes_is_verified() {
    let rig = Rig::new();
    let result = rig.connect(PIPES).await.call_tool(request("large", json!({}))).await.unwrap();
    assert_eq!(result.content[0].as_text().unwrap().text.len(), 15_000_000);
    assert_eq!(rig.journal("checked").len(), 1);
}

#[tokio::test]
async fn kept_content_is_what_the_receipts_name() {
    for revision in REVISIONS {
        let rig = Rig::new();
        let kept = ContentDir::create(rig.path("kept")).unwrap();
        let client =
            rig.connect_to(rig.signer().keep(kept.clone()), (Route::Pipes, revision)).await;
        client.call_tool(CallToolRequestParams::new("reshaped")).await.unwrap();
        error_of(client.call_tool(request("unknown", json!({"a": 1}))).await);
        let journal = fs::read_to_string(rig.path("signed")).unwrap();
        let compared = journal.lines().map(|line| {
            let verified = rig.verifier.verify(line, &Expect::any().content_in(&kept)).unwrap();
            verified.inputs_matched().and(verified.outputs_matched()).is_some()
        });
        assert_eq!(compared.collect::<Vec<_>>(), [true; 2]);
    }
}

#[tokio::test]
async fn a_setting_holds_for_a_clone_that_was_made_before_it() {
    let rig = Rig::new();
    let early = Gateway::signing(rig.performer.clone());
    let journal = Journal::open(rig.path("signed")).unwrap();
    drop(early.clone().journal(journal).starting_every_call().price("echo", 30));
    rig.connect_to(early, PIPES).await.call_tool(request("echo", json!({}))).await.unwrap();
    let [started, finished] = &rig.journal("signed")[..] else { panic!() };
    assert_eq!([started.ext.previous, finished.ext.previous], [Some(None), Some(Some(started.id))]);
    assert_eq!(finished.cost.usd_micros.to_u64(), Some(30));
}
