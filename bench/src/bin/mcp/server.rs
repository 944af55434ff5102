//! An `rmcp` server whose one tool returns about as many bytes as it is asked for.

use axum::serve::ListenerExt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock},
    service::RequestContext,
    transport::{
        StreamableHttpServerConfig, StreamableHttpService, io::stdio_pipes,
        streamable_http_server::session::never::NeverSessionManager,
    },
};
use vitni_mcp::Gateway;

const LINE: &str = "The receipt says what the performer said it did, and nothing more.\n";
const NON_ASCII_LINE: &str = "領収書は実行者が述べたことを示す。Квитанция не доказывает правоту.\n";

#[derive(Clone)]
struct Text;

impl ServerHandler for Text {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let bytes = request.arguments.unwrap()["bytes"].as_u64().unwrap() as usize;
        let lines = |line: &str| vec![ContentBlock::text(line.repeat(bytes.div_ceil(line.len())))];
        let mut result = CallToolResult::success(Vec::new());
        match &*request.name {
            "text" => result.content = lines(LINE),
            "non-ASCII text" => result.content = lines(NON_ASCII_LINE),
            _ => {
                let doubles = (1..bytes / 17).map(|number| (number as f64).sqrt());
                result.structured_content =
                    Some(serde_json::json!({"rows": Vec::from_iter(doubles)}));
            }
        }
        Ok(result.into())
    }
}

/// Serves over `stdio` or `http`, with receipts if there is a key.
pub fn run(transport: &str, key: Option<&str>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    match key.map(|key| Gateway::signing(vitni_store::read_key(key).unwrap())) {
        Some(gateway) => runtime.block_on(serve(transport, move || gateway.wrap(Text))),
        None => runtime.block_on(serve(transport, || Text)),
    }
}

async fn serve<H: ServerHandler>(transport: &str, make: impl Fn() -> H + Send + Sync + 'static) {
    if transport == "stdio" {
        make().serve(stdio_pipes()).await.unwrap().waiting().await.unwrap();
        return;
    }
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service = StreamableHttpService::new(
        move || Ok(make()),
        NeverSessionManager::default().into(),
        config,
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    eprintln!("listening on http://{}/mcp", listener.local_addr().unwrap());
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    axum::serve(listener, axum::Router::new().fallback_service(service)).await.unwrap();
}
