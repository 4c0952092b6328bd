//! `inbox`.

use std::path::Path;

use clap::{Args, Subcommand};
use rolchat_webhooks::{DeadLetter, Receiver, Time, generate_secret};
use rolchat_webhooks_stores::split_address;
use serde_json::json;

use crate::output::{Output, Result, failed, wrong_use};

#[derive(Args)]
pub(crate) struct Inbox {
    /// The receiver's store
    #[arg(long, env = "ROLCHAT_STORE", hide_env_values = true, global = true)]
    store: Option<String>,
    /// The receiver's name
    #[arg(long, global = true)]
    name: Option<String>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the dead letters; this is the default
    List,
    /// Give a dead letter a fresh set of attempts
    Redrive {
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Do so for all of them
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
    /// Delete a dead letter for good
    Discard { id: String },
    /// Show the backlog, and whether the store answers
    Health,
}

impl Inbox {
    /// Reports whether what was asked for was there.
    pub(crate) async fn run(self, output: Output) -> Result<bool> {
        let (store, name) = self
            .store
            .zip(self.name)
            .ok_or_else(|| wrong_use("pass the receiver's --store and --name"))?;
        // Opening either would make an empty store, which would seem to have no dead letters.
        match split_address(&store) {
            (kind, _) if kind == "memory" => {
                return Err(wrong_use("a memory store is in its own process alone"));
            }
            (kind, path)
                if kind == "sqlite"
                    && !path.trim().starts_with('~')
                    && !Path::new(path.trim()).exists() =>
            {
                return Err(wrong_use(format_args!("there is no file {:?}", path.trim())));
            }
            _ => {}
        }
        // Nothing is verified here, so any secret will do.
        let receiver = Receiver::builder(generate_secret()?, &name, store).build()?;
        let (verb, count, is_one) = match self.action.unwrap_or(Action::List) {
            Action::List => return list(&receiver, output).await.map(|()| true),
            Action::Health => return Ok(health(&receiver, output).await),
            Action::Redrive { id: None, .. } => ("redriven", receiver.redrive_all().await?, false),
            Action::Redrive { id: Some(id), .. } => {
                ("redriven", receiver.redrive(&id).await?.into(), true)
            }
            Action::Discard { id } => ("discarded", receiver.discard(&id).await?.into(), true),
        };
        if is_one && count == 0 {
            return Err(failed("there is no dead letter with this id"));
        }
        output.print(format_args!("{count} {verb}"), &json!({ verb: count }));
        Ok(true)
    }
}

async fn list(receiver: &Receiver, output: Output) -> Result<()> {
    let mut after = None;
    loop {
        let page = receiver.dead_letters(20, after.as_deref()).await?;
        if page.is_empty() {
            if after.is_none() && !output.json {
                crate::output::line("There are no dead letters under this name.");
            }
            return Ok(());
        }
        for DeadLetter { event, error, failed_at, .. } in page {
            let (id, kind, time) =
                (&event.id, &event.kind, Time::from_millis(failed_at * 1000).rfc3339());
            let body = String::from_utf8_lossy(&event.raw);
            output.print(
                format_args!("{time} {id:?} {kind:?} {error:?}"),
                &json!({ "id": id, "type": kind, "attempts": event.attempt, "failed_at": failed_at, "error": error, "body": body }),
            );
            after = Some(event.envelope.id);
        }
    }
}

async fn health(receiver: &Receiver, output: Output) -> bool {
    let health = receiver.health().await;
    let counts = || format!("{} waiting, {} dead", health.backlog, health.dead_letters);
    let lines =
        [health.error.clone().unwrap_or_else(counts)].into_iter().chain(health.warnings.clone());
    let fields = json!({
        "reachable": health.reachable, "error": health.error, "backlog": health.backlog,
        "oldest_age": health.oldest_age, "dead_letters": health.dead_letters, "warnings": health.warnings,
    });
    output.print(lines.collect::<Vec<_>>().join("\n"), &fields);
    health.reachable
}
