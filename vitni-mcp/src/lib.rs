//! [`vitni`] receipts for the Model Context Protocol.
//!
//! A [`Gateway`] either signs the result of every tool call, or verifies it. Put one around an
//! `rmcp` server or client, or run it as a proxy beside any other.
//!
//! ```no_run
//! # use rmcp::{ServiceExt, transport::stdio};
//! # use vitni::{Verifier, mcp::Checking};
//! # use vitni_mcp::Gateway;
//! # use vitni_store::{Journal, read_key, read_keyring};
//! # async fn both(server: impl rmcp::ServerHandler) -> anyhow::Result<()> {
//! // A server.
//! let gateway = Gateway::signing(read_key("srv.key")?).journal(Journal::open("srv.jsonl")?);
//! gateway.wrap(server).serve(stdio()).await?.waiting().await?;
//!
//! // A client.
//! let gateway = Gateway::checking(Checking::new(Verifier::new(read_keyring("keys.json")?), "srv"));
//! let client = ().serve(gateway.spawn(tokio::process::Command::new("./server"))?).await?;
//! # Ok(()) }
//! ```
//!
//! | Feature | Gives |
//! |---|---|
//! | `server` (default) | `Gateway::wrap`, for an `rmcp` server on any transport |
//! | `client` (default) | `Gateway::spawn` and `Gateway::pipes`, for an `rmcp` client |
//! | `client-http` | `Gateway::http`, for an `rmcp` client over streamable HTTP |
//! | `stdio-proxy`, `http-proxy` | the proxies, which do not use `rmcp` |
//! | `admin` | `http::serve_admin`: a health check and Prometheus metrics |
//!
//! With no feature, [`Gateway::connection`] takes the messages of any other SDK.
//!
//! The rules are in [`vitni::mcp`]. This crate moves the bytes.
// Each feature uses its own part of what they share.
#![cfg_attr(
    not(all(
        feature = "admin",
        feature = "client-http",
        feature = "server",
        feature = "stdio-proxy"
    )),
    allow(dead_code, unused_imports)
)]

mod channels;
#[cfg(feature = "client")]
mod client;
mod connection;
mod frames;
mod gateway;
#[cfg(any(feature = "http-proxy", feature = "server"))]
mod headers;
#[cfg(feature = "http-proxy")]
pub mod http;
#[cfg(feature = "server")]
mod server;
#[doc(hidden)]
pub mod stderr;
#[cfg(feature = "stdio-proxy")]
pub mod stdio;

#[cfg(feature = "client")]
pub use client::Pipes;
pub use connection::{Connection, Relayed};
pub use gateway::{Checks, Gateway, Signs};
#[cfg(feature = "server")]
pub use server::{Call, Signed, StartError};

/// Makes the README's example a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Makes the manual's examples tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/mcp.md")]
struct Manual;
