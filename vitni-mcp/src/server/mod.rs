//! Wraps an `rmcp` server's handler, which unlike its transport is there over HTTP too.

mod call;
mod request;

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, Service,
    model::*,
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde::Serialize;
use serde_json::Value;
use vitni::{mcp::Channel, members::PARENT_MEMBER};

use crate::{Gateway, Signs, channels::connection, gateway::Core, headers};
pub use call::{Call, StartError};
use request::Open;

type Context = RequestContext<RoleServer>;

impl Gateway<Signs> {
    /// The same server, with a receipt on every tool result and its keys in its capabilities.
    ///
    /// Over HTTP, make one gateway and wrap each handler that the service's factory returns.
    pub fn wrap<H: ServerHandler>(&self, server: H) -> Signed<H> {
        let connection = Connection { core: self.core.clone(), channel: OnceLock::new() };
        Signed { server, connection: Arc::new(connection) }
    }
}

/// A server that signs its results, from [`Gateway::wrap`].
#[derive(Clone, Debug)]
pub struct Signed<H> {
    server: H,
    connection: Arc<Connection>,
}

/// Its tasks end with it.
#[derive(Debug)]
struct Connection {
    core: Core,
    /// Unset over HTTP, where the headers name the session.
    channel: OnceLock<Channel>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(channel) = self.channel.get() {
            self.core.act(|relay, now| relay.close(Some(&channel.session), now));
        }
    }
}

/// A call as it was on the wire. `rmcp` has moved its `_meta` to the context.
#[derive(Serialize)]
struct CallParams<'a> {
    name: &'a str,
    arguments: &'a Option<JsonObject>,
    #[serde(rename = "inputResponses", skip_serializing_if = "Option::is_none")]
    input_responses: &'a Option<InputResponses>,
    _meta: &'a RequestMetaObject,
}

impl<H: ServerHandler> Signed<H> {
    /// The server inside.
    pub fn inner(&self) -> &H {
        &self.server
    }

    async fn open(
        &self,
        method: &str,
        params: impl Serialize,
        context: &Context,
    ) -> Result<Open<'_>, ErrorData> {
        let channel = match context.extensions.get::<http::request::Parts>() {
            Some(request) => headers::channel(&request.headers),
            None => self.connection.channel.get_or_init(connection).clone(),
        };
        Open::new(&self.connection.core, channel, method, params).await
    }
}

/// Passes requests on to the server inside.
macro_rules! pass_requests {
    ($($method:ident($($request:ident: $params:ty)?) -> $result:ty;)+) => {$(
        fn $method(&self, $($request: $params,)? context: Context)
        -> impl Future<Output = Result<$result, ErrorData>> + Send + '_ {
            self.server.$method($($request,)? context)
        }
    )+};
}

/// Passes notifications on to the server inside.
macro_rules! pass_notifications {
    ($($method:ident($($notification:ident: $params:ty)?);)+) => {$(
        fn $method(&self, $($notification: $params,)? context: NotificationContext<RoleServer>)
        -> impl Future<Output = ()> + Send + '_ {
            self.server.$method($($notification,)? context)
        }
    )+};
}

// The lint fails the build when rmcp gains a method that this does not pass on.
#[warn(clippy::missing_trait_methods)]
#[allow(deprecated)]
impl<H: ServerHandler> ServerHandler for Signed<H> {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let CallToolRequestParams { name, arguments, input_responses, .. } = &request;
        let params = CallParams { name, arguments, input_responses, _meta: &context.meta };
        let mut open = self.open("tools/call", params, &context).await?;
        if let Some(work) = open.work.take() {
            context.extensions.insert(Call::new(work, self.connection.core.clone()));
        }
        if let Some(mut meta) = open.meta.take() {
            context.meta.insert(PARENT_MEMBER.into(), meta[PARENT_MEMBER].take());
        }

        // Going through `Service` has rmcp reshape the result for the peer's revision before it is
        // signed. It does so again afterwards, which changes nothing.
        let cancellation = context.ct.clone();
        let request = ClientRequest::CallToolRequest(Request::new(request));
        let reply = self.server.handle_request(request, context).await;
        // A tool that finishes all the same gets a receipt for its result too.
        if cancellation.is_cancelled() {
            open.abandon().await;
        }
        let reply = match reply {
            Ok(reply) => reply,
            Err(mut error) => {
                error.data = open.answer::<(), _>(Err(&error)).await?.or(error.data);
                return Err(error);
            }
        };
        let meta: Option<MetaObject> = open.answer(Ok(&reply)).await?;
        match reply {
            ServerResult::CallToolResult(mut result) => {
                result.meta = meta.or(result.meta);
                Ok(result.into())
            }
            ServerResult::InputRequiredResult(mut result) => {
                result.meta = meta.or(result.meta);
                Ok(result.into())
            }
            ServerResult::CreateTaskResult(mut result) => {
                result.meta = meta.or(result.meta);
                Ok(CallToolResponse::Task(result))
            }
            _ => Err(ErrorData::internal_error("the tool's reply is of an unknown kind", None)),
        }
    }

    /// The receipt covers what a person answers while the task runs.
    async fn update_task(
        &self,
        request: UpdateTaskParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.open("tasks/update", &request, &context).await?.answer::<_, Value>(Ok(&())).await?;
        self.server.update_task(request, context).await
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        let open = self.open("tasks/get", &request, &context).await?;
        let mut reply = self.server.get_task(request, context).await;
        if let Some(edited) = open.answer(reply.as_ref()).await?
            && let Ok(GetTaskResult { task, .. }) = &mut reply
        {
            match &mut task.payload {
                TaskPayload::Completed { result } => result.insert("_meta".into(), edited),
                TaskPayload::Failed { error } => error.insert("data".into(), edited),
                _ => None,
            };
        }
        reply
    }

    /// A resource has no receipt, but may be the key file.
    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let open = self.open("resources/read", (), &context).await?;
        let reply = self.server.read_resource(request, context).await;
        open.answer::<_, Value>(reply.clone().map(ServerResult::from).as_ref()).await?;
        reply
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let open = self.open("initialize", (), &context).await?;
        let mut result = self.server.initialize(request, context).await?;
        result.capabilities = open.answer(Ok(&result)).await?.unwrap_or(result.capabilities);
        Ok(result)
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult, ErrorData> {
        let open = self.open("server/discover", (), &context).await?;
        let mut result = self.server.discover(context).await?;
        result.capabilities = open.answer(Ok(&result)).await?.unwrap_or(result.capabilities);
        Ok(result)
    }

    pass_requests! {
        ping() -> ();
        complete(request: CompleteRequestParams) -> CompleteResult;
        set_level(request: SetLevelRequestParams) -> ();
        get_prompt(request: GetPromptRequestParams) -> GetPromptResponse;
        list_prompts(request: Option<PaginatedRequestParams>) -> ListPromptsResult;
        list_resources(request: Option<PaginatedRequestParams>) -> ListResourcesResult;
        list_resource_templates(request: Option<PaginatedRequestParams>) -> ListResourceTemplatesResult;
        read_resource_directory(request: ReadResourceDirectoryRequestParams) -> ReadResourceDirectoryResult;
        subscribe(request: SubscribeRequestParams) -> ();
        unsubscribe(request: UnsubscribeRequestParams) -> ();
        list_tools(request: Option<PaginatedRequestParams>) -> ListToolsResult;
        list_skills(request: Option<PaginatedRequestParams>) -> ListSkillsResult;
        get_skill(request: GetSkillRequestParams) -> GetSkillResult;
        cancel_task(request: CancelTaskParams) -> ();
        on_custom_request(request: CustomRequest) -> CustomResult;
    }

    pass_notifications! {
        on_cancelled(notification: CancelledNotificationParam);
        on_progress(notification: ProgressNotificationParam);
        on_initialized();
        on_roots_list_changed();
        on_custom_notification(notification: CustomNotification);
    }

    fn listen(
        &self,
        context: SubscriptionContext,
    ) -> impl Future<Output = Result<(), ErrorData>> + Send + '_ {
        self.server.listen(context)
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        self.server.accepted_subscription_filter(requested)
    }

    fn negotiate_initialize(
        &self,
        request: &InitializeRequestParams,
    ) -> Result<InitializeResult, ErrorData> {
        self.server.negotiate_initialize(request)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ServerHandler::supported_protocol_versions(&self.server)
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.server.get_tool(name)
    }

    fn get_info(&self) -> ServerConfig {
        ServerHandler::get_info(&self.server)
    }
}
