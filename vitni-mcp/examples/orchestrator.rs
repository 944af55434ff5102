//! An orchestrator that delegates to two MCP servers, and leaves three journals to audit.
//!
//! ```sh
//! cargo run -p vitni-mcp --example orchestrator -- demo
//! vitni-verify audit demo/*.jsonl --keys demo/keys.json
//! ```
//!
//! The program starts itself again for each server.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use rmcp::{
    ErrorData, RoleClient, ServerHandler, ServiceExt,
    handler::server::{common::Extension, wrapper::Parameters},
    model::{CallToolRequestParams, CallToolResult},
    object, schemars,
    service::RunningService,
    tool, tool_router,
    transport::stdio,
};
use tokio::process::Command;
use vitni::{Performer, SigningKey, Verifier, mcp::Checking};
use vitni_mcp::{Call, Gateway};
use vitni_store::{Journal, KeyringFile, create_key, read_key, read_keyring};

type Client = RunningService<RoleClient, ()>;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Trip {
    city: String,
}

struct Flights;

#[tool_router(server_handler)]
impl Flights {
    #[tool(description = "Books a flight")]
    fn book(&self, Parameters(trip): Parameters<Trip>, Extension(call): Extension<Call>) -> String {
        call.add_usd_micros(129_000_000).set_rail_ref("card:4471");
        format!("Flight 204 to {} leaves at 09:15.", trip.city)
    }
}

struct Weather;

#[tool_router(server_handler)]
impl Weather {
    #[tool(description = "Gives tomorrow's forecast")]
    fn forecast(
        &self,
        Parameters(trip): Parameters<Trip>,
        Extension(call): Extension<Call>,
    ) -> String {
        call.add_tokens(310).add_usd_micros(2_000);
        format!("It will be sunny in {}.", trip.city)
    }
}

struct Planner {
    flights: Client,
    weather: Client,
}

#[tool_router(server_handler)]
impl Planner {
    #[tool(description = "Plans a trip")]
    async fn plan(
        &self,
        Parameters(trip): Parameters<Trip>,
        Extension(call): Extension<Call>,
    ) -> Result<CallToolResult, ErrorData> {
        let (flight, forecast) = tokio::try_join!(
            call.delegate(&self.flights, request("book", &trip.city)),
            call.delegate(&self.weather, request("forecast", &trip.city)),
        )?;
        call.add_tokens(1_200).add_usd_micros(18_000);
        Ok(CallToolResult::success([flight.content, forecast.content].concat()))
    }
}

fn request(tool: &'static str, city: &str) -> CallToolRequestParams {
    CallToolRequestParams::new(tool).with_arguments(object!({"city": city}))
}

/// Serves with a receipt on every result.
async fn serve(folder: &Path, name: &str, server: impl ServerHandler) -> Result<()> {
    let gateway = Gateway::signing(read_key(folder.join(format!("{name}.key")))?)
        .journal(Journal::open(folder.join(format!("{name}.jsonl")))?);
    gateway.wrap(server).serve(stdio()).await?.waiting().await?;
    Ok(())
}

/// Starts a server, whose every result is verified.
async fn connect(folder: &Path, name: &str) -> Result<Client> {
    let verifier = Verifier::new(read_keyring(folder.join("keys.json"))?);
    let mut server = Command::new(env::current_exe()?);
    server.arg(folder).arg(name);
    Ok(().serve(Gateway::checking(Checking::new(verifier, name)).spawn(server)?).await?)
}

/// Makes the keys that an earlier run has not.
fn make_keys(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut trusted = KeyringFile::lock_or_create(folder.join("keys.json"))?;
    for name in ["planner", "flights", "weather"] {
        let path = folder.join(format!("{name}.key"));
        if !path.exists() {
            create_key(&path, &Performer::new(name, "ed-1", SigningKey::generate()))?;
        }
        trusted.keyring.trust(&read_key(&path)?)?;
    }
    Ok(trusted.save()?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder =
        &PathBuf::from(env::args_os().nth(1).context("name a folder for the keys and journals")?);
    match env::args().nth(2).as_deref() {
        Some("flights") => serve(folder, "flights", Flights).await,
        Some("weather") => serve(folder, "weather", Weather).await,
        Some(_) => {
            let (flights, weather) =
                (connect(folder, "flights").await?, connect(folder, "weather").await?);
            serve(folder, "planner", Planner { flights, weather }).await
        }
        None => {
            make_keys(folder)?;
            let planner = connect(folder, "planner").await?;
            let plan = planner.call_tool(request("plan", "Lisbon")).await?;
            plan.content
                .iter()
                .filter_map(|it| it.as_text())
                .for_each(|it| println!("{}", it.text));
            planner.cancel().await?;
            println!(
                "\nNow run: vitni-verify audit {0}/*.jsonl --keys {0}/keys.json",
                folder.display()
            );
            Ok(())
        }
    }
}
