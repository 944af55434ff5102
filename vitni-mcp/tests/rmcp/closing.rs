//! A key service or a journal that fails, and closing a gateway meanwhile.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde_json::json;
use tokio::{sync::Semaphore, time::timeout};
use vitni::{Expect, Performer, Signer, Status, members::RECEIPT_MEMBER};
use vitni_mcp::Gateway;
use vitni_store::Journal;

use crate::{
    PIPES,
    rig::{Rig, error_of, request},
};

#[tokio::test]
async fn calls_are_refused_while_an_async_signer_is_down_and_no_receipt_is_lost() {
    let (rig, is_up) = (Rig::new(), Arc::new(AtomicBool::new(true)));
    let (key, service) = (rig.performer.signer().clone(), Arc::clone(&is_up));
    let signer =
        Gateway::signing_with(Performer::external("srv", "k", key.public_key()), move |message| {
            let signature = if service.load(Ordering::SeqCst) {
                key.sign(&message)
            } else {
                Err("down".into())
            };
            async move {
                tokio::task::yield_now().await;
                signature
            }
        });
    let (warnings, warned) = std::sync::mpsc::channel();
    let signer = signer.on_warning(move |warning| _ = warnings.send(warning.to_owned()));
    let client = rig.connect_to(signer, PIPES).await;
    let call = async || client.call_tool(request("echo", json!({}))).await;

    assert!(call().await.unwrap().meta.unwrap().contains_key(RECEIPT_MEMBER));
    is_up.store(false, Ordering::SeqCst);
    assert_eq!(error_of(call().await).data.unwrap()["reason"], "missing_receipt");
    assert!(error_of(call().await).message.contains("the tool was not called"));
    is_up.store(true, Ordering::SeqCst);
    call().await.unwrap();
    // There is no journal, so the one that missed its result is given as a warning.
    let is_receipt = |warning: &String| {
        rig.verifier.verify(warning.rsplit(' ').next().unwrap(), &Expect::mcp("echo")).is_ok()
    };
    assert_eq!(warned.try_iter().filter(is_receipt).count(), 1);
}

#[tokio::test]
async fn closing_waits_for_a_slow_key_service_and_outlasts_its_panic() {
    let (rig, has_panicked) = (Rig::new(), AtomicBool::new(false));
    let (key, is_asked) = (rig.performer.signer().clone(), Arc::new(tokio::sync::Notify::new()));
    let may_answer = Arc::new(tokio::sync::Semaphore::new(0));
    let (asked, gate) = (Arc::clone(&is_asked), Arc::clone(&may_answer));
    let signer =
        Gateway::signing_with(Performer::external("srv", "k", key.public_key()), move |message| {
            asked.notify_one();
            let (signature, panics) =
                (key.sign(&message), !has_panicked.swap(true, Ordering::SeqCst));
            let gate = Arc::clone(&gate);
            async move {
                gate.acquire().await.unwrap().forget();
                assert!(!panics, "on purpose");
                signature
            }
        });
    let signer = signer.journal(Journal::open(rig.path("signed")).unwrap()).on_warning(|_| {});
    let client = rig.connect_to(signer.clone(), PIPES).await;
    let peer = client.peer().clone();
    tokio::spawn(async move { peer.call_tool(request("echo", json!({}))).await });
    is_asked.notified().await;
    let (_, late) = tokio::join!(signer.close(), async {
        let refused = client.call_tool(request("echo", json!({}))).await;
        may_answer.add_permits(10);
        refused
    });
    assert!(error_of(late).message.contains("the tool was not called"));
    assert_eq!(rig.journal("signed")[0].status, Status::Ok);
}

#[tokio::test]
async fn a_gateway_can_be_dropped_by_a_task_that_has_used_up_its_turn() {
    let rig = Rig::new();
    let signer = rig.signer();
    while tokio::task::coop::has_budget_remaining() {
        tokio::task::coop::consume_budget().await;
    }
    drop(signer);
    assert!(rig.journal("signed").is_empty());
}

#[tokio::test]
async fn a_close_that_times_out_leaves_the_gateway_working_and_loses_nothing() {
    let (rig, is_first, may_answer) =
        (Rig::new(), AtomicBool::new(true), Arc::new(Semaphore::new(0)));
    let (key, gate) = (rig.performer.signer().clone(), Arc::clone(&may_answer));
    let signer =
        Gateway::signing_with(Performer::external("srv", "k", key.public_key()), move |message| {
            let (signature, gate) = (key.sign(&message), Arc::clone(&gate));
            let is_first = is_first.swap(false, Ordering::SeqCst);
            async move {
                if is_first {
                    return Err("down".into());
                }
                gate.acquire().await?.forget();
                signature
            }
        });
    let signer = signer.journal(Journal::open(rig.path("signed")).unwrap()).on_warning(|_| {});
    let client = rig.connect_to(signer.clone(), PIPES).await;
    error_of(client.call_tool(request("echo", json!({}))).await);
    timeout(Duration::from_millis(50), signer.close()).await.unwrap_err();

    may_answer.add_permits(10);
    rig.first_receipt().await;
    client.call_tool(request("echo", json!({}))).await.unwrap();
    assert_eq!((rig.journal("signed").len(), signer.close().await), (2, vec![]));
}

#[tokio::test]
async fn a_failed_write_is_retried_unasked_and_closing_gives_back_what_stayed_unwritten() {
    let rig = Rig::new();
    let (signer, path) = (rig.signer().on_warning(|_| {}), rig.path("signed"));
    let client = rig.connect_to(signer.clone(), PIPES).await;
    let call_with_no_journal = async || {
        fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
        let result = client.call_tool(request("echo", json!({}))).await.unwrap();
        result.meta.unwrap()[RECEIPT_MEMBER].as_str().unwrap().to_owned()
    };
    let first = call_with_no_journal().await;
    fs::remove_dir(&path).unwrap();
    fs::File::options().append(true).create(true).open(&path).unwrap();
    rig.first_receipt().await;
    assert_eq!(fs::read_to_string(&path).unwrap(), first + "\n");
    // The line shows before its sync has ended, and a close waits for that.
    assert!(signer.close().await.is_empty());

    let second = call_with_no_journal().await;
    assert_eq!(signer.close().await, [second]);
}

#[tokio::test]
async fn warnings_keep_their_order_though_one_is_slow() {
    let (rig, (warnings, warned)) = (Rig::new(), std::sync::mpsc::channel());
    let signer = rig.signer().on_warning(move |warning| {
        if warning.contains("are refused until") {
            std::thread::sleep(Duration::from_millis(200));
        }
        _ = warnings.send(warning.to_owned());
    });
    let (client, path) = (rig.connect_to(signer, PIPES).await, rig.path("signed"));
    fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
    client.call_tool(request("echo", json!({}))).await.unwrap();
    let next = || warned.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(next().contains("are refused until"));
    assert!(next().starts_with("not in the journal: "));
}
