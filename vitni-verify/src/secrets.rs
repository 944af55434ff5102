//! Errors and help repeat arguments and paths, so a key given in place of one must not get that far.

use std::{env, path::Path};

use crate::exit::advise;

/// Screens our own arguments, which end at `--`, and the variables that stand in for them.
pub(crate) fn refuse_misplaced(arguments: &[String]) -> anyhow::Result<()> {
    let variables = ["VITNI_KEY", "VITNI_KEYS"].map(|name| env::var(name).unwrap_or_default());
    let own = arguments.iter().take_while(|argument| *argument != "--");
    let values = own.map(|argument| match argument.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") && !flag.starts_with("---") => value,
        _ => argument,
    });
    if values
        .chain(variables.iter().map(String::as_str))
        .any(|value| is_secret(value) && !Path::new(value).exists())
    {
        return Err(advise(
            "a key was given where the path of its file belongs",
            "Save it in a file, and give that file's path.",
        ));
    }
    Ok(())
}

/// A JWK, PEM or a log's key; a seed; or one of the first three in base64, as secrets are often stored.
fn is_secret(text: &str) -> bool {
    let text = text.trim();
    let is_base64 =
        || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte));
    let is_seed = text.len() == 44 && text.ends_with('=');
    let is_encoded = text.len() > 100
        && ["ey", "ew", "LS0t", "UFJJ"].iter().any(|start| text.starts_with(start));
    (text.contains("\"d\"") && text.contains("\"kty\""))
        || ["PRIVATE KEY", "PRIVATE+KEY", "private_key_b64"].iter().any(|mark| text.contains(mark))
        || ((is_seed || is_encoded) && is_base64())
}
