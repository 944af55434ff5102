use core::fmt;

use crate::encoding::{json::Json, words::words};

/// How an action ended, by the performer's account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// The action was carried out.
    Ok,
    /// The action was carried out in part.
    Partial(Cause),
    /// The action was attempted, and failed.
    Failed(Cause),
    /// The performer refused the action.
    Rejected(Cause),
}

impl Status {
    /// Every value of a receipt's `status`.
    pub const WORDS: [&'static str; 4] = ["OK", "PARTIAL", "FAILED", "REJECTED"];

    /// The status for a receipt's `status` and `reason`, unless the protocol forbids that pair.
    pub fn from_parts(status: &str, cause: Option<Cause>) -> Option<Self> {
        let Some(cause) = cause else { return (status == Self::Ok.as_str()).then_some(Self::Ok) };
        [Self::Partial(cause), Self::Failed(cause), Self::Rejected(cause)]
            .into_iter()
            .find(|candidate| candidate.as_str() == status)
    }

    /// The status that an MCP tool result implies: a failure if the result has `isError`.
    pub(crate) fn of_mcp_result(result: Json) -> Self {
        let is_error = result.get("isError").is_some_and(Json::is_true);
        if is_error { Self::Failed(Cause::UpstreamError) } else { Self::Ok }
    }

    /// The receipt's `status`.
    pub fn as_str(self) -> &'static str {
        Self::WORDS[match self {
            Self::Ok => 0,
            Self::Partial(_) => 1,
            Self::Failed(_) => 2,
            Self::Rejected(_) => 3,
        }]
    }

    /// The word for an [outcome](super::Receipt::outcome): its status, or `started` if there is none.
    #[doc(hidden)]
    pub fn word_for(outcome: Option<Self>) -> &'static str {
        outcome.map_or("started", Self::as_str)
    }

    /// The receipt's `reason`.
    pub fn cause(self) -> Option<Cause> {
        match self {
            Self::Ok => None,
            Self::Partial(cause) | Self::Failed(cause) | Self::Rejected(cause) => Some(cause),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())?;
        match self.cause() {
            Some(cause) if cause.is_judgement() => {
                write!(f, " ({cause}, in the performer's own judgement)")
            }
            Some(cause) => write!(f, " ({cause})"),
            None => Ok(()),
        }
    }
}

words! {
    /// Why an action did not end well: a receipt's `reason` member.
    pub enum Cause {
        /// The action took too long.
        Timeout = "TIMEOUT",
        /// Too many requests were made.
        RateLimited = "RATE_LIMITED",
        /// Something that the performer relies on failed.
        UpstreamError = "UPSTREAM_ERROR",
        /// The request was faulty.
        InvalidInput = "INVALID_INPUT",
        /// The performer itself failed.
        InternalError = "INTERNAL_ERROR",
        /// The result did not reach the requester.
        DeliveryFail = "DELIVERY_FAIL",
        /// A payment was declined.
        PaymentDeclined = "PAYMENT_DECLINED",
        /// A payment was reversed.
        PaymentReversed = "PAYMENT_REVERSED",
        /// The performer judged the request to go beyond its mandate.
        MandateExceeded = "MANDATE_EXCEEDED",
        /// The performer judged the mandate to have expired.
        MandateExpired = "MANDATE_EXPIRED",
        /// The performer judged the request not to be what was meant.
        IntentMismatch = "INTENT_MISMATCH",
    }
}

impl Cause {
    /// Whether this cause is the performer's opinion and not an event. The protocol asks that such
    /// a cause be shown as the performer's own judgement.
    pub fn is_judgement(self) -> bool {
        matches!(self, Self::MandateExceeded | Self::MandateExpired | Self::IntentMismatch)
    }
}
