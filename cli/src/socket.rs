//! What `listen` and `serve` share: an address, and a way to stop.

use std::net::IpAddr;

use serde_json::json;
use tokio::net::TcpListener;

use crate::output::{Output, Result, wrong_use};

/// Listens, and says where.
pub(crate) async fn open(host: IpAddr, port: u16, output: Output) -> Result<TcpListener> {
    let refused = |error| wrong_use(format_args!("cannot listen on {host}, port {port}: {error}"));
    let listener = TcpListener::bind((host, port)).await.map_err(refused)?;
    let url = format!("http://{}", listener.local_addr().map_err(refused)?);
    output.print(format_args!("Listening on {url}"), &json!({ "listening": url }));
    Ok(listener)
}

/// Ends on SIGTERM or Ctrl-C. A Ctrl-C after that ends the process at once.
pub(crate) async fn stop_requested() {
    first_signal().await;
    tokio::spawn(async {
        if tokio::signal::ctrl_c().await.is_ok() {
            std::process::exit(130);
        }
    });
}

async fn first_signal() {
    #[cfg(unix)]
    if let Ok(mut term) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! { _ = term.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    tokio::signal::ctrl_c().await.ok();
}
