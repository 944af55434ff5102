//! A wrapped `rmcp` server with a log.

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{CallToolRequestParams, CallToolResponse, CallToolResult},
    service::RequestContext,
};
use vitni::{
    Expect, Keyring, Performer, SigningKey, Verifier, input, log::Trust, mcp::Checking,
    members::LogPolicy, verdict::Level,
};
use vitni_mcp::{Call, Gateway};
use vitni_store::{Journal, LogKey, LogWriter};

/// Its tool makes ready to delegate, so that a started receipt travels with the final one.
struct Delegating;

impl ServerHandler for Delegating {
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        context.extensions.get::<Call>().unwrap().parent().await?;
        Ok(CallToolResult::success(Vec::new()).into())
    }
}

#[tokio::test]
async fn the_client_journals_a_proof_of_the_started_receipt_and_of_the_final_one() {
    let folder = tempfile::tempdir().unwrap();
    let [log, key_file, seen] = ["log", "key", "seen"].map(|name| folder.path().join(name));
    let (performer, mut keys) =
        (Performer::new("srv", "k", SigningKey::generate()), Keyring::new());
    keys.trust(&performer).unwrap();
    let key = LogKey::generate("example.com/log").unwrap();
    let verifier = Verifier::new(keys).trusting_logs(Trust::parse(key.vkeys().as_bytes()).unwrap());
    LogWriter::create(&log, &key, key_file).unwrap();

    let with_key = serde_json::json!({"name": "plan", "arguments": {"key": *key.to_file()}});
    let signer = Gateway::signing(performer).log(LogWriter::open(log, key).unwrap()).unwrap();
    let checker = Gateway::checking(Checking::new(verifier.clone(), "srv").require_log());
    let checker = checker.journal(Journal::open(&seen).unwrap());
    let (near, far) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move { signer.wrap(Delegating).serve(far).await.unwrap().waiting().await });
    let client = ().serve(checker.pipes(tokio::io::split(near))).await.unwrap();
    client.call_tool(CallToolRequestParams::new("plan")).await.unwrap();
    let refused = client.call_tool(serde_json::from_value(with_key).unwrap()).await.unwrap_err();
    assert!(refused.to_string().contains("private key"));

    let records = input::records(&std::fs::read(seen).unwrap());
    let verdicts =
        input::with_receipts(&records, |found| verifier.verify_found(found, &Expect::any()));
    let receipts = verdicts.into_iter().map(|verdict| verdict.result.unwrap());
    let shown: Vec<_> = receipts.map(|it| (it.is_started(), it.level(), it.log_policy)).collect();
    assert_eq!(
        shown,
        [true, false].map(|is_started| (is_started, Level::L2, LogPolicy::LoggedRequired))
    );
}
