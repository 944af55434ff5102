//! Connects a checking client to a signing server, in each way that they can meet.

use std::{fs, path::PathBuf, time::Duration};

use rmcp::{
    RoleClient, ServerHandler, ServiceError, ServiceExt,
    model::*,
    service::{ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::{
        StreamableHttpServerConfig, StreamableHttpService, Transport,
        streamable_http_client::StreamableHttpClientTransportConfig,
        streamable_http_server::session::local::LocalSessionManager,
    },
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;
use vitni::{Expect, Keyring, Performer, SigningKey, Verified, Verifier, mcp::Checking};
use vitni_mcp::{Checks, Gateway, Signs, http::Proxy};
use vitni_store::Journal;

use crate::tools::{IN_FLIGHT, Tools};

pub(crate) const TOKEN: &str = "a-secret-token";

pub(crate) type Client = RunningService<RoleClient, ClientConfig>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    Pipes,
    Http,
    /// To a server that is not wrapped, through the signing proxy.
    HttpProxy,
}

pub(crate) const REVISIONS: [ProtocolVersion; 2] =
    [ProtocolVersion::V_2025_11_25, ProtocolVersion::V_2026_07_28];

pub(crate) fn every_way() -> impl Iterator<Item = (Route, ProtocolVersion)> {
    let routes = [Route::Pipes, Route::Http, Route::HttpProxy];
    routes.into_iter().flat_map(|route| REVISIONS.map(|revision| (route, revision)))
}

pub(crate) struct Rig {
    folder: TempDir,
    pub(crate) performer: Performer,
    pub(crate) verifier: Verifier,
    pub(crate) tools: Tools,
}

impl Rig {
    pub(crate) fn new() -> Self {
        let (performer, mut keys) =
            (Performer::new("srv", "k", SigningKey::generate()), Keyring::new());
        keys.trust(&performer).unwrap();
        Self {
            folder: tempfile::tempdir().unwrap(),
            performer,
            verifier: Verifier::new(keys),
            tools: Tools::new(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn signer(&self) -> Gateway<Signs> {
        Gateway::signing(self.performer.clone())
            .journal(Journal::open(self.path("signed")).unwrap())
    }

    pub(crate) fn checker(&self) -> Gateway<Checks> {
        let gateway = Gateway::checking(Checking::new(self.verifier.clone(), "srv"));
        gateway.journal(Journal::open(self.path("checked")).unwrap()).on_warning(|_| {})
    }

    pub(crate) async fn connect(&self, way: (Route, ProtocolVersion)) -> Client {
        self.connect_to(self.signer(), way).await
    }

    pub(crate) async fn connect_to(
        &self,
        signer: Gateway<Signs>,
        (route, revision): (Route, ProtocolVersion),
    ) -> Client {
        let tools = self.tools.clone();
        let url = match route {
            Route::Pipes => {
                let (near, far) = tokio::io::duplex(1 << 16);
                tokio::spawn(async move {
                    signer.wrap(tools).serve(far).await.unwrap().waiting().await
                });
                return start(self.checker().pipes(tokio::io::split(near)), revision).await;
            }
            Route::Http => serve_http(move || signer.wrap(tools.clone())).await,
            Route::HttpProxy => {
                let proxy = Proxy::new(&signer, &serve_http(move || tools.clone()).await).unwrap();
                let (listener, url) = listen().await;
                tokio::spawn(proxy.serve(listener));
                url
            }
        };
        let mut config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(TOKEN);
        config.max_concurrent_requests = IN_FLIGHT;
        start(self.checker().http(config).unwrap(), revision).await
    }

    pub(crate) fn journal(&self, name: &str) -> Vec<Verified> {
        let text = fs::read_to_string(self.path(name)).unwrap();
        let whole = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        whole.map(|line| self.verifier.verify(line, &Expect::any()).unwrap()).collect()
    }

    /// The signer's first receipt, once it has one.
    pub(crate) async fn first_receipt(&self) -> Verified {
        for _ in 0..6000 {
            if let Some(receipt) = self.journal("signed").into_iter().next() {
                return receipt;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("nothing was journalled");
    }
}

pub(crate) async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    (listener, url)
}

async fn serve_http<H: ServerHandler>(make: impl Fn() -> H + Send + Sync + 'static) -> String {
    let sessions = LocalSessionManager::default().into();
    let service = StreamableHttpService::new(
        move || Ok(make()),
        sessions,
        StreamableHttpServerConfig::default(),
    );
    let (listener, url) = listen().await;
    tokio::spawn(
        axum::serve(listener, axum::Router::new().fallback_service(service)).into_future(),
    );
    url
}

pub(crate) async fn start(
    transport: impl Transport<RoleClient> + 'static,
    revision: ProtocolVersion,
) -> Client {
    let mut config = ClientConfig::default();
    config.capabilities = ClientCapabilities::builder().enable_tasks().build();
    config.protocol_version = revision.clone();
    let lifecycle = match revision == ProtocolVersion::V_2026_07_28 {
        true => ClientLifecycleMode::Discover { preferred_versions: vec![revision.clone()] },
        false => ClientLifecycleMode::Initialize,
    };
    let client = config.serve_with_lifecycle(transport, lifecycle).await.unwrap();
    assert_eq!(client.peer_info().unwrap().protocol_version, revision);
    client
}

pub(crate) fn request(tool: &'static str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool).with_arguments(serde_json::from_value(arguments).unwrap())
}

pub(crate) fn error_of(reply: Result<CallToolResult, ServiceError>) -> ErrorData {
    match reply {
        Err(ServiceError::McpError(error)) => error,
        other => panic!("expected an error from the peer, got {other:?}"),
    }
}
