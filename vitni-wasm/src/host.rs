//! What the core hands to the JavaScript runtime.

use wasm_bindgen::prelude::wasm_bindgen;

// The path is from the generated glue, in `js/glue`.
#[wasm_bindgen(raw_module = "../host.js")]
extern "C" {
    #[wasm_bindgen(js_name = verifyP256)]
    fn verify_p256(point: &[u8], message: &[u8], signature: &[u8]) -> bool;
}

/// Has the runtime solve the P-256 equation from now on.
#[wasm_bindgen]
pub fn delegate_p256() {
    vitni::bindings::delegate_p256(|key, message, signature| {
        verify_p256(key.as_flattened(), message, signature)
    });
}
