//! A server with a tool for each way that a call can go.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::*,
    service::RequestContext,
    task_manager::{TaskManager, TaskOptions},
};
use serde_json::{Value, from_value, json};
use tokio::sync::{Barrier, Notify};
use vitni::{Cause, Status};
use vitni_mcp::Call;

pub(crate) const IN_FLIGHT: usize = 200;

#[derive(Clone)]
pub(crate) struct Tools {
    tasks: TaskManager,
    crowd: Arc<Barrier>,
    pub(crate) is_waiting: Arc<Notify>,
}

impl Tools {
    pub(crate) fn new() -> Self {
        Self {
            tasks: TaskManager::new(),
            crowd: Barrier::new(IN_FLIGHT).into(),
            is_waiting: Arc::default(),
        }
    }
}

fn text(text: impl Into<String>) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tasks().build())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if request.uri.starts_with("broken:") {
            return Err(ErrorData::internal_error(request.uri, None));
        }
        let contents = json!({"contents": [{"uri": request.uri, "text": "a file"}]});
        Ok(from_value::<ReadResourceResult>(contents).unwrap().into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::from(request.arguments.unwrap_or_default());
        let call = context.extensions.get::<Call>().cloned();
        let result = match &*request.name {
            "echo" => text(arguments.to_string()),
            "reshaped" => from_value(json!({
                "content": [{"type": "text", "text": "é", "annotations": {"priority": 0.3}}],
                "structuredContent": [117.63331139400017, 9007199254740993_u64],
                "_meta": {"own": true},
            }))
            .unwrap(),
            "fail" => CallToolResult::error(vec![ContentBlock::text("no")]),
            "large" => text("é\n".repeat(5_000_000)),
            "pay" => {
                let call = call.unwrap();
                call.add_tokens(7).add_usd_micros(150).set_rail_ref("pay-1").set_requester("app");
                call.set_status(Status::Partial(Cause::RateLimited));
                text("paid")
            }
            "crowd" => {
                self.crowd.wait().await;
                text(arguments.to_string())
            }
            "wait" => {
                self.is_waiting.notify_one();
                context.ct.cancelled().await;
                text("too late")
            }
            "panic" => panic!("on purpose"),
            "ask" if request.request_state.is_none() => {
                return Ok(InputRequiredResult::from_request_state("asked").into());
            }
            "ask" => text("answered"),
            "task" => {
                let task = self.tasks.spawn(TaskOptions::new(), |_| {
                    Box::pin(async move {
                        call.inspect(|call| _ = call.add_tokens(9));
                        Ok(text("done"))
                    })
                });
                return Ok(CallToolResponse::Task(CreateTaskResult::new(task)));
            }
            _ => return Err(ErrorData::invalid_params("no such tool", None)),
        };
        Ok(result.into())
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        self.tasks.get_task(&request.task_id).map(GetTaskResult::new)
    }
}
