//! How the extension is linked.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-undefined,dynamic_lookup"),
        Ok("windows") => {}
        // PHP unloads its extensions as it exits, while our background thread still runs.
        _ => println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete"),
    }
}
