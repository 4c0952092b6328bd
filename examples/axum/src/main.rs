//! Receiving in axum.

use std::env;

use axum::Router;
use axum::extract::Request;
use axum::routing::any;
use rolchat_webhooks::{BoxError, Receiver};
use tokio::net::TcpListener;

#[derive(serde::Deserialize)]
struct Conversation {
    subject: String,
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let store = env::var("ROLCHAT_STORE").unwrap_or_else(|_| "sqlite:webhooks.db".into());
    let receiver = Receiver::builder(env::var("ROLCHAT_WEBHOOK_SECRET")?, "example", store)
        .on("conversation.created", |event| async move {
            let conversation: Conversation = event.data()?;
            println!("{} is about {:?}", event.id, conversation.subject);
            Ok(())
        })
        .build()?;

    let webhook = async move |request: Request| receiver.respond(request, None).await;
    let app = Router::new().route("/webhooks/rolchat", any(webhook));
    let listener = TcpListener::bind(("127.0.0.1", env::var("PORT")?.parse()?)).await?;
    Ok(axum::serve(listener, app).await?)
}
