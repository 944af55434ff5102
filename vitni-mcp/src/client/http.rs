//! `rmcp`'s streamable HTTP transport, with the checking proxy inside it in place of a connection.

use std::{collections::HashMap, io, sync::Arc};

use futures_util::{StreamExt, stream::BoxStream};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode};
use http_body_util::BodyExt;
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ErrorData, ServerJsonRpcMessage},
    transport::{
        Transport,
        streamable_http_client::{
            AuthRequiredError, HttpStatusError, StreamableHttpClient,
            StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
            StreamableHttpError, StreamableHttpPostResponse,
        },
    },
};
use sse_stream::{Sse, SseStream};

use crate::{
    Checks, Gateway,
    frames::Frame,
    gateway::Core,
    headers::{LAST_EVENT, SESSION},
    http::{body::Body, exchange, fields, upstream::Upstream},
};

type Error = StreamableHttpError<io::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;

impl Gateway<Checks> {
    /// A transport to the server that `config` names, with its token and headers.
    ///
    /// # Errors
    ///
    /// If it is not an `http` or `https` URL, or the system's certificates cannot be read.
    pub fn http(
        &self,
        config: StreamableHttpClientTransportConfig,
    ) -> io::Result<impl Transport<RoleClient, Error = Error> + use<>> {
        let client = Client { core: self.core.clone(), upstream: Upstream::new(&config.uri)? };
        Ok(StreamableHttpClientTransport::with_client(client, config))
    }
}

#[derive(Clone)]
struct Client {
    core: Core,
    upstream: Arc<Upstream>,
}

fn headers(
    custom: Headers,
    token: Option<String>,
    more: &[(&'static str, Option<&str>)],
) -> Result<HeaderMap, Error> {
    let bearer = token.map(|token| format!("Bearer {token}"));
    let fixed = [
        ("accept", Some("application/json, text/event-stream")),
        ("authorization", bearer.as_deref()),
    ];
    let mut headers: HeaderMap = custom.into_iter().collect();
    for (name, value) in
        fixed.iter().chain(more).filter_map(|(name, value)| Some((*name, (*value)?)))
    {
        headers.insert(name, value.parse().map_err(io::Error::other)?);
    }
    Ok(headers)
}

fn failure(status: StatusCode, headers: &HeaderMap) -> Error {
    let retry_after = fields::text(headers, "retry-after").map(String::from);
    HttpStatusError::new(status.as_u16(), retry_after).into()
}

impl Client {
    async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response<Body>, Error> {
        let has_session = headers.contains_key(SESSION);
        let (core, upstream) = (self.core.clone(), self.upstream.clone());
        let mut share = upstream.memory.for_request();
        share.resize(body.len()).map_err(io::Error::other)?;
        let (mut head, ()) = http::Request::new(()).into_parts();
        (head.method, head.headers) = (method, headers);
        let response = exchange::relay(core, upstream, head, Frame::Whole(body), share).await;
        match (response.status(), fields::text(response.headers(), "www-authenticate")) {
            (StatusCode::NOT_FOUND, _) if has_session => Err(Error::SessionExpired),
            (StatusCode::UNAUTHORIZED, Some(challenge)) => {
                Err(Error::AuthRequired(AuthRequiredError::new(challenge.into())))
            }
            (status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN), _) => {
                Err(failure(status, response.headers()))
            }
            _ => Ok(response),
        }
    }
}

impl StreamableHttpClient for Client {
    type Error = io::Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        custom: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let more = [(SESSION, session.as_deref()), ("content-type", Some("application/json"))];
        let (headers, body) = (headers(custom, token, &more)?, serde_json::to_vec(&message)?);
        let (head, body) = self.send(Method::POST, headers, body).await?.into_parts();
        let session = fields::text(&head.headers, SESSION).map(String::from);
        let ClientJsonRpcMessage::Request(request) = message else {
            let accepted = head.status.is_success().then_some(StreamableHttpPostResponse::Accepted);
            return accepted.ok_or_else(|| failure(head.status, &head.headers));
        };
        if head.status == StatusCode::ACCEPTED {
            return Ok(StreamableHttpPostResponse::Accepted);
        } else if head.status.is_success() && fields::is_event_stream(&head.headers) {
            return Ok(StreamableHttpPostResponse::Sse(SseStream::new(body).boxed(), session));
        }
        let Ok(body) = body.collect().await;
        let reply = serde_json::from_slice(&body.to_bytes());
        // A refusal at the HTTP level may lack the request's id. Given as its error, it lets a
        // client that asked for `server/discover` fall back to `initialize`.
        let error = match reply {
            reply if head.status.is_success() => {
                return Ok(StreamableHttpPostResponse::Json(reply?, session));
            }
            _ if head.status == StatusCode::TOO_MANY_REQUESTS => None,
            Ok(ServerJsonRpcMessage::Error(reply)) => Some(reply.error),
            _ => (head.status.is_client_error())
                .then(|| ErrorData::invalid_request(format!("HTTP {}", head.status), None)),
        };
        let error = error.ok_or_else(|| failure(head.status, &head.headers))?;
        Ok(StreamableHttpPostResponse::Json(
            ServerJsonRpcMessage::error(error, Some(request.id)),
            session,
        ))
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        custom: Headers,
    ) -> Result<(), Error> {
        let headers = headers(custom, token, &[(SESSION, Some(&session))])?;
        let response = self.send(Method::DELETE, headers, Vec::new()).await?;
        match response.status() {
            status if status.is_success() || status == StatusCode::METHOD_NOT_ALLOWED => Ok(()),
            status => Err(failure(status, response.headers())),
        }
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        custom: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, sse_stream::Error>>, Error> {
        let more = [(SESSION, session.as_deref()), (LAST_EVENT, last_event.as_deref())];
        let response = self.send(Method::GET, headers(custom, token, &more)?, Vec::new()).await?;
        match response.status() {
            StatusCode::METHOD_NOT_ALLOWED => Err(Error::ServerDoesNotSupportSse),
            status if !status.is_success() => Err(failure(status, response.headers())),
            _ => Ok(SseStream::new(response.into_body()).boxed()),
        }
    }
}
