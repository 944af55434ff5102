//! An MCP receipt is for a call's arguments and its result, but people save the messages around them.

use vitni::json::Document;

use crate::exit::advise;

/// Fails if `--input` is the request, in place of the arguments in it.
pub(crate) fn refuse_request(input: &[u8]) -> anyhow::Result<()> {
    if message(input).is_some_and(|it| it.root().get_str("method").as_deref() == Some("tools/call"))
    {
        return Err(advise(
            "--input is a whole JSON-RPC request",
            "Give only its params.arguments.",
        ));
    }
    Ok(())
}

/// Fails if `--output` is the response, in place of the result in it.
pub(crate) fn refuse_response(output: &[u8]) -> anyhow::Result<()> {
    if message(output).is_some() {
        return Err(advise("--output is a whole JSON-RPC response", "Give only its result."));
    }
    Ok(())
}

fn message(file: &[u8]) -> Option<Document<'_>> {
    Document::parse_file(file).ok().filter(|it| it.root().get_str("jsonrpc").is_some())
}
