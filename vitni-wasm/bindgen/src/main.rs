//! Does what `wasm-bindgen --target web` does, with the library behind that command.
//!
//! The command also holds a web server and a TLS client, which take minutes to compile. And since
//! this program shares a lock file with the `wasm-bindgen` crate, their versions always match.

use std::{env, error::Error};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, wasm, folder, name] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: vitni-bindgen WASM_FILE OUTPUT_FOLDER NAME".into());
    };
    Bindgen::new()
        .input_path(wasm)
        .out_name(&name.to_string_lossy())
        .web(true)?
        .typescript(true)
        // Each runtime's entry point supplies the module, so bundlers must not look for it.
        .omit_default_module_path(true)
        // For starting afresh when memory has run out.
        .reset_state_function(true)
        .generate(folder)?;
    Ok(())
}
