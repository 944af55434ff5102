//! What a tool can do about its own receipt.

use std::ops::Deref;

use rmcp::{
    ErrorData,
    model::{CallToolRequestParams, CallToolResult},
};
use vitni::{
    Parent, Receipt,
    members::{PARENT_MEMBER, RECEIPT_MEMBER},
    signing::Work,
};

use crate::gateway::{Core, Wait};

/// The call that a tool is carrying out. It derefs to the [`Work`] that takes its costs and status.
///
/// It is in the request's extensions, so a tool can take `Extension(call): Extension<Call>`. A
/// clone may move into a task, and report until the task's result is fetched.
#[derive(Clone, Debug)]
pub struct Call {
    work: Work,
    core: Core,
}

/// The started receipt could not be recorded, so nothing should be delegated. The gateway's warning
/// says why.
#[derive(Debug, thiserror::Error)]
#[error("the started receipt cannot be recorded at present")]
#[non_exhaustive]
pub struct StartError;

impl From<StartError> for ErrorData {
    fn from(error: StartError) -> Self {
        Self::internal_error(error.to_string(), None)
    }
}

impl Call {
    pub(super) fn new(work: Work, core: Core) -> Self {
        Self { work, core }
    }

    /// The parent for the calls that this one delegates. The first time, a started receipt is
    /// signed and journalled.
    ///
    /// # Errors
    ///
    /// If that fails.
    pub async fn parent(&self) -> Result<Parent, StartError> {
        let step = self.core.post(|relay, now| relay.start(&self.work, now));
        let has_started = self.core.settle(step, Wait::Elsewhere).await.has_started();
        self.work.started().filter(|_| has_started).map(|it| Parent::from(&it)).ok_or(StartError)
    }

    /// Names this call as the [parent](Self::parent) in a request to another server.
    ///
    /// # Errors
    ///
    /// If the started receipt cannot be recorded.
    pub async fn as_parent_of(
        &self,
        mut request: CallToolRequestParams,
    ) -> Result<CallToolRequestParams, StartError> {
        let parent = self.parent().await?.to_json();
        let parent = serde_json::from_str(&parent).expect("a parent's JSON parses");
        request.meta.get_or_insert_default().insert(PARENT_MEMBER.into(), parent);
        Ok(request)
    }

    /// Lists the receipt in a delegated call's result as a child, so that an audit can tell if it
    /// is lost. Verifying the receipt is the job of the client's transport.
    pub fn came_back(&self, result: &CallToolResult) {
        let signed = result.meta.as_ref().and_then(|meta| meta.get(RECEIPT_MEMBER)?.as_str());
        if let Some(receipt) = signed.and_then(|signed| Receipt::read_unverified(signed).ok()) {
            self.work.add_child(receipt.id);
        }
    }

    /// Calls another server's tool as a child of this call.
    ///
    /// # Errors
    ///
    /// If the started receipt cannot be recorded, or the call fails. So does one that asks for
    /// input or begins a task: follow those with [`as_parent_of`](Self::as_parent_of) and
    /// [`came_back`](Self::came_back).
    #[cfg(feature = "client")]
    pub async fn delegate(
        &self,
        server: &rmcp::Peer<rmcp::RoleClient>,
        request: CallToolRequestParams,
    ) -> Result<CallToolResult, ErrorData> {
        let result = server.call_tool(self.as_parent_of(request).await?).await;
        let failed =
            |error| ErrorData::internal_error(format!("a delegated call failed: {error}"), None);
        result.inspect(|result| self.came_back(result)).map_err(failed)
    }
}

impl Deref for Call {
    type Target = Work;

    fn deref(&self) -> &Work {
        &self.work
    }
}
